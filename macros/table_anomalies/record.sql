{#
    The record that an earlier run left to compare with, or an empty dict:

    clock, first_period   when it was made, and the table's first period then
    rows                  the count of each settled period
    witnesses             the profiles of three of those
    columns, key_id       the name and kind of each column in the profiles, and the key of their digests
    recent_moves          for each of the last runs, how far each sum had moved in a period
    maturing              the columns that change as a period ages
    growth, shrinks       with no timestamp, the last rise in rows, and the largest share ever lost
    was_accepted          whether a record before it gave way to an acceptance, which may be undone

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
    {% set state = (
        pillars._symptoms_in_state(last_run.check_id)
        if standing or past.get("was_accepted")
        else {}
    ) %}
    {# Where an acceptance was undone, the record from before it stands again. #}
    {% for symptom in state.get("standing", []) if symptom.startswith("changed_past") and symptom != (standing or {}).get("symptom") %}
        {% set earlier = pillars._last_baseline(spec, spec.key, '"' ~ symptom ~ '"').stored %}
        {% do stored.update({"standing": earlier.standing}) if loop.first and earlier.get("standing") %}
    {% endfor %}
    {% set standing = stored.get("standing") %}
    {% if standing and standing.symptom in state.get("accepted", []) %}
        {# The accepted symptom no longer counts, so a further change needs another. #}
        {% set changes = standing.changes | int + 1 %}
        {% do past.update(
            {
                "changes": changes,
                "symptom": "changed_past:" ~ changes,
                "was_accepted": true,
            }
        ) %}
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

{# Those of a check's present findings that are `accepted` or expected, and those still `standing`. #}
{% macro _symptoms_in_state(check_id) %}
    {% set states = pillars._history_relation("pillars_stored_check_states") %}
    {% set newest %}
        select * from {{ states }}
        where check_id = {{ pillars._text(check_id) }}
        order by state_id desc
        limit 1
    {% endset %}
    {% set answer, symptoms = pillars._query(newest) if states else none, {} %}
    {% for row in (answer if states else []) %}
        {% for name, value in zip(answer.column_names | map("lower") | list, row) if name.endswith("_symptoms") %}
            {% do symptoms.update({name.split("_")[0]: (value or "").split("\n")}) %}
        {% endfor %}
    {% endfor %}
    {{ return(symptoms) }}
{% endmacro %}

{% macro _next_baseline(spec, record, compared, baseline={}) %}
    {% set next = dict(
        baseline,
        measured=dict(
            record,
            clock=spec.clock,
            columns=spec.get("recorded_columns"),
            key_id=spec.get("key_id"),
            was_accepted=(compared.get("record") or {}).get("was_accepted"),
        ),
    ) %}
    {% do next.update({"standing": dict(compared.record, latest=none)}) if compared.change %}
    {{ return(tojson(next)) }}
{% endmacro %}
