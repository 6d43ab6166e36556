{#
    The record that an earlier run left to compare with, or an empty dict:

    clock, first_period   when it was made, and the table's first period then
    rows                  the count of each settled period
    witnesses             the profiles of three of those
    columns, key_id       the name and kind of each column in the profiles, and the key of their digests
    recent_moves          for each of the last runs, how far each sum had moved in a period
    maturing              the columns that change as a period ages
    growth, shrinks       with no timestamp, the last rise in rows, and the largest share ever lost

    A run that finds a change hands the old record on as `standing`, beside what it `measured`, which
    an acceptance makes the record. `last_clock`, `edition` and `latest` are of the last run either way.
#}
{% macro _recorded_past(spec) %}
    {% set last_run = pillars._last_baseline(spec, spec.key) %}
    {% set stored = last_run.stored %}
    {% if "measured" not in stored %} {{ return({}) }} {% endif %}
    {# A replay of an earlier time compares nothing and records nothing. #}
    {% if spec.timestamp_column and stored.measured.clock > spec.clock %}
        {{ return({"is_replay": true}) }}
    {% endif %}

    {% set past = dict(
        stored.measured,
        recorded_at=last_run.run_seconds,
        changes=1,
        symptom="changed_past",
    ) %}
    {% set standing = stored.get("standing") %}
    {% if standing and standing.symptom in pillars._accepted_symptoms(last_run.check_id) %}
        {# The accepted symptom no longer counts, so a further change needs another. #}
        {% set changes = standing.changes | int + 1 %}
        {% do past.update({"changes": changes, "symptom": "changed_past:" ~ changes}) %}
    {% elif standing %}
        {% set past = dict(
            standing, is_standing=true, latest=stored.measured.get("witnesses", {})
        ) %}
    {% endif %}
    {% do past.update(
        {"last_clock": stored.measured.clock, "edition": stored.get("edition", "")}
    ) %}
    {% do past.update({"maturing": stored.measured.maturing}) if "maturing" in stored.measured %}
    {{ return(past) }}
{% endmacro %}

{# Those of a check's present findings that were accepted, or that state found to be expected. #}
{% macro _accepted_symptoms(check_id) %}
    {% set states = pillars._history_relation("pillars_stored_check_states") %}
    {% set columns = adapter.get_columns_in_relation(states) if states else [] %}
    {% if "accepted_symptoms" not in columns | map(attribute="name") | map("lower") | list %}
        {{ return([]) }}
    {% endif %}
    {% set newest %}
        select accepted_symptoms from {{ states }}
        where check_id = {{ pillars._text(check_id) }}
        order by state_id desc
        limit 1
    {% endset %}
    {% set rows = pillars._query(newest) %}
    {{ return((rows[0][0] or "").split("\n") if rows | length else []) }}
{% endmacro %}

{% macro _next_baseline(spec, record, compared, baseline={}) %}
    {% set next = dict(
        baseline,
        measured=dict(
            record,
            clock=spec.clock,
            columns=spec.get("recorded_columns"),
            key_id=spec.get("key_id"),
        ),
    ) %}
    {% do next.update({"standing": dict(compared.record, latest=none)}) if compared.change %}
    {{ return(tojson(next)) }}
{% endmacro %}
