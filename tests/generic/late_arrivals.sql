{% test late_arrivals(model) %}
    {{ config(severity="warn", warn_if="!= 0", error_if="!= 0") }}
    {% set spec = {} %}
    {{ pillars._run_check(spec, pillars.late_arrivals(model, _spec=spec, **kwargs)) if execute }}
{% endtest %}
