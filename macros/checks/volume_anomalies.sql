{% macro volume_anomalies(relation) %}
    {% if not execute %} {{ return("select 1") }} {% endif %}
    {% set spec = pillars._learning_spec("volume_anomalies", relation, kwargs, {}) %}
    {% if not spec.timestamp_column %}
        {{ return(pillars._volume_by_run(spec, kwargs)) }}
    {% endif %}
    {% do pillars._plan_learning(spec) %}

    with
        counts as (
            select *, row_count as observed
            from ({{ pillars._learning_periods(spec, pillars._period_counts(spec)) }}) as periods
        ),

        detected as (
            {{
                pillars._detect_periods(
                    spec,
                    "counts",
                    ["partition_key"],
                    outages="true",
                    min_change="3 * sqrt(abs(expected) + 1)",
                )
            }}
        ),

        judged as (
            select
                *,
                'row_count' as metric,
                observed is null as is_new,
                observed = 0 as is_wrong,
                ' loaded '
                || {{ pillars._rows_words(spec) }}
                || ' '
                || {{ pillars._period_words(spec) }}
                || {{ pillars._expectation_words(spec) }} as detail
            from
                (
                    select
                        partition_key,
                        period_start,
                        local_start,
                        in_window,
                        is_dead,
                        observed,
                        status,
                        {{ pillars._whole_band() }}
                    from detected {{ spec.sql.fence }}
                ) as rounded
        ),

        {{ pillars._learned_findings(spec, "judged", ["is_wrong"]) }}
{% endmacro %}

{# The band as the counts that pass. #}
{% macro _whole_band() %}
    floor(expected + 0.5) as expected,
    case when lower_bound <= 0 then 0 else ceil(lower_bound) end as lower_bound,
    floor(upper_bound) as upper_bound
{% endmacro %}

{% macro _rows_words(spec) %}
    case when observed = 0 then 'no rows' else {{ pillars._count_of(spec, "observed", "row") }} end
{% endmacro %}
