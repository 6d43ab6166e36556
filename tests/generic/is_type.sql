{% test is_type(model) %}
    {{ config(fail_calc=pillars._count_of_failing_values()) }}
    {% set spec = {} %}
    {{ pillars._run_check(spec, pillars.is_type(model, _spec=spec, **kwargs)) if execute }}
{% endtest %}
