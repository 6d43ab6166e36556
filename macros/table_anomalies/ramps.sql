{#
    A SELECT of `column_habits` with `ramp_age`, for a table that earlier runs have not yet shown to
    mature or not. It does if some column's newest periods drift ever further from what is usual, or
    hand over from one value to the next; a fault jumps and stays. Then any column that has drifted
    for two periods or more is young for as long as that, and for a week at most.
#}
{% macro _ramp_ages(spec) %}
    {% set column = "partition by lane, column_id" %}
    {% set in_drift = "(case when periods_ago < settled_age and {} end) over (" ~ column ~ ")" %}
    {% set lives = spec.sql.any.format("is_ramp and lane < 0 and not follows_calendar") %}
    with
        {# A column that always wanders, as a temperature does, must go further. #}
        drifts as (
            select
                *,
                drift
                - 3
                * coalesce(
                    avg(case when periods_ago >= {{ spec.settling }} then drift end) over (
                        {{ column }}
                    ),
                    0
                ) as excess
            from column_habits
        ),

        steps as (
            select
                *,
                excess
                - greatest(coalesce(lag(excess) over ({{ column }} order by period), 0), 0) as step,
                min(case when excess < 3 then periods_ago end) over ({{ column }}) as settled_age
            from drifts
        ),

        ramps as (
            select
                *,
                count{{ in_drift.format("step >= 5 then 1") }} >= 3
                or min{{ in_drift.format("rise > 50 then risen_digest") }}
                < max{{ in_drift.format("rise > 50 then risen_digest") }} as is_ramp
            from steps
        )

    select
        *,
        case
            when {{ lives }} over () and column_id > 0 and settled_age >= 2
            then least(settled_age, {{ spec.settling }}) + 2
        end as ramp_age
    from ramps
{% endmacro %}
