{# A view that is left alone while it is up to date, and otherwise replaced where it stands. dbt's
   own `view` drops the old one, and on Postgres with it every view on top, which a dashboard would
   then miss until the build has reached them. #}
{% materialization pillars_view, default %}
    {% set existing = load_cached_relation(this) %}
    {% set fingerprint = pillars._fingerprint() %}
    {# Every model has two hooks of the package's. The first model also makes the history tables. #}
    {% if fingerprint and fingerprint == pillars._view_comments().get(this.identifier) and (
        pre_hooks + post_hooks
    ) | length == 2 and not flags.FULL_REFRESH and model.name != "pillars_history" %}
        {% do store_raw_result("main", message="UP TO DATE", code="SKIP", rows_affected=0) %}
    {% else %}
        {% if existing and not existing.is_view %} {% do adapter.drop_relation(existing) %}
        {% endif %}
        {{ run_hooks(pre_hooks, inside_transaction=false) }}
        {{ run_hooks(pre_hooks, inside_transaction=true) }}
        {% do pillars._replace_view("main", fingerprint) %}
        {{ run_hooks(post_hooks, inside_transaction=true) }}
        {% do adapter.commit() %}
        {{ run_hooks(post_hooks, inside_transaction=false) }}
    {% endif %}
    {{ return({"relations": [this.incorporate(type="view")]}) }}
{% endmaterialization %}

{% macro _before_view() %}
    {% if not execute %} {{ return("") }} {% endif %}
    {% if model.name == "pillars_history" %} {% do pillars._create_history_tables() %} {% endif %}
    {# A project-wide `+contract` reaches these models too. Their types differ between databases, so
       each declares the columns that it has here. #}
    {% if config.get("contract").enforced %}
        {% set described = model.columns.copy() %}
        {% do model.columns.clear() %}
        {% set in_sql = {"LONGINTEGER": "bigint", "DATETIME": "timestamp", "STRING": "text"} %}
        {% for column in adapter.get_column_schema_from_query(
            get_empty_subquery_sql(compiled_code)
        ) %}
            {% set own = {
                "name": column.name,
                "data_type": in_sql.get(column.dtype, column.dtype),
            } %}
            {% do model.columns.update(
                {
                    column.name: dict(
                        described.get(column.name, {"description": "", "constraints": []}),
                        **own
                    )
                }
            ) %}
        {% endfor %}
    {% endif %}
    {{ return("") }}
{% endmacro %}

{% macro _replace_view(statement_name, fingerprint=none) %}
    {% set view = this.incorporate(type="view") %}
    {% set sql = pillars._dialect() %}
    {% set template = sql.replace_view %}
    {% set comment = fingerprint or "Built by Pillars" %}
    {% call statement(statement_name) %}
        {{
            (
                template.format(view.render(), compiled_code)
                if template
                else get_create_view_as_sql(view, compiled_code)
            )
        }}
    {% endcall %}
    {% if sql.view_comments %}
        {% do run_query("comment on view " ~ view.render() ~ " is '" ~ comment ~ "'") %}
        {% do pillars._view_comments().update({this.identifier: comment}) %}
    {% endif %}
    {% do apply_grants(view, config.get("grants"), should_revoke=true) %}
    {% if not sql.documents_new_views %} {% do persist_docs(view, model) %} {% endif %}
{% endmacro %}

{# A comment that changes when the view or anything that it reads does, since a database may fix the
   columns of `select *` when it makes a view. None if that cannot be known. #}
{% macro _fingerprint() %}
    {% set inputs = [] %}
    {% for id in model.depends_on.nodes %}
        {% set comment = pillars._view_comments().get(graph.nodes[id].alias) or "" %}
        {% if not comment.startswith("Built by Pillars, ") %} {{ return(none) }} {% endif %}
        {% do inputs.append(comment) %}
    {% endfor %}
    {% set content = [
        compiled_code,
        inputs | sort,
        model.config.meta,
        config.get("grants"),
        config.get("view_security"),
    ] %}
    {{
        return(
            none
            if config.get("persist_docs")
            else "Built by Pillars, " ~ local_md5(content | string)
        )
    }}
{% endmacro %}

{# The comments on this schema's views, by name. They are read once, and kept with dbt's graph. #}
{% macro _view_comments() %}
    {% set query = pillars._dialect().view_comments %}
    {% if not query %} {{ return({}) }} {% endif %}
    {% set key = ["pillars", invocation_id, this.database, this.schema] | join(" ") %}
    {% if key not in graph %}
        {% set comments = {} %}
        {% for row in run_query(
            query.format(pillars._text(this.database), pillars._text(this.schema))
        ) %}
            {% do comments.update({row[0]: row[1]}) %}
        {% endfor %}
        {% do graph.setdefault(key, comments) %}
    {% endif %}
    {{ return(graph[key]) }}
{% endmacro %}

{# A project-wide `+materialized` overrides the package's own. A table would freeze status, so what
   dbt has built is exchanged for the view, before the transaction ends. #}
{% macro _restore_view() %}
    {% set materialized = config.get("materialized") if execute else none %}
    {% if materialized in (none, "pillars_view") %} {{ return("") }} {% endif %}
    {% set view = this.incorporate(type="view") %}
    {% set built = this.incorporate(
        type=materialized if materialized in ("view", "materialized_view") else "table"
    ) %}

    {# dbt has set the old view aside, to drop it with all that reads it. It goes back. #}
    {% set old = load_cached_relation(make_backup_relation(view, "view")) %}
    {% if old or not built.is_view %}
        {% do adapter.drop_relation(built) %}
        {% if old %} {% do adapter.rename_relation(old, view) %} {% endif %}
        {% do pillars._replace_view("restore_view") %}
        {# dbt's next step would comment on the table that is no longer there. #}
        {% do config.get("persist_docs").clear() if config.get("persist_docs") %}
    {% endif %}
    {{ return("") }}
{% endmacro %}
