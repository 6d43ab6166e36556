{#
    Gives each charted period its `marks`, one cheap total for each column, which show that values
    were changed in place: of a number's size, of a text's length, and of how long after its row a
    time lies. A category's length is weighed by its hash, so that EUR does not pass for USD. Where columns
    are billed by the byte, only numbers and times are read. A period whose `marks_moved` from those in
    `recalled`, with no change in its count, is noted in `spec.overwritten`.
#}
{% macro _mark_periods(spec, due, recalled, failing) %}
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
            {% elif kind == "text" %}
                {% set text = pillars._as_text(sql, column.sql) %}
                {% set hash = sql.row_hash.format(sql.array.format(text), sql.array.format("cast(0 as " ~ sql.double ~ ")")) %}
                (length({{ text }}) + 1) {{ "* (100 + " ~ sql.mod.format(hash, 97) ~ ")" if column.is_shown }}
            {% else %} case when {{ size }} < 1e100 then {{ size }} end
            {% endif %}
        {% endset %}
        {% do sums.update({"mark_" ~ loop.index: mark | trim}) %}
    {% endfor %}
    {% set charted = {} %}
    {% for period in due if period.is_charted %}
        {% do charted.update({period.period: period}) %}
    {% endfor %}
    {% if charted and sums %}
        {% set filter = pillars._days_around(spec, due[charted | length - 1].first, due[0].last) %}
        {% for row in pillars._query(sql.before_check ~ pillars._period_counts(dict(spec, scan_filter=filter), sums)) if row[1] is not none %}
            {% set marks = (row | list)[2:-1] | map("float") | map("round", 3) | list %}
            {% set id = row[1] | int | string %}
            {% set period, then = charted.get(id, {}), recalled.get(id) %}
            {% set has_moved = (
                then
                and marks != then.marks
                and pillars._marks_moved(spec, then.marks or [], marks)
            ) %}
            {% do period.update({"marks": marks, "marks_moved": has_moved}) %}
            {% do spec.overwritten.append(id) if has_moved and then.rows == period.get("rows") and id not in failing %}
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
