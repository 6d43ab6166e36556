{#
    The columns to watch, as a list of dicts:

    column_id, column_name, sql
    column_kind   text, integer, fraction, time, or opaque for types whose values cannot be compared
    is_key        its numbers name things, and have no size
    is_shown      a finding may name its values
    is_hidden     it may not, and their digests take the secret key
    is_private    it or its table is marked so
    values_age, nulls_age   from which age of a period its values and its nulls no longer change
#}
{% macro _watched_columns(spec) %}
    {% set re, sql = modules.re, spec.sql %}
    {% set can_query = pillars._can_query(spec.relation) %}
    {# An ephemeral model has no table to ask, so its YAML stands in. #}
    {% set declared = pillars._tested_node().get("columns", {}) %}
    {% set names = pillars._column_names(spec) if can_query else declared | list %}
    {% set known = pillars._bare_names(spec, names + (spec.columns or [])) %}
    {% for argument in ["exclude_columns", "show_values"] if can_query %}
        {% for name in spec[argument] if name is not true and pillars._bare_names(spec, [name])[0] not in known %}
            {% do pillars._refuse(
                spec,
                "`{}` names `{}`, which is not one of its columns".format(
                    argument, (name | string)[:200]
                ),
            ) %}
        {% endfor %}
    {% endfor %}

    {% set chosen, excluded = {}, pillars._bare_names(spec, spec.exclude_columns) %}
    {% for name in (spec.columns or names) if not excluded or pillars._bare_names(spec, [name])[0] not in excluded %}
        {% set column = (
            pillars._parse_value(spec, "columns", "column", name)
            if spec.columns or not can_query
            else pillars._quoted(name)
        ) %}
        {% if column != spec.converted.get(spec.timestamp_column, [spec.timestamp_column])[0] %}
            {% do chosen.update({name: column}) %}
        {% endif %}
    {% endfor %}
    {% if chosen | length > 500 %}
        {% do pillars._refuse(
            spec,
            "it has {} columns, and the limit is 500; choose some with `columns`".format(
                chosen | length
            ),
        ) %}
    {% endif %}

    {% set types = pillars._types_of(spec, chosen.values() | list) if can_query else none %}
    {% set kinds = {
        "opaque": ".*\\]$|json|array|map|object|struct|row|union|variant|blob|byte[as]|(var)?binary|xml|geo|vector",
        "integer": "u?(tiny|small|big|huge)?int(eger|64)?$|bignum|varint|(numeric|decimal|number)\\(\\d+, ?0\\)",
        "fraction": "(big)?numeric|decimal|decfloat|number|real|float|double|money$",
        "time": "date(time)?$|timestamp",
        "text": "",
    } %}
    {% set columns = [] %}
    {% for name, column in chosen.items() %}
        {% set type = (
            types[loop.index0] if can_query else declared.get(name, {}).get("data_type")
        ) %}
        {% set matching = [] %}
        {% for kind, pattern in kinds.items() if re.match("(" ~ pattern ~ ")", type | string | lower) %}
            {% do matching.append(kind) %}
        {% endfor %}
        {% set words, private_by = pillars._snake_case(name), pillars._private_by(spec, name) %}
        {% set has_values = matching[0] not in ("time", "opaque") %}
        {% set is_shown = has_values and pillars._shows_values(spec, name) %}
        {% do columns.append(
            {
                "column_id": loop.index,
                "column_name": (
                    name | lower if sql.folds_to_upper and name is upper else name
                ),
                "column_kind": matching[0],
                "is_key": private_by == "column"
                or re.search(
                    "(^|_)(id|key|uuid|guid|no|number|hash|sk|ssn|phone|zip|postcode|pin|card|code|diagnosis)$|^(year|quarter|month|week|weekday|day|hour)(_of_.*)?$",
                    words,
                )
                is not none,
                "is_shown": is_shown,
                "is_private": private_by is not none,
                "values_age": 0,
                "nulls_age": 0,
                "sql": sql.as_text.money.format(column) if type == "money" else column,
                "is_hidden": has_values and not is_shown,
            }
        ) %}
    {% endfor %}
    {{ return(columns) }}
{% endmacro %}

{% macro _bare_names(spec, names) %}
    {{ return(names | map("string") | map("trim", spec.sql.quote ~ " ") | map("lower") | list) }}
{% endmacro %}

{# Whether the table keeps every version of a row, and so repeats its key. #}
{% macro _is_snapshot(spec) %}
    {% set names = spec.get("column_names", []) | map("lower") | list %}
    {{
        return(
            pillars._tested_node().get("resource_type") == "snapshot" or "dbt_valid_to" in names
        )
    }}
{% endmacro %}

{# A SELECT of a list of dicts. It is one JSON literal, since Trino is slow to plan a long union. #}
{% macro _listed_rows(spec, rows, types) %}
    {% set named = {} %}
    {% for name, type in types.items() %} {% do named.update({name: spec.sql[type]}) %} {% endfor %}
    select *
    from {{ pillars._json_rows(spec.sql, tojson(rows), named) }}
{% endmacro %}
