{% test is_base64(model) %}
    {{ config(fail_calc=pillars._count_of_failing_values()) }}
    {% set spec = {} %}
    {{ pillars._run_check(spec, pillars.is_base64(model, _spec=spec, **kwargs)) if execute }}
{% endtest %}
