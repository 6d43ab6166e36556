{#
    Gives each charted period its `marks`, one cheap total for each column, which show that values
    were changed in place: of a number's size, of a text's length, and of how long after its row a
    time lies. Where columns are billed by the byte, only numbers and times are read.
#}
{% macro _mark_periods(spec, due) %}
    {% set sql, sums = spec.sql, {} %}
    {% for column in spec.watched %}
        {% set kind, size = column.column_kind, "abs(cast({} as {}))".format(
            column.sql, sql.double
        ) %}
        {% set mark %}
            {% if kind == "time" %}
                case when {{ column.sql }} between {{ sql.day.format(spec.scan_start) }} and {{ sql.day.format("2100-01-01") }}
                    then {{ sql.epoch.format(column.sql) }} - {{ sql.epoch.format(spec.timestamp_column) }} end
            {% elif kind in ("text", "opaque") and not sql.stops_at_limit %} 0
            {% elif kind == "opaque" or column.is_private or column.is_key and kind != "text" %} case when {{ column.sql }} is not null then 1 end
            {% elif kind == "text" %} length({{ pillars._as_text(sql, column.sql) }}) + 1
            {% else %} case when {{ size }} < 1e100 then {{ size }} end
            {% endif %}
        {% endset %}
        {% do sums.update({"mark_" ~ loop.index: mark | trim}) %}
    {% endfor %}
    {% set charted = {} %}
    {% for period in due if period.age <= spec.chart %}
        {% do charted.update({period.period: period}) %}
    {% endfor %}
    {% if charted and sums %}
        {% set filter = pillars._days_around(spec, due[charted | length - 1].first, due[0].last) %}
        {% for row in pillars._query(sql.before_check ~ pillars._period_counts(dict(spec, scan_filter=filter), sums)) if row[1] is not none %}
            {% set marks = (row | list)[2:-1] | map("float") | map("round", 3) | list %}
            {% do charted.get(row[1] | int | string, {}).update({"marks": marks}) %}
        {% endfor %}
    {% endif %}
{% endmacro %}

{# A time is left out, since a loader may stamp every row anew. #}
{% macro _marks_moved(spec, then, now) %}
    {% for column, before, after in zip(spec.watched, then, now) if column.column_kind != "time" %}
        {% if (after - before) | abs > 0.02 * before %} {{ return(true) }} {% endif %}
    {% endfor %}
    {{ return(false) }}
{% endmacro %}
