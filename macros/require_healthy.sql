{# A pre-hook that stops a model while an input is in one of these states. It returns no SQL. #}
{% macro require_healthy(relation, fail_on=none) %}
    {% if not execute or flags.EMPTY or flags.WHICH in ("compile", "generate", "show") %}
        {{ return("") }}
    {% endif %}
    {% set known = pillars._gate_states() %}
    {% set states = [fail_on] if fail_on is string else fail_on %}
    {% if fail_on is none %}
        {% set states = ["blocked", "stale", "errored", "expired"] %}
    {% endif %}
    {% if relation is string or not relation.identifier %}
        {% do exceptions.raise_compiler_error("require_healthy takes one ref() or source().") %}
    {% elif states is not sequence or not states or states | reject("in", known.all) | list %}
        {% do exceptions.raise_compiler_error(
            "require_healthy: fail_on takes one or a list of " ~ known.all
            | join(", ") ~ "."
        ) %}
    {% endif %}

    {% if pillars._history_is_apart() %}
        {% do exceptions.raise_compiler_error(
            "require_healthy needs history inside the warehouse, and it is kept apart: run `pillars gate` before dbt instead."
        ) %}
    {% endif %}
    {% if "blocked" in states or "warning" in states %}
        {% do pillars._fail_as_it_has(relation) %}
    {% endif %}
    {% set view = pillars._history_relation("pillars_asset_status") %}
    {% set query %}
        select *
        from {{ view }}
        where
            lower(coalesce(relation_database, '')) = lower({{ pillars._text(relation.database or "") }})
            and lower(relation_schema) = lower({{ pillars._text(relation.schema) }})
            and lower(relation_identifier) = lower({{ pillars._text(relation.identifier) }})
    {% endset %}
    {# Snowflake answers with names in capitals. #}
    {% set answer, assets = run_query(query) if view else none, [] %}
    {% for row in (answer.rows if view else []) %}
        {% do assets.append(dict(zip(answer.column_names | map("lower") | list, row))) %}
    {% endfor %}
    {% for asset in assets if not asset["is_muted"] %}
        {% for state in states if state in (asset["gate_states"] or "").split("\n") %}
            {% set pillar = pillars._standing_fault(asset, state) %}
            {% if pillar %}
                {% set why = asset[pillar ~ "_detail"] or asset["uncertified_reason"] or "" %}
                {# `pillars ingest` reads the marker at the end, and none of the sentence. #}
                {% set marker = tojson({"asset_id": asset["asset_id"], "pillar": pillar}) %}
                {% do exceptions.raise_compiler_error(
                    "require_healthy stopped the build: {} is {} ({}). {} [pillars-refused-input v1 {}]".format(
                        asset["asset_id"],
                        state,
                        pillar,
                        modules.re.sub("[\\x00-\\x1f\\x7f-\\x9f]", " ", why),
                        marker,
                    )
                ) %}
            {% endif %}
        {% endfor %}
    {% endfor %}

    {% if not assets | rejectattr("data_contract_status", "eq", "unknown") | list %}
        {% set said = "Pillars: {} has no recorded verdict, so {} is built unchecked." %}
        {% do log(said.format(relation.identifier, model.name), info=true) %}
    {% endif %}
    {{ return("") }}
{% endmacro %}

{#
    dbt skips nothing after a model with `on_error: continue`, and tells a macro nothing of how it went.
    So its query is run once more, for no rows: where that failed, this fails in the same way.
#}
{% macro _fail_as_it_has(relation) %}
    {% for id in model.depends_on.nodes if id in selected_resources and id in graph.nodes %}
        {% set node = graph.nodes[id] %}
        {% if node.config.get("on_error") == "continue" and (node.schema, node.alias) == (
            relation.schema,
            relation.identifier,
        ) %}
            {% set built = builtins.ref.manifest.nodes[id] if builtins.ref.manifest is defined %}
            {% if not built or node.language != "sql" or node.config.get(
                "incremental_strategy"
            ) == "microbatch" %}
                {% do exceptions.raise_compiler_error(
                    "require_healthy cannot tell whether "
                    ~ node.name
                    ~ " has just failed, since it has `on_error: continue`: build it in an earlier dbt command."
                ) %}
            {% elif not built.compiled %}
                {% do exceptions.raise_compiler_error(
                    "require_healthy stopped the build: " ~ id ~ " did not compile."
                ) %}
            {% endif %}
            {% set rows = (
                "limit 0"
                if node.config.materialized == "view"
                else pillars._view_dialect().past_the_end
            ) %}
            {% do run_query("select * from (" ~ built.compiled_code ~ "\n) as again " ~ rows) %}
        {% endif %}
    {% endfor %}
{% endmacro %}

{#
    The pillar that puts the asset in a state, or none if this run has just rebuilt or retested it.
    History ends before this run. Had the asset failed again, dbt would have skipped the model,
    and otherwise a repair would take two builds.
#}
{% macro _standing_fault(asset, state) %}
    {% set id = asset["asset_id"] %}
    {% set rebuilt = asset["resource_type"] != "source" and id in selected_resources %}
    {% set unsure = "freshness" if asset["is_freshness_unsure"] else "quality" %}
    {% set failing = ["quality", "pillar = 'quality' and status = 'fail' and severity = 'error'"] %}
    {% set late = ["freshness", "pillar = 'freshness' and status in ('fail', 'expired', 'warn')"] %}
    {% set by_checks = {
        "blocked": failing,
        "suspended": failing,
        "stale": late,
        "delayed": late,
        "expired": ["freshness", "status = 'expired'"],
        "errored": [unsure, "'error' in (status, last_outcome) and severity = 'error'"],
    } %}
    {% set is_failed = state == "blocked" and asset["pipeline_health"] == "failed" %}
    {% if state == asset["pipeline_health"] and state != "unknown" %}
        {{ return(none if rebuilt else "pipeline") }}
    {% elif is_failed and not rebuilt %} {{ return("pipeline") }}
    {# A failed build hides the verdict on quality, but the suspension shows whether one stands. #}
    {% elif is_failed and asset["quality_certification"] != "suspended" %} {{ return(none) }}
    {% elif state in by_checks %}
        {% set pillar, condition = by_checks[state] %}
        {{ return(none if pillars._is_retested(id, condition) else pillar) }}
    {% endif %}
    {{ return(asset["incident_type"] or unsure) }}
{% endmacro %}

{# Whether each check behind the fault has run earlier in this build, and could have stopped it. #}
{% macro _is_retested(asset_id, condition) %}
    {% set view = pillars._history_relation("pillars_checks") %}
    {% if flags.WHICH != "build" or not view %} {{ return(false) }} {% endif %}
    {% set query %}
        select check_name
        from {{ view }}
        where asset_id = {{ pillars._text(asset_id) }} and {{ condition }}
    {% endset %}
    {% set stoppers = [] %}
    {% for id in selected_resources if id.startswith("test.") %}
        {% set test = graph.nodes[id] %}
        {% if asset_id in test.depends_on.nodes and test.config.severity | lower == "error" %}
            {% do stoppers.append(test.name) %}
        {% endif %}
    {% endfor %}
    {% set checks = run_query(query).rows | map("first") | list %}
    {{ return(checks | length > 0 and not checks | reject("in", stoppers) | list) }}
{% endmacro %}
