{#
    A check's arguments, parsed, with what every check needs beside them:

    relation, table   what to select from, and its name for sentences
    sql               the dialect
    clock, now        the present in epoch seconds: as a number, and as SQL
    subject           SQL for the words that open a sentence about a partition_key

    A test hands in an empty dict as the argument `_spec`, and gets it back filled for `_run_check`.
    `shared` names the common arguments that the check takes: a list, "all", or those of "time". `own`
    maps each other argument to [kind, default]; the kinds are in `_parse_value`. Durations become seconds.
    `stands_under_time` is false for a check that stands under the column that it measures.
#}
{% macro _spec(check, relation, arguments, shared=[], own={}, stands_under_time=true) %}
    {% set common = {
        "timestamp_column": [
            "time_column",
            pillars._timestamp_column(relation, arguments, stands_under_time),
        ],
        "period": ["period", "day"],
        "window": ["duration", none],
        "due_after": ["duration", none],
        "timezone": ["zone", var("pillars_timezone", "UTC")],
        "stored_timezone": ["zone", "UTC"],
        "days": ["weekdays", none],
        "holidays": ["dates", var("pillars_holidays", [])],
        "ignore": ["dates", []],
        "partition_by": ["columns", []],
        "row_count_column": ["number_column", none],
    } %}
    {% set accepted = {} %}
    {% for name in (common if shared is string else shared) if shared != "time" or name not in ("partition_by", "row_count_column") %}
        {% do accepted.update({name: common[name]}) %}
    {% endfor %}
    {% do accepted.update({"show_values": ["list", []]}) if "partition_by" in accepted %}
    {% do accepted.update(own) %}
    {% do accepted.update(
        {"column_name": ["column", none], "as_of": ["moment", var("pillars_as_of", none)]}
    ) %}

    {% set spec = arguments.get("_spec", {}) %}
    {% do spec.update(
        {
            "check": check,
            "relation": relation,
            "table": pillars._table_name(relation),
            "sql": pillars._dialect(),
        }
    ) %}
    {% do spec.update({"arguments": dict(arguments, _spec=none), "is_run": "_spec" in arguments}) %}
    {% do spec.update({"partition_by": [], "converted": {}, "recalled": []}) %}
    {% for name in arguments if name not in accepted and name != "_spec" %}
        {% do pillars._refuse(
            spec,
            "there is no argument `{}`; it accepts {}".format(
                name, ", ".join(accepted | sort)
            ),
        ) %}
    {% endfor %}
    {% for name, (kind, default) in accepted.items() %}
        {% set is_given = arguments.get(name) is not none %}
        {% set value = arguments[name] if is_given else default %}
        {% if value is not none and (is_given or value not in ([], "UTC")) %}
            {% set is_var = not is_given and name in ("timezone", "holidays", "as_of") %}
            {% set written = "pillars_" ~ name if is_var else name %}
            {% set value = pillars._parse_value(spec, written, kind, value) %}
        {% endif %}
        {% do spec.update({name: value}) %}
    {% endfor %}

    {% for name in (
        pillars._parse_value(spec, "partition_by", "list", arguments.partition_by)
        if spec.partition_by
        else []
    ) %}
        {% do pillars._protect_groups(spec, name | string) %}
    {% endfor %}
    {% set clock = spec.as_of if spec.as_of is not none else pillars._present() %}
    {# A model may be a view, in which a written-out clock would stop for good. #}
    {% set is_live = spec.as_of is none and (model or {}).get("resource_type") != "test" %}
    {% set now = spec.sql.now if is_live else clock ~ "e0" %}
    {% set group = (
        " || ' [' || substr(partition_key, 1, 200) || ']'" if spec.partition_by else ""
    ) %}
    {% set subject = pillars._text(spec.table) ~ group %}
    {% do spec.update({"clock": clock, "is_live": is_live, "now": now, "subject": subject}) %}
    {{ return(spec) }}
{% endmacro %}

{% macro _refuse(spec, reason) %}
    {% do exceptions.raise_compiler_error(
        "pillars." ~ spec.check ~ " on " ~ spec.table ~ ": " ~ reason ~ "."
    ) %}
{% endmacro %}
