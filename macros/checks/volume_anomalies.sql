{% macro volume_anomalies(relation) %}
    {% if not execute %} {{ return("select 1") }} {% endif %}
    {% set spec = pillars._learning_spec("volume_anomalies", relation, kwargs, {}) %}
    {% do pillars._sees(spec, ["row_count"]) %}
    {% set by_run = not spec.timestamp_column %}
    {% if not by_run %}
        {% do pillars._plan_learning(spec) %}
        {% set counts = pillars._period_counts(spec) %}
        {# Plain counts take no more reading than it would to see whether recalled ones still hold. #}
        {% do pillars._profile_series(spec, counts, {}) if spec.partition_by or spec.row_count_column %}
    {% endif %}

    with
        {% if by_run %} {{ pillars._run_totals(spec) }}
        {% else %}
            counts as (
                select *, row_count as observed
                from ({{ pillars._learning_periods(spec, counts) }}) as periods
            ),

            detected as (
                {{ pillars._detect_periods(spec, "counts", ["partition_key"], ["row_count"]) }}
            ),
        {% endif %}

        {# The band as the counts that pass. #}
        rounded as (
            select
                partition_key,
                {{ spec.timing | join(", ") }},
                row_count as observed,
                row_count is null as is_new,
                observed is null as is_excused,
                floor(expected + 0.5) as expected,
                case when lower_bound <= 0 then 0 else ceil(lower_bound) end as lower_bound,
                floor(upper_bound) as upper_bound,
                {% if by_run and not spec.partition_by %}
                    case when observed = 0 then 'fail' else status end as
                {% endif %} status
            from detected {{ spec.sql.fence }}
        ),

        judged as (
            select
                *,
                '{{ "total_rows" if by_run else "row_count" }}' as metric,
                observed = 0 as is_wrong,
                '{{ " has " if by_run else " loaded " }}' || case
                    when observed = 0
                    then 'no rows'
                    else {{ pillars._count_of(spec, "observed", "row") }}
                end
                {% if not by_run %} || ' ' || {{ pillars._period_words(spec) }} {% endif %} || case
                    when is_excused
                    then ' on a day that is not judged'
                    else {{ pillars._expectation_words(spec) }}
                end as detail
            from rounded
        ),

        {{ pillars._learned_findings(spec, "judged", ["is_wrong"]) }}
{% endmacro %}
