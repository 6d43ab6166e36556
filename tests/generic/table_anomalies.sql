{% test table_anomalies(model) %}
    {{ config(severity="warn", warn_if="!= 0", error_if="!= 0") }}
    {% if execute %}
        {% set check = pillars._table_check(model, kwargs, true) %}
        {% set facts = ["priority", "subject", "size"] %}
        {{
            pillars._run_check(
                "table_anomalies", model, kwargs, check.query, facts, measured=check.measured
            )
        }}
    {% endif %}
{% endtest %}
