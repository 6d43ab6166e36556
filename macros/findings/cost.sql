{# `run_query` for a check. dbt reports the cost of a test's last query alone, which reads no table,
   so the bytes of the others are added up here. #}
{% macro _query(sql) %}
    {# An operation has no cost to report, and under dbt v2 nowhere to keep one. #}
    {% if not model %} {{ return(run_query(sql)) }} {% endif %}
    {% call statement("pillars_query", fetch_result=true, auto_begin=false) %}
        {{ sql }}
    {% endcall %}
    {% set result = load_result("pillars_query") %}
    {% for name in ["bytes_processed", "bytes_billed", "data_scanned_in_bytes"] if result.response[name] is number %}
        {% set cost = pillars._take_cost() %}
        {% do cost.update({name: cost.get(name, 0) + result.response[name]}) %}
        {% do store_raw_result("pillars_cost", message="", code=tojson(cost)) %}
    {% endfor %}
    {{ return(result.table) }}
{% endmacro %}

{# The total so far. A stored result is all that lasts between a node's macros, and can be loaded once. #}
{% macro _take_cost() %}
    {% if not model %} {{ return({}) }} {% endif %}
    {% set stored = load_result("pillars_cost") %}
    {% do store_raw_result("pillars_cost", message="", code="{}") if stored %}
    {{ return(fromjson(stored.response.code) if stored else {}) }}
{% endmacro %}
