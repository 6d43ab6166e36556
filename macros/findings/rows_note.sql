{#
    A comment that says how the check reads its table, from which `pillars` writes the query for the
    failing rows. A check that judges single rows sets `spec.bad_row`, a condition in which `value`
    and `value_text` stand for its column.
#}
{% macro _rows_note(spec) %}
    {% set sql, time = spec.sql, spec.get("timestamp_column") %}
    {% set note = {
        "relation": spec.relation | string,
        "column": spec.get("column_name"),
        "bad_row": spec.get("bad_row"),
        "partition_by": spec.partition_by,
        "string": sql.string,
        "escapes": sql.escapes,
        "columns": {},
    } %}
    {% if spec.get("labels_partitions") and pillars._digest_key(spec).sql %}
        {% set hidden = dict(spec, hides_partitions=true) %}
        {% do note.update({"group_digest": pillars._partition_key(hidden)}) %}
    {% endif %}
    {% for column in spec.get("watched", []) %}
        {% do note.columns.update({column.column_name: [column.sql, column.column_kind]}) %}
    {% endfor %}
    {% if time %}
        {% do note.update(
            {
                "time": time,
                "time_type": spec.get("types", {}).get(time),
                "zoned_type": sql.zoned,
                "instant": pillars._instant(spec, time) | trim,
                "period": spec.get("period"),
                "timezone": spec.timezone,
                "stored_timezone": spec.stored_timezone,
            }
        ) %}
    {% endif %}
    {{ return("\n-- pillars-rows: " ~ pillars._inert_json([tojson(note)]) ~ "\n") }}
{% endmacro %}
