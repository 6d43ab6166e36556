{% test metric_anomalies(model) %}
    {{ config(severity="warn", warn_if="!= 0", error_if="!= 0") }}
    {% set spec = {} %}
    {{ pillars._run_check(spec, pillars.metric_anomalies(model, _spec=spec, **kwargs)) if execute }}
{% endtest %}
