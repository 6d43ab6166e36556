{# The dialect, with what only the views use:

   clock, as_of            the present, and the var pillars_as_of or null, as UTC timestamps
   epoch(value)            as for checks, but only for a TIMESTAMP
   has_line(lines, line)   whether a list that is stored one item a line has this item #}
{% macro _view_dialect() %}
    {# dbt runs every model while it parses, and then needs only its refs. #}
    {% if not execute %} {{ return({}) }} {% endif %}
    {% set sql = pillars._dialect() %}
    {% set moment = pillars._view_setting("pillars_as_of", "moment") %}
    {% set fixed = none if moment is none else sql.timestamp.format(moment ~ "e0") %}
    {% do sql.update(
        {
            "epoch": sql.plain_epoch or sql.epoch,
            "has_line": sql.contains.format(
                "chr(10) || {0} || chr(10)", "chr(10) || {1} || chr(10)"
            ),
            "clock": fixed or sql.timestamp.format(sql.now),
            "as_of": fixed or "cast(null as " ~ sql.datetime ~ ")",
        }
    ) %}
    {{ return(sql) }}
{% endmacro %}

{# Whole minutes on the views' clock, and never fewer than none. #}
{% macro _minutes_since(sql, time) %}
    {% if not execute %} {{ return("") }} {% endif %}
    case
        when {{ time }} > {{ sql.clock }}
        then 0
        else floor(({{ sql.epoch.format(sql.clock) }} - {{ sql.epoch.format(time) }}) / 60)
    end
{% endmacro %}

{% macro _seconds_after(sql, time, seconds) %}
    {{ sql.timestamp.format(sql.epoch.format(time) ~ " + " ~ seconds) }}
{% endmacro %}
