{% test not_empty(model) %}
    {{ config(fail_calc=pillars._count_of_failing_values()) }}
    {% set spec = {} %}
    {{ pillars._run_check(spec, pillars.not_empty(model, _spec=spec, **kwargs)) if execute }}
{% endtest %}
