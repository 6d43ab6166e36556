{# `_node` stands in for the tested node in the self-test. #}
{% macro schema_changes(relation, _node=none) %}
    {% if not execute or flags.INTROSPECT is false %} {{ return("select 1") }} {% endif %}
    {% set spec = pillars._spec("schema_changes", relation, kwargs, own={"allow": ["list", []]}) %}
    {% set allowed = [] %}
    {% for change in spec.allow %}
        {% do allowed.append(
            pillars._parse_value(spec, "allow", ["added", "dropped", "retyped"], change)
        ) %}
    {% endfor %}
    {% if "__dbt__cte__" in relation | string %}
        {% do pillars._refuse(
            spec, "an ephemeral model has no columns in the database to compare"
        ) %}
    {% endif %}

    {% set node = _node or pillars._tested_node() %}
    {% set actual = pillars._actual_columns(spec, node) %}
    {% set declared = {} %}
    {% for name, column in node.get("columns", {}).items() %}
        {% set bare = name.strip(spec.sql.quote) | lower %}
        {# A struct's field may be described beside the struct, and is no column. #}
        {% if bare in actual or bare.split(".")[0] not in actual %}
            {% do declared.update({bare: column.get("data_type")}) %}
        {% endif %}
    {% endfor %}
    {% set is_declared = declared.values() | select | list | length > 0 %}
    {% do pillars._need_history(spec, "a declared `data_type`") if not is_declared %}
    {% set baseline_key = pillars._baseline_key("schema_changes", kwargs) %}
    {% set known = declared if is_declared else pillars._last_baseline(spec, baseline_key).stored %}

    {% set changes = [] %}
    {% for name, type in known.items() %}
        {% if name not in actual %}
            {% do changes.append([name, "dropped", "lost the column " ~ name]) %}
        {% elif type and type != actual[name] and not pillars._is_same_type(type, actual[name], spec.sql if is_declared) %}
            {% set words = "has " ~ name ~ " as " ~ actual[name] ~ "; expected " ~ type %}
            {% do changes.append([name, "retyped", words]) %}
        {% endif %}
    {% endfor %}
    {% for name, type in actual.items() if known and name not in known %}
        {% do changes.append([name, "added", "has a new column " ~ name ~ " (" ~ type ~ ")"]) %}
    {% endfor %}

    {% set findings = [] %}
    {% set accepts_all = (
        not is_declared
        and var("pillars_accept_schema_changes", false) | string | lower == "true"
    ) %}
    {% for name, change, words in changes %}
        {% do findings.append(
            [name, change, "pass" if accepts_all or change in allowed else "fail", words]
        ) %}
    {% else %}
        {% set words = (
            "has its expected columns"
            if known
            else "has no declared data_type and no earlier run in history to compare with"
        ) %}
        {% do findings.append([none, "columns", "pass" if known else "learning", words]) %}
    {% endfor %}
    {# A failing run hands on the old columns, so that a retry does not heal it. #}
    {% set baseline = (
        known if "fail" in findings | map(attribute=2) and not is_declared else actual
    ) %}

    {% set rows = [] %}
    {% for name, change, status, words in findings %}
        {% do rows.append(
            [
                (
                    "cast(null as " ~ spec.sql.string ~ ")"
                    if name is none
                    else pillars._text(name)
                ),
                pillars._text(change),
                pillars._text(status),
                pillars._text(spec.table ~ " " ~ words),
            ]
        ) %}
    {% endfor %}
    {% do spec.update(
        {
            "partition_by": ["column"],
            "baseline_key": baseline_key,
            "baseline": tojson(baseline),
        }
    ) %}
    with
        judged as (
            select
                name as partition_key,
                metric,
                null as period_start,
                null as observed,
                null as expected,
                null as lower_bound,
                null as upper_bound,
                status,
                detail,
                true as in_window
            from {{ pillars._inline_rows("changes", ["name", "metric", "status", "detail"], rows) }}
        )

        {% set facts = {
            "symptom": "metric || ':' || partition_key",
            "is_wrong": "metric <> 'added'",
        } %}
        {{ pillars._findings(spec, "judged", "", facts) }}
{% endmacro %}

{# Names and types in lower case, from the catalog. #}
{% macro _actual_columns(spec, node) %}
    {# `where` turns the relation into a subquery. #}
    {% set relation = spec.relation %}
    {% if relation is string and node.get("resource_type") == "source" %}
        {% set relation = builtins.source(node.source_name, node.name) %}
    {% elif relation is string and "name" in node %}
        {% set relation = builtins.ref(node.package_name, node.name, v=node.get("version")) %}
    {% endif %}
    {% set columns = {} %}
    {% set is_file = (
        relation.external
        or "external_location" in [node.meta, node.source_meta, node.config] | string
    ) %}
    {% if spec.sql.list_columns and relation is not string %}
        {% for row in run_query(spec.sql.list_columns.format(pillars._text(relation.render()))) %}
            {% do columns.update({row[0] | lower: row[1] | lower}) %}
        {% endfor %}
        {% elif (relation is string or is_file) and pillars._can_query(relation) %}
        {# A subquery, or a dbt-duckdb source that is a file, is in no catalog. #}
        {% for name in pillars._column_names(dict(spec, relation=relation | string)) %}
            {% do columns.update(
                {name | lower: pillars._type_of(spec, pillars._quoted(name))[0]}
            ) %}
        {% endfor %}
    {% endif %}
    {% for column in ([] if columns else adapter.get_columns_in_relation(relation)) %}
        {# dbt would make up a length for text that has none. #}
        {% set type = column.dtype if column.is_string() else column.data_type %}
        {% do columns.update({column.name | lower: type | lower}) %}
    {% endfor %}
    {% if not columns and pillars._can_query(relation) %}
        {% do pillars._refuse(
            spec, "the table does not exist, or this role cannot see its columns"
        ) %}
    {% endif %}
    {{ return(columns) }}
{% endmacro %}
