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
        {
            "last_clock": stored.measured.clock,
            "edition": stored.get("edition", ""),
            "maturing": stored.measured.get("maturing", {}),
        }
    ) %}
    {{ return(pillars._from_entries(past) if "entries" in past else past) }}
{% endmacro %}

{# Release 0.2 recorded `entries`: the settled periods' counts, and their mean `levels`. #}
{% macro _from_entries(past) %}
    {% set rows, levels = {}, {} %}
    {% for entry in past.entries %}
        {% set name, _, value = entry.subject.partition(" = ") %}
        {% if entry.kind in ("period", "row_count") %}
            {% do rows.update({entry.subject or "0": entry.level | int}) %}
        {% elif entry.kind == "segment_pct" %}
            {% do levels.update(
                {
                    "has_segments:" ~ name: 1,
                    "segment_pct:" ~ name ~ ":" ~ local_md5(value)[:6]: entry.level,
                }
            ) %}
        {% else %} {% do levels.update({entry.kind ~ ":" ~ entry.subject: entry.level}) %}
        {% endif %}
    {% endfor %}
    {% set converted = {"rows": rows, "levels": levels} %}
    {% for name, value in past.items() if name != "entries" %}
        {% do converted.update({name: value}) %}
    {% endfor %}
    {{ return(converted) }}
{% endmacro %}

{# What `_pair` gives, for such a record. #}
{% macro _pair_of_means(spec, record, periods, profiles) %}
    {% set found, after, rows = {}, {}, record.rows.values() | sum %}
    {% for period in periods %}
        {% for key, level in pillars._levels(profiles[period], spec.recorded_columns).items() %}
            {% do found.update({key: found.get(key, []) + [level]}) %}
        {% endfor %}
    {% endfor %}
    {% for key, levels in found.items() %}
        {% do after.update({key: levels | sum / levels | length}) %}
    {% endfor %}
    {{ return({"before": record.levels, "after": after, "rows": rows, "rows_now": rows + 2}) }}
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
            record, clock=spec.clock, columns=spec.recorded_columns, key_id=spec.key_id
        ),
    ) %}
    {% do next.update({"standing": dict(compared.record, latest=none)}) if compared.change %}
    {{ return(tojson(next)) }}
{% endmacro %}
