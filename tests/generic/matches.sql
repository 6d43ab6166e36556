{% test matches(model) %}
    {{ config(fail_calc=pillars._count_of_failing_values()) }}
    {% set spec = {} %}
    {{ pillars._run_check(spec, pillars.matches(model, _spec=spec, **kwargs)) if execute }}
{% endtest %}
