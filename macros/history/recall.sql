{#
    How a check finds its own past in history: by what it measures, and by none of its thresholds.
    In a user's model nothing is recorded, so nothing is found.
#}
{% macro _baseline_key(check, arguments) %}
    {% set parts = [
        check,
        pillars._tested_node().get("unique_id"),
        (model or {}).get("config", {}).get("where"),
    ] %}
    {% for name in ["column_name", "partition_by", "row_count_column"] %}
        {% set value = arguments.get(name) or [] %}
        {% do parts.append([value] if value is string else value) %}
    {% endfor %}
    {{ return(local_md5(tojson(parts))) }}
{% endmacro %}

{# The FROM and WHERE by which every check reads the `results` or `findings` of its earlier runs.
   None while there is no history to read. #}
{% macro _recall(table, key) %}
    {% if flags.INTROSPECT is false or not pillars._tested_node() %} {{ return(none) }} {% endif %}
    {% set stored = pillars._history_relation("pillars_stored_" ~ table) %}
    {% set loads = stored and pillars._history_relation("pillars_stored_loads") %}
    {% set rows = "from {} where asset_id = {} and baseline_key = '{}' and load_id in (select load_id from ({}) as counted)" %}
    {{
        return(
            rows.format(
                stored,
                pillars._text(pillars._tested_node().unique_id),
                key,
                pillars._counted_loads(loads),
            )
            if loads
            else none
        )
    }}
{% endmacro %}

{# The newest baseline under this key that is `holding` a text, as `stored`, with its run's
   `run_seconds` and `check_id`. #}
{% macro _last_baseline(spec, key, holding="") %}
    {% set recalled = pillars._recall("results", key) %}
    {% set query %}
        select baseline, {{ spec.sql.epoch.format("run_at") }} as run_seconds, check_id {{ recalled }} and baseline like {{ pillars._text("%" ~ holding ~ "%") }}
        order by run_at desc
        limit 1
    {% endset %}
    {% for row in (pillars._query(query) if recalled else []) %}
        {{
            return(
                {
                    "stored": fromjson(row[0], {}),
                    "run_seconds": row[1] | float,
                    "check_id": row[2],
                }
            )
        }}
    {% endfor %}
    {{ return({"stored": {}}) }}
{% endmacro %}

{# Whether a check may measure in several queries, and leave what it measured for the next run. #}
{% macro _can_recall(spec) %}
    {% set is_whole = not (flags.EMPTY or invocation_args_dict.get("sample")) %}
    {% set is_test = spec.is_run and pillars._tested_node() %}
    {{
        return(
            is_whole and is_test and spec.sql.split_entries and pillars._can_query(spec.relation)
        )
    }}
{% endmacro %}

{# Stops a check that compares runs and cannot read them, since it would be `learning` for ever. #}
{% macro _need_history(spec, without) %}
    {% if pillars._can_query("") and pillars._history_is_apart() %}
        {% set reason = " it compares runs, which needs history inside the warehouse" %}
        {% do pillars._refuse(spec, "without " ~ without ~ reason) %}
    {% endif %}
{% endmacro %}
