{# Adds the tables and columns that are missing. When none is, it takes no lock. #}
{% macro _create_history_tables() %}
    {% if not execute %} {{ return("") }} {% endif %}
    {% set sql = pillars._view_dialect() %}
    {% set existing = {} %}
    {% if sql.stored_columns %}
        {% set is_quoted = sql.quote in this.include(database=false, identifier=false).render() %}
        {% set schema = (
            this.schema | upper if sql.folds_to_upper and not is_quoted else this.schema
        ) %}
        {% set listing = sql.stored_columns.format(
            this.include(schema=false, identifier=false).render(),
            pillars._text(this.database),
            pillars._text(schema),
        ) %}
        {% for row in run_query(listing) %}
            {% do existing.setdefault(row[0] | lower, []).append(row[1] | lower) %}
        {% endfor %}
    {% endif %}
    {% if sql.is_unfit and not existing and run_query(
        sql.is_unfit.format(pillars._text(this.database))
    ) | length %}
        {% do exceptions.raise_compiler_error(pillars._unfit_catalog()) %}
    {% endif %}

    {% set history = model.config.meta.history %}
    {% for name in history.tables %}
        {% set table = this.replace_path(identifier=name) %}
        {% for column in ([] if sql.stored_columns else adapter.get_columns_in_relation(table)) %}
            {% do existing.setdefault(name, []).append(column.name | lower) %}
        {% endfor %}
        {% set statements = pillars._history_table_changes(
            history,
            name,
            table.render(),
            existing.get(name, []),
            config.get("file_format"),
        ) %}
        {% if name in existing %}
            {% for statement in statements %} {% do run_query(statement) %} {% endfor %}
        {% else %} {% do run_query(sql.unless_raced.format(statements | join("; "))) %}
        {% endif %}
    {% endfor %}
    {{ return("") }}
{% endmacro %}
