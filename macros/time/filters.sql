{# Compares the timestamp column with a date, without a cast on the column, so that indexes and
   partition pruning apply. #}
{% macro _time_filter(spec, operator, day) %}
    {% set column, form = spec.converted.get(
        spec.timestamp_column, (spec.timestamp_column, spec.sql.day)
    ) %}
    {% set bound = (
        form.format(day | string | replace("-", "" if form == "{}" else "-"))
        if form is string
        else (day - modules.datetime.date(1970, 1, 1)).days * 86400 * form
    ) %}
    {{ return("{} {} {}".format(column, operator, bound)) }}
{% endmacro %}

{# Keeps every row, as `true` would, but is accepted by a table that requires a partition filter. #}
{% macro _any_time(spec) %}
    {% set column = spec.converted.get(spec.timestamp_column, [spec.timestamp_column])[0] %}
    {% set day = modules.datetime.date(1901, 2, 3) %}
    {% set sides = [pillars._time_filter(spec, ">", day), pillars._time_filter(spec, "<", day)] %}
    {{ return("({} or {} is null)".format(sides | join(" or "), column)) }}
{% endmacro %}

{# The first of these filters that so many rows pass, or else the last, which is not tried. #}
{% macro _narrowest(spec, filters, rows=1) %}
    {% for filter in filters[:-1] if pillars._can_query(spec.relation) and not spec.get("is_live") %}
        {% set probe %}
            select count(*) as found from (select 1 as one from {{ spec.relation }} where {{ filter }} limit {{ rows }}) as few
        {% endset %}
        {% if pillars._query(probe)[0][0] | int == rows %} {{ return(filter) }} {% endif %}
    {% endfor %}
    {{ return(filters[-1]) }}
{% endmacro %}

{# Rows from a day before so many seconds ago. #}
{% macro _since(spec, seconds) %}
    {{ return(pillars._time_filter(spec, ">=", pillars._date_before(spec.clock - seconds))) }}
{% endmacro %}

{# Keeps the days from one time to another, given as text, and a day on each side where the text's
   zone may not be the filter's. #}
{% macro _days_around(spec, first, last) %}
    {% set type = pillars._type_of(spec, spec.timestamp_column)[0] %}
    {% set slack = (
        86400
        if spec.timestamp_column in spec.converted
        or modules.re.search(spec.sql.zoned_types, type)
        else 0
    ) %}
    {% set start = pillars._date_before(pillars._parse_moment(first[:10]) + 86400 - slack) %}
    {% set end = pillars._date_before(pillars._parse_moment(last[:10]) + 2 * 86400 + slack) %}
    {{
        return(
            pillars._time_filter(spec, ">=", start)
            ~ " and "
            ~ pillars._time_filter(spec, "<", end)
        )
    }}
{% endmacro %}
