{% test in_range(model) %}
    {{ config(fail_calc=pillars._count_of_failing_values()) }}
    {% set spec = {} %}
    {{ pillars._run_check(spec, pillars.in_range(model, _spec=spec, **kwargs)) if execute }}
{% endtest %}
