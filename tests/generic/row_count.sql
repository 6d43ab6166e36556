{% test row_count(model) %}
    {# A project's tolerance of a few bad rows must not let an empty table, one finding, pass. #}
    {{ config(warn_if="!= 0", error_if="!= 0") }}
    {% set spec = {} %}
    {{ pillars._run_check(spec, pillars.row_count(model, _spec=spec, **kwargs)) if execute }}
{% endtest %}
