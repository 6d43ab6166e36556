{# A history table or monitoring view, for tests and hooks, which must not depend on the package's
   models. None when those are disabled, when it has not been created yet, or when what the
   warehouse holds is no longer kept up. #}
{% macro _history_relation(name) %}
    {% set anchor = graph.nodes.get("model.pillars.pillars_history") if execute else none %}
    {% if not anchor or pillars._history_is_apart() %} {{ return(none) }} {% endif %}
    {% set node = graph.nodes.get("model.pillars." ~ name, {}) %}
    {% set home = node or anchor %}
    {{ return(adapter.get_relation(home.database, home.schema, node.get("alias", name))) }}
{% endmacro %}

{# Whether history is out of dbt's reach, as on any adapter whose dialect is the project's own. Only
   for use while executing. #}
{% macro _history_is_apart() %}
    {% set place = env_var("PILLARS_HISTORY_FILE", "") ~ env_var("PILLARS_HISTORY_TARGET", "") %}
    {{ return(place != "" or pillars[target.type ~ "__pillars_dialect"] is undefined) }}
{% endmacro %}
