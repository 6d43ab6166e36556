{% macro late_arrivals(relation) %}
    {% if not execute %} {{ return("select 1") }} {% endif %}
    {% set spec = pillars._spec(
        "late_arrivals",
        relation,
        kwargs,
        "all",
        {
            "event_column": ["time_column", none],
            "loaded_at_column": ["time_column", none],
            "late_after": ["duration", "1 day"],
            "max_late_pct": ["percent", 5],
        },
    ) %}
    {# The column that the test stands under is whichever of the two is not named. #}
    {% set event = spec.event_column or spec.timestamp_column %}
    {% set load = spec.loaded_at_column or spec.timestamp_column %}
    {% if not event or not load or event == load %}
        {% do pillars._refuse(
            spec, "it needs `event_column` and `loaded_at_column`, and they must differ"
        ) %}
    {% endif %}
    {% do spec.update({"timestamp_column": load}) %}
    {# Two weeks without a row tell a table that is dead from one that had a quiet day. #}
    {% do pillars._plan_periods(spec, history=[14 * 86400 // spec.period.seconds, 2] | max) %}
    {% set first_recent = pillars._period_of(spec, "date '{}'".format(spec.scan_start)) %}
    {% if spec.period.unit != "minute" %} {% do pillars._plan_periods(spec) %} {% endif %}

    {% set same_period = "(partition by partition_key, period_index)" %}
    {% set lag %}
        case
            when {{ spec.sql.is_date.format(event) }} or {{ spec.sql.is_date.format(load) }}
            then 1440 * (floor({{ pillars._wall_clock(spec, load) }} / 86400) - floor({{ pillars._wall_clock(spec, event) }} / 86400))
            else floor(({{ pillars._instant(spec, load) }} - {{ pillars._instant(spec, event) }}) / 60)
        end
    {% endset %}
    {% do spec.update({"bad_row": lag ~ " >= " ~ spec.late_after / 60}) %}
    {# An event time that is null or infinite has no lag. #}
    {% set lags %}
        select {{ pillars._partition_key(spec) }} as partition_key,
            {{ pillars._period_of(spec, load) }} as period_index,
            greatest(0, {{ lag }}) as lag_minutes,
            cast({{ "sum(" ~ spec.row_count_column ~ ")" if spec.row_count_column else "count(*)" }} as {{ spec.sql.double }}) as row_count
        from {{ relation }}
        where {{ spec.scan_filter }} and abs({{ spec.sql.epoch.format(event) }}) < 1e12
        group by 1, 2, 3
    {% endset %}

    with
        cumulative as (
            select
                *,
                sum(row_count) over (
                    partition by partition_key, period_index order by lag_minutes
                ) as rows_so_far,
                sum(row_count) over (partition by partition_key, period_index) as total_rows
            from ({{ lags }}) as lags
            where row_count > 0
        ),

        by_days_late as (
            select
                partition_key,
                period_index,
                total_rows,
                cast(floor(lag_minutes / 1440) as {{ spec.sql.integer }}) as days_late,
                sum(row_count) as row_count,
                sum(
                    case when lag_minutes * 60 >= {{ spec.late_after }} then row_count else 0 end
                ) as late_rows,
                min(case when rows_so_far >= 0.5 * total_rows then lag_minutes end) as median_lag,
                min(case when rows_so_far >= 0.95 * total_rows then lag_minutes end) as p95_lag
            from cumulative
            group by 1, 2, 3, 4
        ),

        by_period as (
            select
                partition_key,
                period_start,
                local_start,
                periods_ago,
                is_expected,
                in_window,
                days_late,
                row_count,
                total_rows,
                100 * sum(late_rows) over {{ same_period }} / total_rows as late_pct,
                min(median_lag) over {{ same_period }} as median_lag,
                min(p95_lag) over {{ same_period }} as p95_lag,
                days_late = min(days_late) over {{ same_period }} as speaks_for_period,
                max(period_index) over () >= {{ first_recent }} as is_alive,
                {# A partition with nothing to judge says so, once. #}
                not {{ spec.sql.any.format("coalesce(in_window, false)") }} over (
                    partition by partition_key
                )
                and row_number() over (
                    partition by partition_key order by period_index desc, days_late
                )
                = 1 as reports_silence
            from ({{ pillars._limit_partitions(spec, "select * from by_days_late") }}) as limited
            left join ({{ pillars._periods(spec) }}) as periods using (period_index)

        ),

        judged as (
            select
                partition_key,
                case
                    kind
                    when 'bucket'
                    then 'rows_' || cast(days_late as {{ spec.sql.string }}) || '_days_late'
                    when 'silence'
                    then 'late_pct'
                    else kind
                end as metric,
                case when kind <> 'silence' then period_start end as period_start,
                case
                    kind
                    when 'bucket'
                    then row_count
                    when 'late_pct'
                    then late_pct
                    when 'median_lag_minutes'
                    then median_lag
                    when 'p95_lag_minutes'
                    then p95_lag
                end as observed,
                null as expected,
                null as lower_bound,
                case when kind = 'late_pct' then {{ spec.max_late_pct }} end as upper_bound,
                case
                    when kind = 'silence'
                    then 'learning'
                    when kind = 'late_pct' and late_pct > {{ spec.max_late_pct }}
                    then 'fail'
                    else 'pass'
                end as status,
                {{ spec.subject }} || case
                    kind
                    when 'silence'
                    then ' loaded no rows in the window, so none can be judged'
                    when 'late_pct'
                    then
                        ' loaded '
                        || {{ pillars._count_of(spec, "total_rows", "row") }}
                        || ' '
                        || {{ pillars._period_words(spec) }}
                        || ', of which '
                        || {{ pillars._number(spec, "late_pct") }}
                        || '% came at least {{ pillars._duration_words(spec.late_after) }} late; expected at most {{ spec.max_late_pct }}%'
                end as detail,
                kind = 'silence' or (kind = 'late_pct' and in_window) as in_window,
                case when kind = 'bucket' then local_start end as loaded_day,
                case when kind = 'bucket' then days_late end as days_late
            from by_period
            cross join
                {{
                    pillars._inline_rows(
                        "kinds",
                        ["kind"],
                        "'late_pct' 'median_lag_minutes' 'p95_lag_minutes' 'bucket' 'silence'".split()
                        | batch(1),
                    )
                }}
            where
                is_alive
                and case
                    when kind = 'silence'
                    then reports_silence
                    else
                        is_expected
                        and periods_ago < {{ spec.window_periods + spec.chart - 1 }}
                        and (kind = 'bucket' or speaks_for_period)
                end
        )

        {{
            pillars._findings(
                spec,
                "judged",
                "has loaded no rows with both times in two weeks or more; expected some",
                {
                    "loaded_date": "cast({} as {})".format(
                        spec.sql.timestamp.format("loaded_day"), spec.sql.date
                    ),
                    "days_late": "days_late",
                    "symptom": "case when status is not null then {} end".format(
                        pillars._column_symptom("'late_rows'", kwargs.get("column_name"))
                    ),
                    "is_wrong": "false",
                },
            )
        }}
{% endmacro %}
