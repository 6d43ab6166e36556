{# From `forecasts` to `restless_forecasts`. Some columns leave any band that suits the others, such
   as one whose rows come in clumps or whose values rotate. For each row, this gathers the largest
   rise and the largest fall of any of its column's series, in each earlier period. #}
{% macro _restlessness_ctes(spec, rules) %}
    {% set sql, constants = spec.sql, rules.restlessness %}
    {% set in_period = "partition by " ~ rules.restless ~ ", period" %}
    {% set earlier = "(partition by {} order by period range between {} preceding and 1 preceding)".format(
        rules.restless, spec.backtest
    ) %}
    period_moves as (
        select
            *,
            case
                when
                    is_learned
                    and not is_first_week
                    and abs(observed - expected)
                    > {{ constants.beyond_chance }} * {{ rules.min_change }}
                then log_value - forecast
            end as move
        from
            (
                select *, {{ pillars._unscaled("forecast", rules.unit) }} as expected
                from forecasts
                where {{ rules.backtest }} {{ sql.fence }}
            ) as unscaled
            {{ sql.fence }}
    ),
    largest_moves as (
        select
            *,
            case
                when row_number() over ({{ in_period }} order by period) = 1
                then max(move) over ({{ in_period }})
            end as rise,
            case
                when row_number() over ({{ in_period }} order by period) = 1
                then - min(move) over ({{ in_period }})
            end as fall
        from period_moves
    ),
    restless_forecasts as (
        select
            *,
            {{ sql.gather_largest.format("rise", earlier, constants.periods) }} as rises,
            {{ sql.gather_largest.format("fall", earlier, constants.periods) }} as falls
        from largest_moves
    ),
{% endmacro %}
