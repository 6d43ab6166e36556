{% test reconciles(model) %}
    {{ config(severity="warn", warn_if="!= 0", error_if="!= 0") }}
    {% if execute %}
        {# If either table is ephemeral, only dbt can run the query. #}
        {{
            pillars._run_check(
                "reconciles",
                model if pillars._can_query(kwargs.get("to")) else kwargs.get("to"),
                kwargs,
                pillars.reconciles(model, **kwargs),
                ["subject", "size", "ratio", "usual_ratio"],
            )
        }}
    {% endif %}
{% endtest %}
