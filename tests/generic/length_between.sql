{% test length_between(model) %}
    {{ config(fail_calc=pillars._count_of_failing_values()) }}
    {% set spec = {} %}
    {{ pillars._run_check(spec, pillars.length_between(model, _spec=spec, **kwargs)) if execute }}
{% endtest %}
