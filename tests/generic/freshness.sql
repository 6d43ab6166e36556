{% test freshness(model) %}
    {# Rows that are only past `warn_after` give dbt's WARN. #}
    {{ config(warn_if="!= 0", error_if="!= 0 and min(status) = 'fail'") }}
    {% set spec = {} %}
    {{ pillars._run_check(spec, pillars.freshness(model, _spec=spec, **kwargs)) if execute }}
{% endtest %}
