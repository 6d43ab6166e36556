{% test metric_anomalies(model) %}
    {{ config(severity="warn", warn_if="!= 0", error_if="!= 0") }}
    {% if execute %}
        {{
            pillars._run_check(
                "metric_anomalies",
                model,
                kwargs,
                pillars.metric_anomalies(model, **kwargs),
            )
        }}
    {% endif %}
{% endtest %}
