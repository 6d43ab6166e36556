{#
    Compares a record with the `periods` and `profiles` of this run. Returns:

    change            the leading fault, if there is one: its `symptom`, `subject`, `size`, `scope` and `words`
    has_moved         whether the past differs enough, fault or not, to put recalled profiles out of date
    record, learned   the record as it was compared, and what the next one keeps of how the past moves
#}
{% macro _compare_past(spec, past, periods, profiles, failing=[]) %}
    {# A change that was found without witnesses cannot be seen to be mended. #}
    {% if past.get("is_standing") and "witnesses" not in past %}
        {% set words = (
            "a change from before Pillars was upgraded, which stands until you accept it"
        ) %}
        {% set change = {
            "symptom": past.symptom,
            "subject": "",
            "size": "null",
            "scope": "it holds",
            "words": words,
        } %}
        {{ return({"change": change, "record": past, "learned": {}}) }}
    {% endif %}
    {% if "rows" not in past %} {{ return({"change": none, "learned": {}}) }} {% endif %}
    {% set elapsed = spec.clock // spec.period.seconds - past.clock // spec.period.seconds %}

    {# To mend a period that failed is no change. The limits of a record that stands do not widen with time. #}
    {% set record = dict(past, rows={}, elapsed=past.get("elapsed", elapsed)) %}
    {% do record.setdefault("recent_moves", []) %}
    {% for period, rows in past.rows.items() if past.get("is_standing") or period not in failing %}
        {% do record.rows.update({period: rows}) if period != "0" or not spec.timestamp_column %}
    {% endfor %}
    {# A table that keeps only so many days loses its oldest as time passes, the first in part. #}
    {% set first = periods | map("int") | min or 0 %}
    {% set is_expiring = (
        spec.timestamp_column and first <= past.get("first_period", 0) + elapsed + 2
    ) %}
    {% set kept = (
        record.rows
        | map("int")
        | select("gt", first if is_expiring else -1)
        | map("string")
        | list
    ) %}

    {# Most witnesses must agree, so that one refund is no changed past. #}
    {% set witnesses = kept | select("in", profiles) | select("in", past.witnesses) | list %}
    {% set seen, moves, agreed = {}, {}, [] %}
    {% for period in witnesses if past.witnesses[period].text != profiles[period].text or past.columns != spec.recorded_columns %}
        {% for departure in pillars._departures(spec, record, period, profiles[period], moves) %}
            {% do seen.update({departure.subject: seen.get(departure.subject, []) + [departure]}) %}
        {% endfor %}
    {% endfor %}
    {% for alike in seen.values() if 2 * alike | length > witnesses | length %}
        {% set middle = (alike | sort(attribute="size"))[(alike | length - 1) // 2] %}
        {% do agreed.append(dict(middle, periods=alike | length)) %}
    {% endfor %}
    {% set counting = agreed | selectattr("kind", "eq", "days") | map(attribute="name") | list %}
    {% set agreed = (
        agreed
        | rejectattr("name", "in", counting)
        | list + pillars._changed_rows(spec, record, kept, periods, moves)
    ) %}
    {# A rerun shows nothing of how the past moves from day to day. #}
    {% set is_later = elapsed or spec.clock // 86400 > past.clock // 86400 %}
    {% set learned = {"recent_moves": record.recent_moves[-14:] + ([moves] if is_later else [])} %}

    {% set faults = agreed | selectattr("order") | sort(attribute="subject") %}
    {% set change = faults | sort(attribute="order") | first or none %}
    {% if change %}
        {% set unit = {86400: "day", 3600: "hour"}.get(spec.period.seconds, "period") %}
        {% set hold = " now holds" if change.periods == 1 else "s now hold" %}
        {% do change.update(
            {"symptom": past.symptom, "scope": change.periods ~ " settled " ~ unit ~ hold}
        ) %}
    {% endif %}
    {# While a change stands, the profiles are already those of the changed past. #}
    {% set moved = [] if past.get("is_standing") else agreed %}
    {% for period, profile in (past.get("latest") or {}).items() if profile.text != profiles.get(period, profile).text %}
        {% do moved.append(period) %}
    {% endfor %}
    {{ return({"change": change, "has_moved": moved, "record": record, "learned": learned}) }}
{% endmacro %}

{# How far a level moves in a period. It must have done so twice, so that one backfill is no habit. #}
{% macro _usual_move(record, key) %}
    {% set moves = [0, 0] %}
    {% for run in record.recent_moves %} {% do moves.append(run.get(key, 0)) %} {% endfor %}
    {{ return((moves | sort)[-2]) }}
{% endmacro %}

{# The change in the count of rows, as a list of one or none. Adds how far it moved to `moves`. #}
{% macro _changed_rows(spec, record, kept, periods, moves) %}
    {% set then, now, newer = [], [], [] %}
    {% for period in kept %}
        {% do then.append(record.rows[period]) %}
        {% do now.append(periods.get(period, {}).get("rows", 0)) %}
    {% endfor %}
    {% set before, after = then | sum, now | sum %}
    {% if not kept %} {{ return([]) }} {% endif %}
    {% if spec.timestamp_column %}
        {% set steps = [record.elapsed, 1] | max %}
        {% set usual = 3 * pillars._usual_move(record, "rows") * steps %}
        {% set limit = before * [0.02 * spec.width, usual] | max + 3 %}
        {# Rows that are stamped with their last update leave old periods, and swell the new ones. #}
        {% for period in periods.values() if period.age < record.elapsed and period.period | int > kept | map("int") | max %}
            {% do newer.append(period.rows) %}
        {% endfor %}
        {% set surplus = 2 * (newer | sum - newer | length * after / kept | length) %}
        {% set moved_on = 0 if record.recent_moves[1:] else [surplus, newer | sum] | min %}
        {% set fall, growth = [limit, moved_on] | max, limit %}
        {% set move = [(after - before) | abs, fall if after < before else growth] | min %}
        {% do moves.update({"rows": move / before / steps}) %}
    {% else %}
        {# A whole table grows and shrinks between runs, and a young one's growth is large beside its size. #}
        {# One row is much of a short list, so only a list whose length varies may lose it. #}
        {% set shrinks = record.get("shrinks") %}
        {% set share = 0.1 if shrinks is none else [[3 * shrinks, 0.02] | max, 0.1] | min %}
        {% set fall = before * share * spec.width + (0 if shrinks == 0 else 1) %}
        {% set growth = (
            before * (1 if pillars._is_snapshot(spec) else 0.25) * spec.width
            + 3
            + 2 * record.get("growth", 0)
        ) %}
    {% endif %}
    {% if after >= before - fall and after <= before + growth %} {{ return([]) }} {% endif %}
    {% set size = (after - before) | abs / [before, 1] | max %}
    {% set words = (
        "{} times as many rows as when last checked".format(
            pillars._figure(size + 1, false)
        )
        if size > 1
        else "{}% {} rows than when last checked".format(
            pillars._figure(100 * size), "fewer" if after < before else "more"
        )
    ) %}
    {{
        return(
            [
                {
                    "order": 1,
                    "subject": "row_count:" ~ ("down" if after < before else "up"),
                    "size": size,
                    "words": words,
                    "periods": record.rows | length,
                }
            ]
        )
    }}
{% endmacro %}
