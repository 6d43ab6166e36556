{# The spec of a learned check: the arguments that all of them take, and its `own`. #}
{% macro _learning_spec(check, relation, arguments, own) %}
    {% set accepted = {
        "sensitivity": [["low", "medium", "high"], "medium"],
        "training": ["duration", none],
        "seasonality": [["auto", "none", "day_of_month"], "auto"],
    } %}
    {% if check in ("volume_anomalies", "metric_anomalies") %}
        {% do accepted.update(
            {
                "direction": [["both", "drop", "spike"], "both"],
                "min_change_pct": ["size", none],
            }
        ) %}
    {% endif %}
    {% do accepted.update(own) %}
    {% set spec = pillars._spec(
        check,
        relation,
        arguments,
        "time" if check == "table_anomalies" else "all",
        accepted,
        stands_under_time=check not in ("metric_anomalies", "distribution_shift"),
    ) %}
    {{ return(spec) }}
{% endmacro %}

{# Plans the periods to read. Adds `seasons` (column: SQL), `timing` (the columns that say which
   period a row is), and how many periods make a `week` and a `backtest`. #}
{% macro _plan_learning(spec) %}
    {% set day, length = 86400, spec.period.seconds %}
    {% set is_monthly = spec.seasonality == "day_of_month" %}
    {% if is_monthly and length > day %}
        {% do pillars._refuse(
            spec, "`seasonality: day_of_month` needs a `period` of a day or less"
        ) %}
    {% endif %}
    {% set default_days = (
        186
        if is_monthly
        else {"minute": 35, "day": 84, "week": 364, "month": 720}[spec.period.unit]
    ) %}
    {% set training = default_days * day if spec.training is none else spec.training %}
    {% if training < (62 * day if is_monthly else 3 * length) %}
        {% do pillars._refuse(
            spec,
            "`training` must be at least "
            ~ ("2 months" if is_monthly else "three periods"),
        ) %}
    {% endif %}
    {% do pillars._plan_periods(spec, training // length) %}

    {% set seasons = {} %}
    {% set seconds = spec.sql.floor.format("local_start") %}
    {% set time_of_day = spec.sql.mod.format(seconds, day) %}
    {% if is_monthly %}
        {# The last day of every month is one slot. #}
        {% set date = "case when extract(day from {}) = 1 then 31 else extract(day from {}) end".format(
            spec.sql.timestamp.format("local_start + 86400"),
            spec.sql.timestamp.format("local_start"),
        ) %}
        {% do seasons.update({"time_of_month": date ~ " * 86400 + " ~ time_of_day}) %}
    {% elif spec.seasonality == "auto" and length <= day and training >= 7 * day %}
        {% do seasons.update({"time_of_week": spec.sql.mod.format(seconds, 7 * day)}) %}
    {% endif %}
    {% if length < day and spec.seasonality != "none" and training >= day %}
        {% do seasons.update({"time_of_day": time_of_day}) %}
    {% endif %}
    {% set days_a_week = spec.days | length if spec.days else 7 %}
    {% do spec.update(
        {
            "seasons": seasons,
            "timing": [
                "period_start",
                "local_start",
                "periods_ago",
                "in_window",
                "is_wanted",
                "is_dead",
            ],
            "week": days_a_week * day // length if training >= 7 * day else 0,
            "backtest": 336 if length < day else 56,
        }
    ) %}
{% endmacro %}

{# The same for a table with no timestamp, whose series has a point for each run. #}
{% macro _plan_runs(spec, refused) %}
    {% for name in refused if spec.arguments.get(name) not in (none, "none") %}
        {% do pillars._refuse(spec, "`" ~ name ~ "` needs `timestamp_column`") %}
    {% endfor %}
    {% do pillars._need_history(spec, "`timestamp_column`") %}
    {% do spec.update({"seasons": {}, "timing": ["period_start", "in_window", "is_dead"]}) %}
    {% do spec.update({"week": 0, "backtest": 60, "window_periods": 1, "chart": 1}) %}
{% endmacro %}

{#
    A SELECT of every expected period from a group's first rows on, from a query of `partition_key`,
    `period_index`, `row_count` and `values`. A group that has none yet keeps its last period, with a
    null `row_count`, and `is_dead` if that is because its rows stopped before the training began.
    `group` is SQL for the group, where a partition_key names only a part of one.
#}
{% macro _learning_periods(spec, query, values=[], group="partition_key") %}
    select
        {{ (["partition_key"] + values) | join(", ") }},
        {% for name, slot in spec.seasons.items() %} {{ slot }} as {{ name }}, {% endfor %}
        period_index as period,
        period_start,
        local_start,
        periods_ago,
        in_window,
        {{ pillars._is_reported(spec, "series_count") }} as is_wanted,
        case when first_filled is not null then coalesce(row_count, 0) end as row_count,
        first_filled is null and first_seen <= period_index as is_dead
    from
        (
            select
                *,
                min(case when row_count > 0 then period_index end) over (
                    partition by {{ group }}
                ) as first_filled,
                min(first_period) over (partition by {{ group }}) as first_seen,
                count(case when periods_ago = 0 then 1 end) over () as series_count
            from
                (
                    {{
                        pillars._every_period(
                            spec if group == "partition_key" else dict(spec, partition_by=[]),
                            query,
                            ["row_count"] + values,
                        )
                    }}
                ) as filled
            where is_expected
        ) as started
    where
        period_index >= first_filled or first_filled is null and periods_ago = 0
        {# A group that left before the training began is forgotten. #}
        {% if spec.partition_by %} and first_seen > period_index {% endif %}
{% endmacro %}

{# A mean of all of a row's series, without the judged periods if there are others. #}
{% macro _past_mean(value) %}
    {% set series = "(partition by partition_key, series)" %}
    coalesce(
        avg(case when not in_window then {{ value }} end) over {{ series }},
        avg({{ value }}) over {{ series }}
    )
{% endmacro %}

{#
    The detector's rules for a column's series, which have a `sample_size`, a `unit`, a long-run
    `mean_share`, and a `kind`:

    presence, count, total   how many rows, how many values, and their sum
    rate, share              percentages of the rows. In a rate, such as that of nulls, 100 is an outage
    typical, most, least, own   averages, extremes, and whatever the user wrote

    A percentage may move by `points`, and by so many `deviations` of chance. `others` gives further
    kinds the change that always passes.
#}
{% macro _column_rules(points, deviations, others="else 0") %}
    {% set min_change %}
        case
            when kind = 'presence' then 3 * sqrt(abs(expected) + 1)
            when kind in ('rate', 'share') then greatest(
                {{ points }},
                {% if deviations %} 200 / sample_size + {% endif %}
                {{ deviations }} * sqrt(greatest(expected * (100 - expected), mean_share * (100 - mean_share), 0) / sample_size)
            )
            {{ others }}
        end
    {% endset %}
    {# In a few rows, or a column that is seldom filled, all may be null by chance. #}
    {% set is_never_all = "mean_share < 100 - {} and sample_size * ln(greatest(mean_share, 1e-9) / 100) < ln(0.001)".format(
        points
    ) %}
    {% set rules = {
        "outages": "(kind in ('presence', 'count', 'total', 'typical', 'most') or kind = 'rate' and "
        ~ is_never_all
        ~ ")",
        "outage_at": "case when kind in ('rate', 'share') then 100 else 0 end",
        "row_size": "case when kind in ('rate', 'share') then 100 / sample_size else unit end",
        "is_total": "kind in ('presence', 'count', 'total')",
        "unit": "unit",
        "min_change": min_change,
    } %}
    {{ return(rules) }}
{% endmacro %}

{# The end of a sentence about a judged row. #}
{% macro _expectation_words(spec) %}
    {% set low, high = pillars._number(spec, "lower_bound"), pillars._number(spec, "upper_bound") %}
    case
        when expected is null
        then
            '; still learning, which takes three earlier {{ "periods" if spec.timestamp_column else "runs" }}'
        else
            '; expected about '
            || {{ pillars._number(spec, "expected") }}
            || {% if spec.get("direction") == "drop" %} ' (at least ' || {{ low }}
            {% elif spec.get("direction") == "spike" %} ' (at most ' || {{ high }}
            {% else %} ' (' || {{ low }} || ' to ' || {{ high }}
            {% endif %} || ')'
    end
{% endmacro %}

{# The last SELECT of a learned check, from a CTE of findings with `is_dead`, `is_new` and the columns in `facts`. #}
{% macro _learned_findings(spec, source, facts) %}
    {% set since = (
        " in the last " ~ pillars._grouped(spec.span) ~ " periods"
        if spec.timestamp_column
        else ""
    ) %}
    reported as (
        select
            partition_key,
            metric,
            observed,
            expected,
            lower_bound,
            upper_bound,
            {% for name in facts %} {{ name }}, {% endfor %} in_window,
            case when not is_new then period_start end as period_start,
            status,
            {{ spec.subject }}
            || case when is_new then ' has no period that is due yet' else detail end as detail
        from {{ source }}
        where not is_dead
    )
    {{ pillars._findings(spec, "reported", "has no rows" ~ since, dict(zip(facts, facts))) }}
{% endmacro %}
