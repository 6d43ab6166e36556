{% test schema_changes(model) %}
    {{ config(warn_if="!= 0", error_if="!= 0") }}
    {% set spec = {} %}
    {{ pillars._run_check(spec, pillars.schema_changes(model, _spec=spec, **kwargs)) if execute }}
{% endtest %}
