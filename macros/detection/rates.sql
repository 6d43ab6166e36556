{#
    The rate with a margin, for series that have a usual level and no trend, such as the share of nulls
    or the ratio of two tables' rows. A rate passes if it is within a margin of what the earlier ones
    were. Those are told by percentiles, so that a few bad periods do not hide the next.

    Returns a SELECT of `source` with a column for each of `percentiles`, which maps its name to
    (the window of earlier rows, the fraction), and with `NAME_count` beside it. A percentile is null with
    fewer than `needs` earlier rates, and in rows that are not `wanted`: ask for few, as each costs a sort.
#}
{% macro _usual_rates(spec, source, rate, percentiles, needs, wanted="true") %}
    select
        *
        {% for name, (window, fraction) in percentiles.items() %}
            ,
            case
                when {{ name }}_count >= {{ needs }} and {{ wanted }}
                then
                    {{
                        spec.sql.percentile_of.format(
                            name ~ "_gathered", fraction, name ~ "_count"
                        )
                    }}
            end as {{ name }}
        {% endfor %}
    from
        (
            select
                *
                {% for name, (window, fraction) in percentiles.items() %}
                    ,
                    count({{ rate }}) over {{ window }} as {{ name }}_count,
                    {{ spec.sql.gather.format(rate, window, fraction) }} as {{ name }}_gathered
                {% endfor %}
            from {{ source }}
        ) as gathered
{% endmacro %}
