{#
    CTEs from `compared` to `allowed`, which adds to each of its rows:

    usual_ratio   of `here` to `there`; null while it is not known
    low, high     what `here` may be. Until the ratio is known, they say whether the two match

    The range is wider while there are few periods.
    It also takes in two rows or so if a filter drops some now and then, a weekday's own ratio, and the
    usual row count of a summary whose rows do not follow the other table's. With a fixed ratio nothing
    is learned, and below 1 the range allows for a filter that keeps rows by chance.
#}
{% macro _allowed_by_ratio(spec) %}
    {% set sql = spec.sql %}
    {% set is_learned = spec.ratio is none %}
    {% set earlier = "(partition by partition_key, place order by period_index rows between {} preceding and 1 preceding)".format(
        spec.learned_periods
    ) %}
    {% set same_weekday = "(partition by partition_key, place, weekday order by period_index rows between 4 preceding and 1 preceding)" %}
    {% set percentiles = {
        "lower_quartile": (earlier, 0.25),
        "median_ratio": (earlier, 0.5),
        "upper_quartile": (earlier, 0.75),
        "weekday_ratio": (same_weekday, 0.5),
    } %}

    {% if is_learned %}
        habits as (
            select
                *,
                stddev_pop(ratio) over {{ earlier }} as deviation,
                max(row_ratio) over {{ earlier }}
                > min(row_ratio) over {{ earlier }} as row_ratio_varies,
                avg(gross_there) over {{ earlier }} as usual_gross,
                {% for name in ["min", "max", "avg", "stddev_pop"] %}
                    {{ name }} (case when ratio is not null then rows_here end) over {{ earlier }}
                    as {{ name }}_rows
                    {{ "," if not loop.last }}
                {% endfor %}
            from compared
        ),

        ranked as (
            {{ pillars._usual_rates(spec, "habits", "ratio", percentiles, 3, "is_reported") }} {{ sql.fence }}
        ),

        learned as (
            select
                *,
                case
                    when is_fixed
                    then fixed_ratio
                    when
                        median_ratio_count >= 7
                        or abs(median_ratio - 1) < 1e-6
                        or upper_quartile - lower_quartile < 1e-6 * abs(median_ratio)
                    then median_ratio
                end as usual_ratio,
                {# The quartiles keep a few bad periods from hiding the next, and so does the
                   limit for tables that usually match. A large period varies more in absolute terms,
                   and a small one by a greater share. #}
                (3 + 20e0 / nullif(median_ratio_count, 0)) * least(
                    deviation,
                    1.25 * (upper_quartile - lower_quartile),
                    case when abs(median_ratio - 1) < 1e-6 then 0.01 else deviation end
                )
                * greatest(gross_there, sqrt(gross_there * usual_gross))
                {# A filter that now and then drops a row may drop two, or a large one. #}
                + case
                    when not (row_ratio_varies and deviation > 1e-6 * abs(median_ratio))
                    then 0
                    when rows_there >= rows_here
                    then 2.5 * abs(median_ratio) * one_row_there
                    else 2.5 * one_row_here
                end as chance,
                {# A summary has much the same rows however many it sums up. It may gain or lose a
                   group, and where its sums are compared, they alone say whether that is right. #}
                place = 0
                and median_ratio < 0.5
                and 2 * stddev_pop_rows * median_ratio <= deviation * avg_rows as is_summary
            from ranked
        ),
    {% else %}
        {# Below 1, chance is that of a filter which keeps each row with this probability. #}
        learned as (
            select
                *,
                fixed_ratio as usual_ratio,
                4 * sqrt(
                    {{ [spec.ratio * (1 - spec.ratio), 0] | max }} * one_row_there * gross_there
                ) as chance
            from compared
        ),
    {% endif %}

    {% set usual = "coalesce(usual_ratio, 1)" %}
    {% set centres = [usual ~ " * there"] %}
    {% if is_learned and spec.period.unit == "day" %}
        {% do centres.append(
            "case when usual_ratio is null or is_fixed then coalesce(usual_ratio, 1) else coalesce(weekday_ratio, usual_ratio) end * there"
        ) %}
    {% endif %}
    {% set scale = "abs(" ~ usual ~ " * case when kind = 'count' then rows_there else there end)" %}
    {# The last term is for the order in which a database adds fractions. #}
    {% set margin %}
        {% if spec.tolerance_pct is none %}
            greatest(0.01 * {{ scale }}, case when usual_ratio is null {{ "or kind = 'sum'" if spec.sum_ratio }} then 0 else coalesce(chance, 0) end)
        {% else %} {{ spec.tolerance_pct }} * {{ scale }} / 100
        {% endif %}
        + 1e-9 * abs({{ usual }}) * gross_there
    {% endset %}
    allowed as (
        select
            *,
            {% for name, pick, sign, rows in [
                ("low", "least", "-", "1" if spec.sum else "min_rows"),
                (
                    "high",
                    "greatest",
                    "+",
                    "rows_there" if spec.sum else "1.5 * max_rows",
                ),
            ] %}
                {% set bound = "{}({}, {}) {} ({})".format(
                    pick, centres[0], centres[-1], sign, margin
                ) %}
                {% if is_learned %}
                    case
                        when is_summary and usual_ratio is not null
                        then {{ pick }} ({{ rows }}, {{ bound }})
                        else {{ bound }}
                    end
                {% else %} {{ bound }}
                {% endif %} as {{ name }}
                {{ "," if loop.first }}
            {% endfor %}
        from learned
    )
{% endmacro %}
