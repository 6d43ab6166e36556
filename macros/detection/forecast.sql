{# From `screened` to `forecasts`, on a logarithmic scale. Each of the last four cycles
   gives a forecast: its value in this slot, plus the median change since then over the last five
   periods. The median of those four and a fallback is the forecast. #}
{% macro _forecast_ctes(spec, rules) %}
    {% set sql, seasons, state, constants = (
        spec.sql,
        spec.seasons | list,
        rules.state,
        rules.forecast,
    ) %}
    {% set series = "partition by " ~ rules.key ~ ", is_learned" %}
    {% set in_order = "(" ~ series ~ " order by period)" %}
    {% set cycles = ["cycle_1", "cycle_2", "cycle_3", "cycle_4"] if seasons else [] %}
    {% set earlier_cycles = cycles + (["short_cycle"] if seasons[1:] else []) %}
    scaled as (
        select
            {{ ([rules.kept] + seasons) | join(", ") }},
            before_outage,
            observed is not null and before_outage is null as is_learned,
            sign(observed) * ln(1 + abs(observed) / {{ rules.unit }}) as log_value
        from screened {{ sql.fence }}
    ),
    {% if seasons %}
        cycles as (
            select
                *
                {% for name in cycles %}
                    ,
                    lag(log_value, {{ loop.index }}) over (
                        {{ series }}, {{ seasons[0] }} order by period
                    ) as {{ name }}
                {% endfor %}
                {% if seasons[1:] %}
                    ,
                    lag(log_value) over (
                        {{ series }}, {{ seasons[1] }} order by period
                    ) as short_cycle
                {% endif %}
            from scaled

        ),
    {% endif %}
    recent as (
        select
            {{ ([state, "log_value"] + earlier_cycles) | join(", ") }},
            {% for back in range(1, 6) %}
                lag(log_value, {{ back }}) over {{ in_order }} as last_{{ back }},
                {% for name in earlier_cycles %}
                    lag(coalesce(log_value - {{ name }}, 0), {{ back }}, 0) over {{ in_order }}
                    as {{ name }}_{{ back }},
                {% endfor %}
            {% endfor %}
            {% if not seasons %}
                {# Only for `earlier_level`, and not a week apart, which would be a rhythm. #}
                lag(log_value, 9) over {{ in_order }} as cycle_1,
                lag(log_value, 13) over {{ in_order }} as cycle_2,
            {% endif %}
            row_number() over {{ in_order }} as row_in_series
        from {{ "cycles" if seasons else "scaled" }}

    ),
    candidates as (
        select
            {{ state }},
            log_value,
            row_in_series,
            {% for name in earlier_cycles %}
                {% set changes = "{0}_1 {0}_2 {0}_3 {0}_4 {0}_5".format(name).split() %}
                {{ name }} + {{ pillars._median_of_five(*changes) }} as from_{{ name }},
            {% endfor %}
            case
                when abs(cycle_1 - cycle_2) < {{ constants.steady_within }}
                then (cycle_1 + cycle_2) / 2
            end as earlier_level,
            {% set last_five = [
                "last_1",
                "last_2",
                "last_3",
                "coalesce(last_4, last_2)",
                "coalesce(last_5, last_3)",
            ] %}
            case
                when row_in_series > 3 then {{ pillars._median_of_five(*last_five) }}
            end as recent_level
        from recent {{ sql.fence }}
    ),
    {% if seasons %}
        {% set fallback = (
            "coalesce(from_short_cycle, recent_level)" if seasons[1:] else "recent_level"
        ) %}
        {% set a, b, c, d = "from_cycle_1", "from_cycle_2", "from_cycle_3", "from_cycle_4" %}
        medians as (
            select
                *,
                case
                    when recent_level is null
                    then null
                    when {{ d }} is not null
                    then {{ pillars._median_of_five(a, b, c, d, fallback) }}
                    when {{ c }} is not null
                    then {{ pillars._median_of_three(a, b, c) }}
                    when {{ b }} is not null
                    then {{ pillars._median_of_three(a, b, fallback) }}
                    else coalesce({{ a }}, {{ fallback }})
                end as median_forecast,
                {# One earlier cycle may itself have been an incident, so the band takes in both. #}
                case when {{ b }} is null then {{ fallback }} end as second_forecast,
                {{ a }} is null as is_first_week
            from candidates {{ sql.fence }}
        ),
    {% else %}
        medians as (
            select
                *,
                recent_level as median_forecast,
                cast(null as {{ sql.double }}) as second_forecast,
                row_in_series <= {{ spec.week }} as is_first_week
            from candidates
        ),
    {% endif %}
    forecasts as (
        select
            {{ state }},
            log_value,
            second_forecast,
            is_first_week,
            {# The level follows a long incident, but a return from it is no anomaly. #}
            case
                when
                    abs(median_forecast - earlier_level) > {{ constants.level_shift }}
                    and abs(log_value - earlier_level) < abs(log_value - median_forecast)
                then earlier_level
                else median_forecast
            end as forecast
        from medians {{ sql.fence }}
    ),
{% endmacro %}

{# Postgres has no median over a window. The arguments must not be null. #}
{% macro _median_of_three(a, b, c) -%}
    greatest(least({{ a }}, {{ b }}), least(greatest({{ a }}, {{ b }}), {{ c }}))
{%- endmacro %}

{% macro _median_of_five(a, b, c, d, e) -%}
    {% set low = "greatest(least({}, {}), least({}, {}))".format(a, b, c, d) %}
    {% set high = "least(greatest({}, {}), greatest({}, {}))".format(a, b, c, d) %}
    {{ pillars._median_of_three(low, high, e) }}
{%- endmacro %}
