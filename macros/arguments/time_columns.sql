{# A column that holds time, as a DATE or a timestamp. #}
{% macro _time_column(spec, text) %}
    {% set column = pillars._column(spec, text) %}
    {% set is_time = pillars._type_of(spec, column)[1] in ("time", none) %}
    {{ return(column if is_time else pillars._converted_time(spec, text, column)) }}
{% endmacro %}

{# A few rows show in which form a column of numbers or text holds time. `spec.converted` notes how
   to filter on the column as it is stored. #}
{% macro _converted_time(spec, text, column) %}
    {% set type, kind = pillars._type_of(spec, column) %}
    {% set sql, kind = spec.sql, "other" if type == "money" else kind %}
    {% set now = pillars._present() %}
    {# Where LIMIT is billed in full, the last week is tried first, in each form that a number may have. #}
    {% set last_week %}
        ({{ column }} between {{ pillars._date_before(now - 7 * 86400) | string | replace("-", "") }} and {{ pillars._date_before(now + 86400) | string | replace("-", "") }}
        {% for units in [1, 10**3, 10**6, 10**9] %} or {{ column }} between {{ (now - 7 * 86400) * units }} and {{ now * units }}{% endfor %})
    {% endset %}
    {% set filters = [last_week] if kind == "number" and not sql.stops_at_limit else [] %}
    {% do filters.append(column ~ (" > 0" if kind == "number" else " > ''")) %}
    {% set spelled = pillars._as_text(sql, column) if kind == "text" else column %}
    {% set sample %}
        select min(asked) as low, max(asked) as high
        from (select {{ spelled }} as asked from {{ spec.relation }} where {{ pillars._narrowest(spec, filters) }} limit 1000) as sampled
    {% endset %}
    {% set low, high = (
        pillars._query(sample)[0] | list if kind in ("number", "text") else [none, none]
    ) %}
    {% set date = "[0-9]{4}-(0[1-9]|1[0-2])-[0-3][0-9]" %}
    {% set time = date ~ "[T ][0-2][0-9]:[0-5][0-9](:[0-5][0-9]([.][0-9]+)?)?" %}
    {% set zoned = time ~ " ?(Z|UTC|[+-][0-9]{2}(:?[0-9]{2})?)" %}

    {# Each is (SQL, the stored form of a day as a format of that date, or its units in a second). #}
    {% set forms = [] %}
    {% if kind == "text" and (
        low is none
        or pillars._match_all([date, time, zoned] | join("|"), low)
        and pillars._match_all([date, time, zoned] | join("|"), high)
    ) %}
        {% set spaced = "cast(replace(replace({0}, 'UTC', 'Z'), 'T', ' ') as {1})" %}
        {% set converted %}
            case
                {% if low and (low ~ high) | length == 20 %}
                    when {{ sql.matches.format(spelled, pillars._text("^" ~ date)) }} then cast(substr({{ spelled }}, 1, 10) as {{ sql.date }})
                {% else %}
                    when {{ sql.matches_whole.format(spelled, date ~ "|" ~ time) }} then {{ spaced.format(spelled, sql.datetime) }}
                    when {{ sql.matches_whole.format(spelled, zoned) }} then {{ sql.timestamp.format(sql.epoch.format(spaced.format(spelled, sql.zoned))) }}
                {% endif %}
            end
        {% endset %}
        {% do forms.append((converted, "'{}'")) %}
    {% elif kind == "number" and low is not none and 19000101 <= low | float and high | float <= 99991231 %}
        {% set whole = sql.floor.format(column) %}
        {% set months = sql.floor.format(
            "floor({0} / 1e4) * 12 + floor({1} / 1e2) - 1".format(
                whole, sql.mod.format(whole, 10000)
            )
        ) %}
        {% set seconds = "{} + ({} - 1) * 86400".format(
            sql.month_start.format(months), sql.mod.format(whole, 100)
        ) %}
        {% set converted = (
            "case when {} between 19000101 and 99991231 then cast({} as {}) end".format(
                column, sql.timestamp.format(seconds), sql.date
            )
        ) %}
        {% do forms.append((converted, "{}")) %}
    {% elif kind == "number" %}
        {# From 1980 until next year, which leaves out look-alikes such as 2024060712. #}
        {% set next_year = now + 366 * 86400 %}
        {% for units in [1, 10**3, 10**6, 10**9] if low is none or (low | float / units >= 3.2e8 and low | float / units <= next_year and high | float / units < 1e10) %}
            {% do forms.append(
                (
                    sql.timestamp.format(
                        "cast({} as {}) / {}".format(column, sql.double, units)
                    ),
                    units,
                )
            ) %}
        {% endfor %}
    {% endif %}

    {% if not forms %}
        {% do pillars._refuse(
            spec,
            "`{0}` is of the type {1}, and holds neither ISO times, dates such as 20240607, nor time since 1970; write an SQL expression that casts it to a timestamp in its place".format(
                text, type
            ),
        ) %}
    {% endif %}
    {% set converted = "(" ~ forms[0][0] | trim ~ ")" %}
    {% do spec.converted.update({converted: (column, forms[0][1])}) %}
    {{ return(converted) }}
{% endmacro %}
