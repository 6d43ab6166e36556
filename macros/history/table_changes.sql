{# The statements that give one history table the columns of `history`, the format in _history.yml.
   `existing` lists the columns that it has, if any. `pillars ingest` runs this macro too. #}
{% macro _history_table_changes(history, name, relation, existing, file_format=none) %}
    {% set sql = pillars._dialect() %}
    {% set table = history.tables[name] %}
    {% set missing, statements = [], [] %}
    {% for column, kind in table.columns.items() if column not in existing %}
        {% do missing.append(column ~ " " ~ sql[history.types[kind]]) %}
    {% endfor %}
    {% if existing %}
        {% for column in missing %}
            {% do statements.append(sql.add_column.format(relation, column)) %}
        {% endfor %}
        {{ return(statements) }}
    {% endif %}

    {% set definitions = missing | join(", ") %}
    {% set is_chosen = sql.table_format and file_format in ("delta", "iceberg") %}
    {% set format = "using " ~ file_format if is_chosen else sql.table_format %}
    {# What rows are looked up by. Load ids grow with time, so old months are skipped for them too. #}
    {% set keys = (
        ["state_id", "asset_id", "baseline_key", "check_id", "load_id"]
        | select("in", table.columns)
        | list
    ) %}
    {% set layout = [
        format,
        sql.partition_by.format("run_at") if "run_at" in table.columns else "",
        sql.cluster_by.format(keys[:4] | join(", ")) if keys else "",
    ] %}
    {% do statements.append(
        "create table if not exists {} ({}) {}".format(
            relation, definitions, layout | select | join(" ")
        )
    ) %}
    {% for columns in table.get("indexes", []) if sql.create_index %}
        {% set index = ([name] + columns) | join("_") %}
        {% do statements.append(sql.create_index.format(index, relation, columns | join(", "))) %}
    {% endfor %}
    {{ return(statements) }}
{% endmacro %}
