{# From `forecasts` to `errors`: for each wanted row, how wrong the earlier forecasts were. #}
{% macro _error_ctes(spec, rules) %}
    {% set sql, state, restless = spec.sql, rules.state, rules.restless %}
    {% set constants, habit = rules.errors, rules.restlessness %}
    {% set series = "partition by " ~ rules.key ~ ", is_learned order by period" %}
    {% set earlier = "({} rows between {} preceding and 1 preceding)".format(
        series, rules.memory
    ) %}
    misses as (
        select
            *,
            case
                when is_first_week
                then null
                when abs(log_value - second_forecast) < abs(log_value - forecast)
                then abs(log_value - second_forecast)
                else abs(log_value - forecast)
            end as miss
        from {{ "restless_forecasts" if restless else "forecasts" }}
        where {{ rules.backtest }} {{ sql.fence }}
    ),
    backtests as (
        select
            {{ state }},
            forecast,
            second_forecast,
            is_first_week,
            {{ "rises, falls," if restless }} count(miss) over {{ earlier }} as error_count,
            {{ sql.gather.format("miss", earlier, constants.usual_fraction) }} as gathered,
            avg(
                case
                    when miss < {{ constants.incident }}
                    then least(miss, {{ constants.recent_cap }})
                end
            ) over (
                {{ series }} rows between {{ constants.recent_periods }} preceding and 1 preceding
            ) as recent_error
        from misses
    ),
    errors as (
        select
            {{ state }},
            case when is_learned then forecast end as forecast,
            coalesce(second_forecast, forecast) as second_forecast,
            is_first_week and is_learned as is_first_week,
            coalesce(recent_error, 0) as recent_error,
            {% if restless %}
                {{ habit.fall_multiple }}
                * coalesce({{ sql.nth_largest.format("falls", habit.periods) }}, 0) as restless_low,
                {{ habit.rise_multiple }} * coalesce(
                    {{ sql.nth_largest.format("rises", habit.periods) }}, 0
                ) as restless_high,
            {% else %} 0 as restless_low, 0 as restless_high,
            {% endif %}
            {{ rules.band.warm_up_margin }} / (
                1 + power(error_count / {{ rules.band.warm_up_errors ~ "e0" }}, 2)
            ) as warm_up_margin,
            case
                when error_count >= {{ constants.usual_needs }}
                then
                    {{
                        sql.percentile_of.format(
                            "gathered", constants.usual_fraction, "error_count"
                        )
                    }}
                else 0
            end as usual_error
        from backtests
        where {{ rules.wanted }} {{ sql.fence }}
    ),
{% endmacro %}

{# From `errors` to `banded`, back on the scale of `observed`. #}
{% macro _band_ctes(spec, rules) %}
    {% set sql, kept, outage_at, constants = spec.sql, rules.kept, rules.outage_at, rules.band %}
    {# A user who names the smallest change that matters gets no more slack than that. #}
    {% set most = 1 if rules.min_change_pct is none else 1 - 100 / (100 + rules.min_change_pct) %}
    {% set room = (
        "greatest(warm_up_margin + least({} + 6 * recent_error, {}, "
        ~ most
        ~ ") + {} * recent_error, {} * usual_error)"
    ) %}
    edges as (
        select
            {{ kept }},
            is_learned,
            before_outage,
            forecast,
            is_first_week and observed = {{ outage_at }} as is_early_zero
            {% for side, outermost, sign in [("low", "least", "-"), ("high", "greatest", "+")] %}
                ,
                {{ outermost ~ "(forecast, second_forecast) " ~ sign }} case
                    when is_first_week
                    then ln({{ constants.first_week_ratio ~ "e0" }})
                    else
                        {{ constants.widths[rules.sensitivity] }} * greatest(
                            {{ "restless_" ~ side }},
                            case
                                when {{ rules.is_total }}
                                then {{ room.format(*constants["total_" ~ side]) }}
                                else {{ room.format(*constants.average) }}
                            end
                        )
                end as {{ side }}_edge
            {% endfor %}
        from errors {{ sql.fence }}
    ),
    banded as (
        select
            {{ kept }},
            is_learned,
            is_early_zero
            {% for name, edge, side in [
                ("expected", "forecast", 0),
                ("band_low", "low_edge", -1),
                ("band_high", "high_edge", 1),
            ] %}
                ,
                case
                    when forecast is null
                    then
                        before_outage
                        + {{ side * constants.outage_share }} * abs(before_outage - {{ outage_at }})
                    else {{ pillars._unscaled(edge, rules.unit) }}
                end as {{ name }}
            {% endfor %}
        from edges {{ sql.fence }}
    ),
{% endmacro %}

{# The inverse of `log_value`. #}
{% macro _unscaled(value, unit) %}
    sign({{ value }}) * (exp(least(abs({{ value }}), 200)) - 1) * {{ unit }}
{% endmacro %}
