{#
    A SELECT of `column_habits` with `table_ramps` and `ramp_age`, for a table that earlier runs have not
    yet shown to mature or not. It ramps if some column's newest periods drift ever further from the
    window `lately`, or hand over from one value to the next; a fault jumps and stays. Then a column is
    young for as long as it drifts, up to a week. One period alone that lacks values is more likely a fault.
#}
{% macro _ramp_ages(spec, lately) %}
    {% set column = "partition by lane, column_id" %}
    {% set in_drift = "(case when periods_ago < settled_age and {} end) over (" ~ column ~ ")" %}
    {% set filled = "100 * filled_rows / sampled_rows" %}
    {% set drift = "greatest(share_drift, size_drift)" %}
    with
        drifts as (
            select
                *,
                greatest(
                    coalesce(gained_share, 0),
                    coalesce(avg({{ filled }}) over {{ lately }} - {{ filled }}, 0)
                ) as share_drift,
                100 * coalesce(
                    abs(magnitude - avg(magnitude) over {{ lately }}) - 2 * magnitude_error, 0
                ) as size_drift
            from column_habits
        ),

        {# A column that always wanders, as a temperature does, must go further. #}
        excesses as (
            select
                *,
                {{ drift }}
                - 3
                * coalesce(
                    avg(case when periods_ago >= {{ spec.settling }} then {{ drift }} end) over (
                        {{ column }}
                    ),
                    0
                ) as excess
            from drifts
        ),

        steps as (
            select
                *,
                excess
                - greatest(coalesce(lag(excess) over ({{ column }} order by period), 0), 0) as step,
                min(case when excess < 3 then periods_ago end) over ({{ column }}) as settled_age
            from excesses
        ),

        ramps as (
            select
                *,
                count{{ in_drift.format("step >= 5 then 1") }} >= 3
                or min{{ in_drift.format("rise > 50 then risen_digest") }}
                < max{{ in_drift.format("rise > 50 then risen_digest") }} as is_ramp
            from steps
        )

        {% set table_ramps = (
            spec.sql.any.format("is_ramp and lane < 0 and not follows_calendar")
            ~ " over ()"
        ) %}
    select
        *,
        coalesce({{ table_ramps }}, false) as table_ramps,
        case
            when
                {{ table_ramps }}
                and column_id > 0
                and (settled_age > 1 or settled_age = 1 and size_drift > share_drift)
            then least(settled_age, {{ spec.settling }}) + 2
            else 0
        end as ramp_age
    from ramps
{% endmacro %}
