{# Ends in `screened`: the series with `before_outage`, which is null unless the row is a zero where
   the series reliably had something, and then says how much. Zeros that belong to the rhythm, such
   as weekends, and those of a series that is often empty at random, are learned like any value.
   A slot is a place in the rhythm, such as Tuesday, and a row is filled if it is not zero.
   Zero is counted from `outage_at`. #}
{% macro _outage_ctes(spec, series, rules) %}
    {% set seasons, week, constants = spec.seasons | list, spec.week, rules.outage %}
    {% set slot = "(partition by {} order by period)".format(
        ", ".join([rules.key] + seasons[:1])
    ) %}
    {% set in_order = "(partition by {} order by period)".format(rules.key) %}
    {% set sizeable = constants.size ~ " * " ~ rules.row_size %}
    slot_tallies as (
        select
            *,
            count(amount) over {{ slot }} as slot_row,
            count(nullif(amount, 0)) over {{ slot }} as slot_filled,
            avg(nullif(amount, 0)) over {{ slot }} as slot_mean,
            lag(amount, 1, 0) over {{ slot }} as slot_1,
            lag(amount, 2, 0) over {{ slot }} as slot_2,
            lag(amount, 3, 0) over {{ slot }} as slot_3
        from
            (
                select
                    {{ ([rules.kept] + seasons) | join(", ") }},
                    observed - {{ rules.outage_at }} as amount
                from {{ series }}
            ) as amounts
    ),
    slot_habits as (
        select
            *,
            max(case when amount <> 0 then slot_row end) over {{ slot }} as slot_last_filled,
            case
                when slot_1 + slot_2 + slot_3 is not null
                then
                    nullif(
                        greatest(least(slot_1, slot_2), least(greatest(slot_1, slot_2), slot_3)), 0
                    )
            end as slot_lately
        from slot_tallies
    ),
    series_tallies as (
        select
            *,
            amount = 0
            and abs(slot_mean) >= {{ sizeable }}
            and 2 * slot_filled > slot_last_filled
            and (
                slot_filled >= {{ constants.slot_needs }}
                or slot_filled = slot_last_filled
                and slot_row <= {{ constants.young_slot }}
            ) as slot_is_reliable,
            lag(amount) over {{ in_order }} as series_1,
            count(amount) over {{ in_order }} as series_row,
            count(nullif(amount, 0)) over {{ in_order }} as filled,
            sum(amount) over {{ in_order }} as series_total
        from slot_habits
    ),
    series_habits as (
        select
            *,
            max(case when amount <> 0 then series_row end) over {{ in_order }} as last_filled,
            count(
                case
                    when
                        slot_row > 1
                        and (amount = 0) <> (slot_1 = 0)
                        and (amount = 0) <> (series_1 = 0)
                    then 1
                end
            ) over {{ in_order }} as switches
        from series_tallies
    ),
    screened as (
        select
            *,
            case
                when
                    {{ rules.outages }}
                    and amount = 0
                    and (
                        {# This slot is reliably filled, and the series seldom starts or stops. #}
                        slot_is_reliable
                        and {{ constants.periods_per_switch }}
                        * (switches - {{ constants.free_switches }})
                        <= series_row
                        {# However small it is, it was never empty before, and that or its
                           silence has lasted long. #}
                        or filled = last_filled
                        and filled >= {{ constants.slot_needs }}
                        and greatest(filled, series_row - filled)
                        >= {{ [week, constants.unbroken_periods] | max }}
                        {# It has been silent for a week, and for far longer than is usual. #}
                        or series_row - last_filled >= {{ [week, 3] | max }}
                        and (series_row - last_filled) * filled
                        >= {{ constants.usual_gaps }}
                        * (
                            last_filled
                            + case when filled < 3 then {{ constants.usual_gaps }} else 0 end
                        )
                        and abs(series_total) >= {{ sizeable }}
                        and abs(series_total) * (series_row - last_filled)
                        >= {{ sizeable }} * last_filled
                    )
                then {{ rules.outage_at }} + coalesce(slot_lately, slot_mean, series_total / filled)
            end as before_outage
        from series_habits
    ),
{% endmacro %}
