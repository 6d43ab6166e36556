{# CTEs up to `detected`, for a table with no timestamp: its total against those of the last 60 runs. #}
{% macro _run_totals(spec) %}
    {% do pillars._plan_runs(spec, ["window", "due_after", "seasonality"]) %}
    {% set key = pillars._baseline_key("volume_anomalies", spec.arguments) %}
    {% set key = key ~ (pillars._digest_key(spec).id if spec.get("hides_partitions") else "") %}
    {% set label = (
        pillars._group_label(spec, "partition_key")
        if spec.get("labels_partitions")
        else "partition_key"
    ) %}
    {% do spec.update({"baseline_key": key}) %}
    {% set runs = "(partition by partition_key order by period)" %}
    {% set current %}
        select {{ pillars._partition_key(spec) }} as partition_key,
            cast({{ "coalesce(sum(" ~ spec.row_count_column ~ "), 0)" if spec.row_count_column else "count(*)" }} as {{ spec.sql.double }}) as total
        from {{ spec.relation }}
        {% if spec.partition_by %} group by 1 {% endif %}
    {% endset %}
    {% set local_day = spec.sql.floor.format(pillars._to_local(spec, "period") ~ " / 86400") %}

    totals as (
        select partition_key, period, sum(total) as total
        from
            (
                select {{ label }} as partition_key, {{ spec.now }} as period, total
                from
                    ({{ pillars._limit_partitions(spec, current) }}) as present
                    {{ pillars._earlier_totals(spec, key) }}
            ) as both_sides
        group by 1, 2
    ),

    sequenced as (
        select
            *,
            max(total) over (partition by partition_key) as largest,
            row_number() over {{ runs }} > 4
            and period = {{ spec.now }}
            and total = lag(total) over {{ runs }}
            and period - lag(period) over {{ runs }} < {{ spec.period.seconds }} as is_repeat,
            {# A young table's steady growth is large beside its size. #}
            lag(total) over {{ runs }}
            + 2
            * least(
                lag(total, 1, 0) over {{ runs }} - lag(total, 2, 0) over {{ runs }},
                lag(total, 2, 0) over {{ runs }} - lag(total, 3, 0) over {{ runs }}
            ) as grown
        from totals

    ),

    {# A rerun that finds nothing new judges the same point again, so a retry heals nothing. #}
    run_totals as (
        select
            partition_key,
            period,
            period as period_start,
            true as in_window,
            false as is_dead,
            total as row_count,
            grown,
            case when {{ pillars._is_expected_day(spec, local_day) }} then total end as observed,
            period = max(period) over (partition by partition_key) as is_wanted
        from sequenced
        where not is_repeat and largest > 0
    ),

    detected as (
        {{
            pillars._detect_periods(
                spec,
                "run_totals",
                ["partition_key"],
                ["row_count", "grown", "is_wanted"],
                backtest="true",
                min_change="2",
                min_rise="greatest(2, coalesce(grown - expected, 0))",
            )
        }}
    ),
{% endmacro %}

{# `union all` and the stored totals, with a zero for now so that a group that vanished is judged. #}
{% macro _earlier_totals(spec, key) %}
    {% set recalled = pillars._recall("findings", key) %}
    {% if recalled %}
        {% set period = spec.sql.epoch.format("period_start") %}
        union all
        select
            partition_key,
            case when is_stand_in then {{ spec.now }} else period end,
            case when is_stand_in then 0 else observed end
        from
            (
                select
                    coalesce(partition_key, '') as partition_key,
                    {{ period }} as period,
                    observed,
                    dense_rank() over (
                        partition by partition_key order by period_start desc
                    ) as runs_ago,
                    row_number() over (
                        partition by partition_key, period_start order by run_at desc
                    ) as revision
                    {{ recalled }} and metric = 'total_rows' and {{ period }} < {{ spec.now }}
                    {% if spec.get("labels_partitions") %}
                        and not {{
                            spec.sql.matches_whole.format(
                                "coalesce(partition_key, '')", "#[0-9]{1,5}"
                            )
                        }}
                    {% endif %}
                    {% if spec.training %}
                        and {{ period }} >= {{ spec.now }} - {{ spec.training }}
                    {% endif %}
            ) as earlier
        cross join {{ pillars._inline_rows("copies", ["is_stand_in"], [["false"], ["true"]]) }}
        where revision = 1 and runs_ago <= case when is_stand_in then 1 else 60 end
    {% endif %}
{% endmacro %}
