{# Rules that the views and the command share. Python runs these macros too, so they hold plain Jinja
   and nothing of dbt's. #}
{# The markers whose rows exist: the first for each invocation and kind of file. One that is dated after
   it was stored would hide every later run. #}
{% macro _counted_loads(loads) %}
    {% set plus = pillars._dialect().plus %}
    select *
    from
        (
            select
                *,
                row_number() over (
                    partition by invocation_id, kind order by loaded_at, load_id
                ) as arrival
            from {{ loads }}
        ) as markers
    where
        arrival = 1 and not coalesce(finished_at > {{ plus.format("loaded_at", 1, "hour") }}, false)
{% endmacro %}

{# The states whose ended incidents count. A file that comes late makes the command go back to an
   earlier state, and work out again all that came after it. #}
{% macro _counted_states(states) %}
    select *
    from
        (
            select
                *,
                min(parent_number) over (
                    order by state_number desc, state_id desc
                    rows between unbounded preceding and 1 preceding
                ) as went_back_to
            from {{ states }}
        ) as markers
    where coalesce(went_back_to >= state_number, true)
{% endmacro %}

{% macro _unfit_catalog() %}
    {{
        return(
            "This Trino catalog cannot hold Pillars' history or views: set `+database` of the package's models to an Iceberg catalog that has views, or set their `+enabled` to false and keep history in a file with --history-file."
        )
    }}
{% endmacro %}

{# The words of `pillars gate --fail-on`. pillars_asset_status says which apply to an asset. #}
{% macro _gate_states() %}
    {% set default = [
        "blocked",
        "stale",
        "overdue",
        "skipped",
        "errored",
        "expired",
        "wrong",
        "interrupted",
    ] %}
    {% set others = ["warning", "unknown", "degraded", "delayed", "suspended", "uncertified"] %}
    {{ return({"default": default, "all": default + others}) }}
{% endmacro %}
