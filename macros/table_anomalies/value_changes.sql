{#
    A SELECT with a row for each column and period, from one of `_profiles`. Each value's share of
    the rows is compared with its own earlier shares, to find the one that rose most, those that are
    missing and the one that thinned most. Shares are percentages.
#}
{% macro _value_changes(spec, profiles) %}
    {% set sql, fields = spec.sql, pillars._profile_fields() %}
    {% set value = "partition by lane, column_id, digest" %}
    {% set earlier = "({} order by turn range between {} preceding and 1 preceding)".format(
        value, spec.value_memory
    ) %}
    {% set same_slot = (
        "({}, slot order by slot_turn range between 4 preceding and 1 preceding)".format(
            value
        )
    ) %}
    {% set longest_absence = 48 if spec.period.unit == "minute" else 7 %}

    with
        {# Turns count the periods that have rows. #}
        placed as (
            select
                profiles.*,
                slot,
                dense_rank() over (partition by lane order by period) as turn,
                dense_rank() over (partition by lane, slot order by period) as slot_turn,
                100 * tally / max(sampled_rows) over (partition by lane, period) as seen_share
            from ({{ profiles }}) as profiles
            inner join
                (
                    select period_index, {{ spec.slot }} as slot
                    from ({{ pillars._periods(spec) }}) as due
                    where is_expected
                ) as calendar
                on period_index = period
        ),

        traced as (
            select
                *,
                lag(seen_share) over ({{ value }} order by turn) as share_before,
                case
                    when digest is not null and row_number() over ({{ value }} order by turn) >= 4
                    then
                        coalesce(
                            lead(turn) over ({{ value }} order by turn) - turn - 1,
                            {{ longest_absence }}
                        )
                    else 0
                end as absence
            from placed
        ),

        {# A regular value gets a row of zero for each period that it then misses. #}
        with_absences as (
            select
                lane,
                column_id,
                digest,
                turn + n as turn,
                case when n > 0 then 0 else seen_share end as share,
                case when n > 0 then seen_share else share_before end as last_share,
                max(label) over ({{ value }}) as label,
                {% for name in ["period", "slot", "slot_turn", "sampled_rows"] %}
                    max(case when n = 0 then {{ name }} end) over (
                        partition by lane, turn + n
                    ) as {{ name }},
                {% endfor %}
                max(case when n = 0 then unlisted end) over (
                    partition by lane, turn + n, column_id
                ) as unlisted
                {% for name in fields if name not in ("sampled_rows", "unlisted") %}
                    , case when n = 0 then {{ name }} end as {{ name }}
                {% endfor %}
            from traced
            inner join {{ sql.series.format(longest_absence) }} on n <= absence
        ),

        value_habits as (
            select
                *,
                {% set periods = "nullif(least(turn - 1, {}), 0)".format(spec.value_memory) %}
                coalesce(sum(share) over {{ earlier }}, 0) / {{ periods }} as mean_share,
                coalesce(sum(share * share) over {{ earlier }}, 0) / {{ periods }} as mean_square,
                avg(sqrt(abs(share - last_share))) over {{ earlier }} as root_step,
                count(nullif(share, 0)) over {{ earlier }} * 1e0 / {{ periods }} as presence,
                coalesce(sum(share) over {{ same_slot }}, 0)
                / nullif(least(slot_turn - 1, 4), 0) as slot_share,
                count(nullif(share, 0)) over {{ same_slot }} as slots_present
            from with_absences
            where period is not null
        ),

        value_norms as (
            select
                *,
                sqrt(abs(mean_square - mean_share * mean_share)) as share_spread,
                {# The same, but so that an earlier incident does not hide the next one. #}
                least(
                    sqrt(abs(mean_square - mean_share * mean_share)), 1.5 * root_step * root_step
                ) as swing,
                {# Less is expected of a value that is fading out, or is rare on this weekday. #}
                least(
                    mean_share, 2 * coalesce(slot_share, mean_share), 2 * coalesce(last_share, 0)
                ) as usual_share,
                least(
                    mean_share, coalesce(slot_share, mean_share), 1.2 * coalesce(last_share, 0)
                ) as least_usual,
                greatest(share, 100 * coalesce(unlisted, 0) / sampled_rows) as most_share
            from value_habits {{ sql.fence }}
        ),

        value_changes as (
            select
                *,
                case
                    when digest is not null and turn > 3
                    then
                        share
                        - greatest(2 * mean_share + 3 * share_spread, 2 * coalesce(slot_share, 0))
                        - 30 * sqrt(mean_share / sampled_rows)
                end as rise,
                case
                    when
                        digest is not null
                        and turn > 7
                        and most_share <= usual_share / 10
                        and (presence >= 0.895 or presence >= 0.595 and slots_present = 4)
                    then usual_share
                end as absent_share,
                {# Chance often removes a value whose rows are few, or come in clumps. #}
                column_id < 0
                or usual_share * sampled_rows >= 800
                and mean_share >= 1.5 * share_spread as is_no_chance,
                {# How far a steady value that lost 40% of its rows has fallen beyond what its own swings and chance explain. #}
                case
                    when
                        digest is not null
                        and turn > 14
                        and presence >= 0.895
                        and least_usual between 4 and 70
                        and most_share > usual_share / 10
                        and most_share * (100 - least_usual)
                        < 0.6 * least_usual * (100 - most_share)
                    then
                        least_usual
                        - most_share
                        - {{ spec.width }}
                        * least(
                            5 * swing,
                            3.3 * greatest(
                                swing, sqrt(abs(least_usual * (100 - least_usual)) / sampled_rows)
                            )
                        )
                end as shortfall,
                {# Hours with few or no rows between them and the last hour that had some are one silence. #}
                case
                    when column_id < 0
                    then
                        count(
                            case when most_share > usual_share / 10 and share > 0 then 1 end
                        ) over (
                            partition by lane, column_id, period
                            order by length(digest), digest
                            rows unbounded preceding
                        )
                end as silence,
                case
                    when presence >= 0.5 and mean_share between 1e-6 and 99.9 and turn > 7
                    then
                        ln(
                            greatest(
                                share_spread
                                * share_spread
                                * sampled_rows
                                / (mean_share * (100 - mean_share)),
                                0.25
                            )
                        )
                end as log_clump
            from value_norms {{ sql.fence }}
        ),

        silences as (
            select
                *,
                sum(absent_share) over (
                    partition by lane, column_id, period, silence
                ) as silent_share
            from value_changes
        ),

        ranked as (
            select
                *
                {% for name in ["rise", "absent_share", "shortfall"] %}
                    ,
                    case
                        when {{ name }} > 0
                        then
                            row_number() over (
                                partition by lane, column_id, period
                                order by coalesce({{ name }}, 0) desc, digest
                            )
                    end as {{ name }}_place
                {% endfor %},
                max(rise) over (partition by lane, column_id, period) as top_rise,
                absent_share > 0
                and silent_share
                = max(silent_share) over (partition by lane, column_id, period) as is_lost
            from silences
        )

    select
        column_id as profiled_column,
        period as profiled_period,
        lane as profiled_lane,
        {% for name in fields %} max({{ name }}) as {{ name }}, {% endfor %}
        sum(case when digest is not null then share else 0 end) as listed_share,
        sum(
            case when digest is not null and presence >= 0.5 then share else 0 end
        ) as familiar_share,
        sum(
            case
                when digest is not null
                then
                    greatest(
                        share
                        - greatest(mean_share, coalesce(slot_share, 0))
                        - 20 * sqrt(mean_share / sampled_rows),
                        0
                    )
            end
        ) as gained_share,
        max(case when turn > 3 then greatest(coalesce(rise, 0), 0) end) as rise,
        sum(
            case
                when turn > 3 then case when is_no_chance and is_lost then absent_share else 0 end
            end
        ) as loss,
        {# Where some small value is always missing, a few of them do not add up to a large one. #}
        sqrt(
            sum(
                case
                    when turn > 3
                    then case when is_no_chance and is_lost then power(absent_share, 2) else 0 end
                end
            )
        ) as loss_size,
        sum(absent_share) as absent_share,
        max(case when turn > 14 then greatest(coalesce(shortfall, 0), 0) end) as shortfall,
        max(absent_share) as top_loss,
        count(case when is_lost then 1 end) as lost_values,
        greatest(exp(coalesce(avg(log_clump), 0)), 1) as clump_rows,
        sum(case when absent_share > 0 then share end) as lost_share,
        min(
            case when is_lost and column_id < 0 then cast(digest as {{ sql.integer }}) end
        ) as first_lost,
        {% for place in [1, 2, 3] %}
            max(case when absent_share_place = {{ place }} then label end) as lost_{{ place }},
        {% endfor %}
        {% for name in ["label", "share", "mean_share"] %}
            max(case when rise_place = 1 then {{ name }} end) as risen_{{ name }},
            max(case when shortfall_place = 1 then {{ name }} end) as thin_{{ name }},
        {% endfor %}
        max(case when rise_place = 1 then digest end) as risen_digest,
        max(case when shortfall_place = 1 then digest end) as thin_digest,
        {{ sql.join_ordered.format("case when absent_share > 0 then digest end", "digest") }}
        as lost_digests,
        {{ sql.join_ordered.format("case when rise > top_rise / 4 then digest end", "digest") }}
        as risen_digests
    from ranked
    group by 1, 2, 3
{% endmacro %}
