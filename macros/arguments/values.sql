{# One argument as people type it, parsed, or an error that says what is accepted. #}
{% macro _parse_value(spec, name, kind, value) %}
    {% set text = value | string | trim %}
    {% set items = (
        value
        if value is sequence and value is not string and value is not mapping
        else [value]
    ) %}
    {% set wanted = {
        "column": "a column's name or an SQL expression",
        "time_column": "a column's name or an SQL expression",
        "number_column": "a column's name or an SQL expression",
        "columns": "a column's name or a list of them",
        "text": "text",
        "number": "a number",
        "size": "a number that is not negative",
        "count": "a whole number that is not negative",
        "percent": "a percentage from 0 to 100",
        "boolean": "true or false",
        "duration": "a duration with its unit, such as `90 minutes`, `25h` or `1.5 days`",
        "period": "hour, day, week, month, or minutes that divide an hour, such as `15 minutes`",
        "zone": "UTC or an IANA time zone, such as Australia/Sydney",
        "weekdays": "weekdays, such as [mon, tue] or mon-fri",
        "dates": "dates and ranges, such as 2024-03-04 or 2024-03-04..2024-03-06",
        "moment": "a UTC time, such as 2024-03-09 05:30",
        "time_of_day": 'a time of day in quotes, such as "07:30" (YAML reads a bare 7:30 as a number)',
    } %}

    {% if kind is not string %}
        {# A list of words, of which the value is one. #}
        {% set word = text | lower | replace(" ", "_") | replace("-", "_") %}
        {% set parsed = word if word in kind else none %}
    {% elif kind == "any" %} {% set parsed = value %}
    {% elif kind == "list" %} {% set parsed = items %}
    {% elif kind == "text" %} {% set parsed = value if value is string and text else none %}
    {% elif kind == "boolean" %}
        {% set parsed = {"true": true, "yes": true, "false": false, "no": false}.get(
            text | lower
        ) %}
    {% elif kind in ("number", "size", "count", "percent") %}
        {% set parsed = pillars._parse_number(text.rstrip("% ") if kind == "percent" else text) %}
        {% if parsed is not none and (
            (kind != "number" and parsed < 0)
            or (kind == "percent" and parsed > 100)
            or (kind == "count" and parsed != parsed | int)
        ) %}
            {% set parsed = none %}
        {% endif %}
    {% elif kind == "column" %}
        {% set parsed = (
            pillars._readable_column(spec, text) if value is string and text else none
        ) %}
    {% elif kind == "time_column" %}
        {% set parsed = pillars._time_column(spec, text) if value is string and text else none %}
    {% elif kind == "number_column" %}
        {% set parsed = pillars._number_column(spec, text) if value is string and text else none %}
    {% elif kind == "columns" %}
        {% set parsed = [] %}
        {% for item in items %}
            {% do parsed.append(pillars._parse_value(spec, name, "column", item)) %}
        {% endfor %}
    {% elif kind == "duration" %} {% set parsed = pillars._parse_duration(value) %}
    {% elif kind == "period" %} {% set parsed = pillars._parse_period(value) %}
    {% elif kind == "zone" %} {% set parsed = pillars._parse_zone(spec, text) %}
    {% elif kind == "weekdays" %} {% set parsed = pillars._parse_weekdays(items) %}
    {% elif kind == "dates" %} {% set parsed = pillars._parse_dates(items) %}
    {% elif kind == "moment" %} {% set parsed = pillars._parse_moment(text) %}
    {% elif kind == "time_of_day" %} {% set parsed = pillars._parse_time_of_day(text) %}
    {% endif %}

    {% if parsed is none %}
        {% set accepted = wanted[kind] if kind is string else "one of " ~ kind | join(", ") %}
        {% do pillars._refuse(
            spec, "`" ~ name ~ "` must be " ~ accepted ~ ", not `" ~ text[:200] ~ "`"
        ) %}
    {% endif %}
    {{ return(parsed) }}
{% endmacro %}

{# Thousands may be grouped, as in 44,000. Anything else with a comma is ambiguous. #}
{% macro _parse_number(text) %}
    {% if not pillars._match_all(
        "[+-]?(([0-9]+|[1-9][0-9]{0,2}([,_][0-9]{3})+)(\\.[0-9]*)?|\\.[0-9]+)([eE][+-]?[0-9]{1,2})?",
        text,
    ) %}
        {{ return(none) }}
    {% endif %}
    {% set digits = text | replace(",", "") | replace("_", "") %}
    {% set number = digits | int if digits.lstrip("+-").isdigit() else digits | float %}
    {{ return(number | int if number == number | int else number) }}
{% endmacro %}

{# A match of all of a text. In dbt v2, `re.fullmatch` and `re.match` heed only the first alternative. #}
{% macro _match_all(pattern, text) %}
    {% set opening = "(?i)" if pattern.startswith("(?i)") else "" %}
    {{ return(modules.re.match(opening ~ "(?:" ~ pattern[opening | length :] ~ ")$", text)) }}
{% endmacro %}
