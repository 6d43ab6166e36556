{#
    The symptoms, or metrics, that a check would report if a period had them. A pass shows that a
    period is free of these, and says nothing of others. `*` is any symptom, and `-` none.
#}
{% macro _sees(check, arguments) %}
    {% set named = {} %}
    {% for name in "column_name sum to_sum columns count exclude_columns".split() %}
        {% set given = arguments.get(name) or [] %}
        {% set names = ([given] if given is string else given) | map("string") %}
        {% do named.update({name: names | map("trim", '"`') | map("lower") | list}) %}
    {% endfor %}
    {% set columns = named.column_name + named["sum"] + named.to_sum + named["columns"] %}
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
    }.get(check, [[], ""]) %}
    {% for kind in kinds.split() %}
        {% for column in columns %} {% do seen.append(kind ~ ":" ~ column) %} {% endfor %}
    {% endfor %}
    {% for name, kind in [["count", "nulls"], ["exclude_columns", "-"]] %}
        {% for column in named[name] %} {% do seen.append(kind ~ ":" ~ column) %} {% endfor %}
    {% endfor %}
    {{ return(seen | unique | list) }}
{% endmacro %}
