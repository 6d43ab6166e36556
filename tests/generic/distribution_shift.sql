{% test distribution_shift(model) %}
    {{ config(severity="warn", warn_if="!= 0", error_if="!= 0") }}
    {% if execute %}
        {{
            pillars._run_check(
                "distribution_shift",
                model,
                kwargs,
                pillars.distribution_shift(model, **kwargs),
                ["is_new_normal"],
            )
        }}
    {% endif %}
{% endtest %}
