{% macro gaps(relation) %}
    {% if not execute %} {{ return("select 1") }} {% endif %}
    {% set spec = pillars._spec(
        "gaps",
        relation,
        kwargs,
        "all",
        {
            "min_rows": ["size", 1],
            "size_column": ["column", none],
            "min_size": ["size", none],
            "expected_partitions": ["list", []],
        },
    ) %}
    {% if (spec.size_column is none) != (spec.min_size is none) %}
        {% do pillars._refuse(spec, "`size_column` and `min_size` go together") %}
    {% endif %}
    {% do pillars._plan_periods(
        spec, default_window=none if spec.period.unit == "minute" else 14
    ) %}
    {% set expected_keys = pillars._expected_partition_keys(spec) %}

    {# A row from before the scan, entered as period 0, tells a table that stopped from a new one. #}
    {% set older = pillars._time_filter(spec, "<", spec.scan_start) %}
    {% if not (spec.sql.stops_at_limit or spec.partition_by) %}
        {% set month = pillars._time_filter(
            spec, ">=", spec.scan_start - modules.datetime.timedelta(days=31)
        ) %}
        {% set older = pillars._narrowest(spec, [older ~ " and " ~ month, older]) %}
    {% endif %}
    {% set loads %}
        select partition_key, period_index, row_count, size
        from ({{ pillars._period_counts(spec, {"size": spec.size_column or "0"}) }}) as recent
        union all
        select distinct partition_key, 0, 0, 0
        from (
            select {{ pillars._partition_key(spec) }} as partition_key
            from {{ relation }}
            where {{ older }}
            {% if not spec.partition_by %} limit 1 {% endif %}
        ) as older
        {% if expected_keys %}
            union all
            select {{ pillars._hidden_partition(spec, "partition_key") }}, null, 0, 0 from {{ pillars._inline_rows("listed", ["partition_key"], expected_keys | batch(1)) }}
        {% endif %}
    {% endset %}

    with
        counted as (
            select
                partition_key,
                period_index,
                period_start,
                local_start,
                coalesce(row_count, 0) as row_count,
                coalesce(size, 0) as size,
                in_window,
                {{
                    pillars._is_reported(
                        spec, "count(case when periods_ago = 0 then 1 end) over ()"
                    )
                }}
                and is_expected
                and period_index
                >= {% if expected_keys %}
                    {# A partition that is expected has been owed since the table began. #}
                    case
                        when partition_key in ({{ expected_keys | join(", ") }})
                        then coalesce(min(first_period) over (), 0)
                        else first_period
                    end
                {% else %} first_period
                {% endif %} as is_owed
            from ({{ pillars._every_period(spec, loads, ["row_count", "size"]) }}) as filled
        ),

        measured as (
            select
                *,
                row_count < {{ spec.min_rows }} as has_too_few,
                {{ "size < " ~ spec.min_size if spec.size_column else "false" }} as is_too_small,
                not {{ spec.sql.any.format("is_owed and in_window") }} over (
                    partition by partition_key
                )
                and period_index = max(period_index) over (partition by partition_key) as is_too_new
            from counted
        ),

        judged as (
            select
                partition_key,
                'row_count' as metric,
                case when not is_too_new then period_start end as period_start,
                row_count as observed,
                null as expected,
                {{ spec.min_rows }} as lower_bound,
                null as upper_bound,
                case
                    when is_too_new
                    then 'learning'
                    when has_too_few or is_too_small
                    then 'fail'
                    else 'pass'
                end as status,
                {{ spec.subject }} || case
                    when is_too_new
                    then ' has no period that is due yet'
                    else
                        ' has ' || case
                            when row_count = 0
                            then 'no rows'
                            else {{ pillars._count_of(spec, "row_count", "row") }}
                        end
                        || ' '
                        || {{ pillars._period_words(spec) }}
                        || case
                            when has_too_few
                            then '; expected at least {{ pillars._grouped(spec.min_rows) }}'
                            {% if spec.size_column %}
                                when is_too_small
                                then
                                    ', with a size of '
                                    || {{ pillars._number(spec, "size") }}
                                    || '; expected at least {{ pillars._grouped(spec.min_size) }}'
                            {% endif %}
                            else ''
                        end
                end as detail,
                in_window or is_too_new as in_window
            from measured
            where is_owed or is_too_new
        )

        {{
            pillars._findings(
                spec,
                "judged",
                "has no rows dated up to now; expected some in every period",
                {"is_wrong": "observed = 0"},
            )
        }}
{% endmacro %}

{# Each entry is a value, or a list with one value for each `partition_by` column. #}
{% macro _expected_partition_keys(spec) %}
    {% set keys = [] %}
    {% for entry in spec.expected_partitions %}
        {% set values = pillars._parse_value(spec, "expected_partitions", "list", entry) %}
        {% if values | length != spec.partition_by | length or entry is mapping %}
            {% do pillars._refuse(
                spec,
                "each of `expected_partitions` must hold one value for each column in `partition_by`, and `"
                ~ entry
                ~ "` does not",
            ) %}
        {% endif %}
        {% set texts = [] %}
        {% for value in values %}
            {% set text = value | lower if value is boolean else value | string %}
            {% do texts.append("(null)" if value is none else text) %}
        {% endfor %}
        {% do keys.append(pillars._text(texts | join(" | "))) %}
    {% endfor %}
    {{ return(keys) }}
{% endmacro %}
