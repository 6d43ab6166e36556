{# The levels in which a witness differs from its profile `now`. Those that are faults have an `order`
   in which they lead. Adds how far each sum moved to `moves`. #}
{% macro _departures(spec, record, period, now, moves) %}
    {% set width, by_run = spec.width, not spec.timestamp_column %}
    {% set steps, rows = [record.elapsed, 1] | max, record.witnesses[period].rows %}
    {% set old = pillars._levels(record.witnesses[period], record.columns) %}
    {% set new = pillars._levels(now, spec.recorded_columns) %}
    {% set age = 0 if by_run else spec.clock / spec.period.seconds - period | int %}
    {% set moved_rows = (now.rows - rows) | abs %}
    {% set chance = (200 if by_run else 100 * [moved_rows, 2] | min) / rows %}
    {% set days = spec.clock // 86400 - record.clock // 86400 %}
    {# Until a few runs have shown that the past stands still, it may be one that moves. #}
    {% set untried = (
        0 if record.recent_moves[1:] else 0.2 if by_run else [0.04 * steps, 0.15] | min
    ) %}
    {% set maturing = (
        spec.watched
        | selectattr("values_age", "gt", age // 1 - steps - 1)
        | selectattr("values_age")
        | map(attribute="column_name")
        | list
    ) %}
    {% set least_limit = [0.1 if by_run else 0.01, untried] | max %}
    {# Rows that come or go need not be average ones. #}
    {% set slack = (0 if record.get("is_standing") else 2 * moved_rows / rows) + (
        2 / rows if by_run else 0
    ) %}
    {% set rekeyed = (
        []
        if record.get("key_id") == spec.key_id
        else spec.watched | selectattr("is_hidden") | map(attribute="column_name") | list
    ) %}
    {% set departures = [] %}
    {% for key in (old | list + new | list) | unique if old.get(key) != new.get(key) %}
        {% set kind = key.split(":")[0] %}
        {% set name, digest = (
            (key[12:-7], key[-6:])
            if kind == "segment_pct"
            else (key[kind | length + 1 :], none)
        ) %}
        {% set is_comparable = (
            ("has_segments:" ~ name) in old and ("null_pct:" ~ name) in new
            if digest
            else key in old and key in new
        ) %}
        {% set before, after = old.get(key, 0), new.get(key, 0) %}
        {% set move, size = after - before, (after - before) | abs / 100 %}
        {% set order, words = none, "" %}
        {% if not is_comparable or digest and name in rekeyed or name in maturing and kind in (
            "typical",
            "segment_pct",
        ) %}
        {# Such as the days since an order: each row has gained the days that have passed, and holds its age. #}
        {% elif kind == "sum" and (move / rows - days) | abs < 0.05 * days and (
            by_run or (after / rows - age * spec.period.seconds / 86400) | abs < 2
        ) %}
            {% set kind, order = "days", 0 %}
        {# Rows that agree in only some columns may be a column's fault, unless there are more of them. #}
        {% elif kind == "duplicate_pct" and after > 1.25 * before + 2 * width + chance and (
            not spec.columns or now.rows > rows
        ) %}
            {% set order, words = 2, "duplicates" %}
        {% elif kind == "null_pct" and (
            move if name in maturing else move | abs
        ) > 10 * width + chance %}
            {% set order, words = 3 if move > 0 else 0, name ~ " null" %}
        {% elif kind == "typical" and move | abs > 0.3 * width + chance / 10 %}
            {% set order, size = 4, (2.718281828 ** [move, 700] | min - 1) | abs %}
        {% elif kind == "sum" %}
            {% set move = after * rows / now.rows - before %}
            {% set scale = old["absolute_sum:" ~ name] or new["absolute_sum:" ~ name] %}
            {% set size, usual = move | abs / scale, pillars._usual_move(record, key) %}
            {% set limit = (
                width
                * [
                    least_limit,
                    3 * usual * steps,
                    0.15 * steps if name in maturing else 0,
                ]
                | max + slack
            ) %}
            {% do moves.update(
                {key: [moves.get(key, 0), [size, limit] | min / steps] | max | round(5)}
            ) %}
            {% set order = 9 if size > limit else none %}
        {% elif kind == "commonest_pct" and by_run and move > 20 * width + chance %}
            {% set order, words = 5, "one value of " ~ name %}
        {% elif kind == "repeated_pct" and before < 1 and move > 2 * width + chance and (
            name | lower == "dbt_scd_id" or not pillars._is_snapshot(spec)
        ) %}
            {% set order, words = 6, "a repeated " ~ name %}
        {% elif kind == "segment_pct" %}
            {% set is_judged = (
                by_run
                and spec.watched
                | selectattr("column_name", "eq", name)
                | selectattr("column_kind", "eq", "text")
                | list
            ) %}
            {% set label = pillars._label_of(spec, name, digest) %}
            {% set words = name ~ " = " ~ label if label else "one value of " ~ name %}
            {% set unseen = chance + new.get("unlisted_pct:" ~ name, 0) %}
            {% if is_judged and not after and before >= 2 * width + 4 * unseen %}
                {% set order = 7 %}
            {% elif is_judged and not before and after > 8 * width + 2 * chance %}
                {% set order = 8 %}
            {% elif move | abs > 5 + chance %} {% set order = 0 %}
            {% endif %}
        {% endif %}
        {% if order is not none %}
            {% if kind == "sum" %}
                {% set words = "{} {} that is {}% {} than when last checked".format(
                    "an average" if moved_rows else "a total",
                    name,
                    pillars._figure(100 * size),
                    "lower" if move < 0 else "higher",
                ) %}
            {% elif kind == "typical" %}
                {% set words = "a typical {} of {}, against {} when last checked".format(
                    name,
                    pillars._figure(2.718281828**after, false),
                    pillars._figure(2.718281828**before, false),
                ) %}
            {% else %}
                {% set words = "{} in {}% of rows, against {}% when last checked".format(
                    words, pillars._figure(after), pillars._figure(before)
                ) %}
            {% endif %}
            {% set subject = (
                [kind, name | lower, digest, "down" if move < 0 else "up"]
                | select
                | join(":")
            ) %}
            {% do departures.append(
                {
                    "order": order,
                    "kind": kind,
                    "name": name,
                    "subject": subject,
                    "size": size,
                    "words": words,
                }
            ) %}
        {% endif %}
    {% endfor %}
    {{ return(departures) }}
{% endmacro %}

{# A value's name, if it may be shown: from this run's rows, or else from the record. #}
{% macro _label_of(spec, name, digest) %}
    {% for column in spec.watched if column.column_name == name and column.is_shown %}
        {{
            return(
                spec.labels.get(column.column_id ~ " " ~ digest, {}).get("label")
                or spec.get("known_labels", {}).get(name ~ " " ~ digest)
            )
        }}
    {% endfor %}
    {{ return(none) }}
{% endmacro %}

{# A number for a sentence. A percentage is whole, unless that would hide how near 0 or 100 it is. #}
{% macro _figure(number, is_percent=true) %}
    {% set digits = (
        (1 if number < 1 or number > 99 and number < 100 else 0)
        if is_percent
        else (0 if number >= 100 else 2 if number >= 1 else 6)
    ) %}
    {% set rounded = number | round(digits) %}
    {{ return(pillars._grouped(rounded | int if rounded == rounded | int else rounded)) }}
{% endmacro %}
