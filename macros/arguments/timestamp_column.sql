{# A check's timestamp column as the user wrote it, or none: its argument, else the column that it
   stands under, else the asset's `config.meta.pillars.timestamp_column`. An argument that is null
   does without the asset's. #}
{% macro _timestamp_column(relation, arguments, stands_under_time=true) %}
    {% set named = arguments.get("timestamp_column") or (
        arguments.get("column_name") if stands_under_time else none
    ) %}
    {% if named or "timestamp_column" in arguments %} {{ return(named) }} {% endif %}

    {% set node = pillars._node_of(relation) %}
    {% for meta in [node.get("config", {}).get("meta"), node.get("meta"), node.get("source_meta")] if meta and meta.get("pillars") is mapping and "timestamp_column" in meta.pillars %}
        {{ return(meta.pillars.timestamp_column) }}
    {% endfor %}
    {{ return(none) }}
{% endmacro %}

{# The node that a relation stands for, or an empty dict. A generic test may be handed a subquery;
   anything else is told by the relation's name. #}
{% macro _node_of(relation) %}
    {% if (model or {}).get("test_metadata") %} {{ return(pillars._tested_node()) }} {% endif %}
    {% for node_id in (model or {}).get("depends_on", {}).get("nodes", []) %}
        {% set node = graph.nodes.get(node_id) or graph.sources.get(node_id) or {} %}
        {% if node.get("relation_name") == relation | string %} {{ return(node) }} {% endif %}
    {% endfor %}
    {{ return({}) }}
{% endmacro %}

{# The model, seed, snapshot or source that the running test stands under; empty outside a test. #}
{% macro _tested_node() %}
    {% if (model or {}).get("resource_type") != "test" %} {{ return({}) }} {% endif %}
    {# dbt leaves `attached_node` empty for sources, and a test may read a second one. #}
    {% set call = (model.get("test_metadata") or {}).get("kwargs", {}).get("model", "") %}
    {% for node_id in model.depends_on.nodes if node_id in graph.sources %}
        {% set node = graph.sources[node_id] %}
        {% if "('" ~ node.source_name ~ "', '" ~ node.name ~ "')" in call %}
            {{ return(node) }}
        {% endif %}
    {% endfor %}
    {% set node_id = model.get("attached_node") or model.depends_on.nodes | first %}
    {{ return(graph.nodes.get(node_id) or graph.sources.get(node_id) or {}) }}
{% endmacro %}
