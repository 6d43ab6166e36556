{#
    The symptoms, or metrics, that a check would report if a period had them. A pass shows that a
    period is free of these, and says nothing of others.
#}
{% macro _sees(check, arguments) %}
    {% set columns = [] %}
    {% for name in ["column_name", "sum", "to_sum"] if arguments.get(name) %}
        {% do columns.extend([arguments[name]] if arguments[name] is string else arguments[name]) %}
    {% endfor %}
    {% set metrics = arguments.get("metrics") or (
        [] if arguments.get("expressions") else "null_pct empty_pct avg"
    ) %}
    {% set metrics = (metrics if metrics is string else metrics | join(" ")) | lower %}
    {% set seen, kinds = {
        "table_anomalies": [["*"], ""],
        "volume_anomalies": [["row_count"], ""],
        "reconciles": [["too_few_rows", "too_many_rows"], "sum avg"],
        "distribution_shift": [[], "distribution nulls"],
        "metric_anomalies": [
            [],
            metrics
            | replace(",", " ")
            | replace("null_pct", "nulls")
            | replace("empty_pct", "empty"),
        ],
    }.get(check, [[], ""]) %}
    {% for kind in kinds.split() %}
        {% for column in columns %}
            {% do seen.append(kind ~ ":" ~ (column | string).strip('"`') | lower) %}
        {% endfor %}
    {% endfor %}
    {% set counted = arguments.get("count") or [] %}
    {% for column in ([counted] if counted is string else counted) %}
        {% do seen.append("nulls:" ~ (column | string).strip('"`') | lower) %}
    {% endfor %}
    {{ return(seen | unique | list) }}
{% endmacro %}
