{#
    The symptoms, or metrics, that a check would report if a period had them. A pass shows that a
    period is free of these, and says nothing of others. `*` is any symptom.
#}
{% macro _sees(spec) %}
    {% set arguments, named = spec.arguments, {} %}
    {% for name in "column_name sum to_sum count".split() %}
        {% set given = arguments.get(name) or [] %}
        {% set names = ([given] if given is string else given) | map("string") %}
        {% do named.update({name: names | map("trim", '"`') | map("lower") | list}) %}
    {% endfor %}
    {% set columns = named.column_name + named["sum"] + named.to_sum %}
    {% if arguments.get("columns") or arguments.get("exclude_columns") %}
        {% set columns = (
            spec.get("watched", [])
            | map(attribute="column_name")
            | map("trim", '"`')
            | map("lower")
            | list
        ) %}
    {% endif %}
    {% set metrics = arguments.get("metrics") or (
        [] if arguments.get("expressions") else "null_pct empty_pct avg"
    ) %}
    {% set metrics = (metrics if metrics is string else metrics | join(" ")) | lower %}
    {% set seen, kinds = {
        "table_anomalies": (
            [["too_few_rows", "too_many_rows"], "*"] if columns else [["*"], ""]
        ),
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
    }.get(spec.check, [[], ""]) %}
    {% for kind in kinds.split() %}
        {% for column in columns %} {% do seen.append(kind ~ ":" ~ column) %} {% endfor %}
    {% endfor %}
    {% for column in named["count"] %} {% do seen.append("nulls:" ~ column) %} {% endfor %}
    {{ return(seen | unique | list) }}
{% endmacro %}
