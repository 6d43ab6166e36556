{#
    Rows change after they land: they move through steps, and columns are filled in or corrected. A
    column that does so is maturing, and its young periods are compared with earlier ones as those
    were at the same age.

    This returns `nulls:COLUMN` and `values:COLUMN`, and `rows` if some may come late, each with [the
    age in periods from which it no longer changes, the period in which that evidence runs out].
    `profiles` are as they are now, and `recalled` as the last runs saw them.
#}
{% macro _maturing(spec, past, due, profiles, recalled) %}
    {% set now = spec.clock // spec.period.seconds %}
    {% set known = {} %}
    {% for name, evidence in past.get("maturing", {}).items() if evidence[1] >= now %}
        {% do known.update({name: evidence}) %}
    {% endfor %}

    {% set seen, changed = [], [] %}
    {% for period in due if period.age <= [28, spec.settling] | max %}
        {% set then = recalled.get(period.period) %}
        {% set profile = profiles.get(period.period) or then %}
        {% do seen.append(dict(profile, age=period.age)) if profile %}
        {% do changed.append([then, seen[-1]]) if then and then.text != profile.text %}
    {% endfor %}
    {% set is_first_run = "maturing" not in past %}
    {% if seen | length < 3 or not (
        pillars._has_update_time(spec, seen) if is_first_run else changed
    ) %}
        {{ return(known) }}
    {% endif %}

    {% set gaps = pillars._gaps_to_settled(spec, seen[0], seen[-1]) %}
    {% set elapsed = [now - past.get("last_clock", 0) // spec.period.seconds, 1] | max %}
    {% set found = (
        pillars._may_mature(spec, gaps, seen)
        if is_first_run
        else pillars._seen_to_mature(spec, gaps, changed, elapsed)
    ) %}
    {% set until = now + (3 if is_first_run else 2 * spec.settling) %}
    {% do known.update({"rows": [3, until]}) if is_first_run and seen[0].rows < 0.75 * seen[-1].rows %}
    {% for key, age in found %}
        {# Two more periods allow for a weekend, on which nobody moves a row on. #}
        {% set evidence = [age + 2, until] %}
        {% for family in ["values", "nulls"] if family == "values" or key.startswith("null_pct") %}
            {% set name = family ~ ":" ~ gaps[key].name %}
            {% do known.update({name: evidence}) if evidence[0] >= known.get(name, [0])[0] %}
        {% endfor %}
    {% endfor %}
    {{ return(known) }}
{% endmacro %}

{# A profile's shares and sizes on one scale, in which a point is 1% of the rows or of a number's size. #}
{% macro _points(spec, profile) %}
    {% set points, levels = {}, pillars._levels(profile, spec.recorded_columns) %}
    {% for key, level in levels.items() %}
        {% if key.startswith(("null_pct", "segment_pct")) %} {% do points.update({key: level}) %}
        {% elif key.startswith(("typical", "length")) %} {% do points.update({key: 100 * level}) %}
        {% elif key.startswith("absolute_sum") and level > 0 and profile.rows <= 30 %}
            {# A hundred times the logarithm, which Jinja lacks. #}
            {% do points.update({key: 1e8 * (level**1e-6 - 1)}) %}
        {% endif %}
    {% endfor %}
    {{ return(points) }}
{% endmacro %}

{# The levels in which the newest period differs from an old one by more than chance. #}
{% macro _gaps_to_settled(spec, newest, settled) %}
    {% set gaps, young, old = {}, pillars._points(spec, newest), pillars._points(spec, settled) %}
    {% for key in (young | list + old | list) | unique if key in young and key in old or key.startswith("segment") %}
        {% set kind, _, name = key.partition(":") %}
        {% set first, last = young.get(key, 0), old.get(key, 0) %}
        {% set variance = (first + last) * (200 - first - last) / 4 if "pct" in kind else 0 %}
        {% set chance = 3 * (variance | abs * (1 / newest.rows + 1 / settled.rows)) ** 0.5 %}
        {% if (last - first) | abs > [
            {"null_pct": 3, "segment_pct": 5}.get(kind, 10),
            chance,
        ] | max %}
            {% set name = name[:-7] if kind == "segment_pct" else name %}
            {% do gaps.update(
                {
                    key: {
                        "name": name,
                        "is_share": "pct" in kind,
                        "settled": last,
                        "gap": last - first,
                    }
                }
            ) %}
        {% endif %}
    {% endfor %}
    {{ return(gaps) }}
{% endmacro %}

{#
    [level, age] wherever a period has moved since the last run from how the newest looks toward how old
    ones do. A fault moves it away from them, and the repair of an older period starts from neither.
#}
{% macro _seen_to_mature(spec, gaps, changed, elapsed) %}
    {% set found = [] %}
    {% for then, now in (changed if gaps else []) %}
        {% set before, after = pillars._points(spec, then), pillars._points(spec, now) %}
        {% set chance = 1 + 150 * (now.rows - then.rows) | abs**0.5 / now.rows %}
        {% for key, level in gaps.items() if key in before and key in after or key.startswith("segment") %}
            {% set move = after.get(key, 0) - before.get(key, 0) %}
            {% if move | abs > chance and move / level.gap > 0 and (
                level.is_share or move / level.gap < 2
            ) %}
                {% do found.append([key, [now.age - elapsed, 0] | max + 1]) %}
            {% endif %}
        {% endfor %}
    {% endfor %}
    {{ return(found) }}
{% endmacro %}

{# Whether some time column lies much further after old rows than after new ones. #}
{% macro _has_update_time(spec, seen) %}
    {% set marked = seen | selectattr("marks") | list %}
    {% for column in spec.watched if column.column_kind == "time" and marked %}
        {% set young = marked[0].marks[column.column_id - 1] / marked[0].rows %}
        {% set old = marked[-1].marks[column.column_id - 1] / marked[-1].rows %}
        {% if old > 2 * young and old > spec.period.seconds / 4 %} {{ return(true) }} {% endif %}
    {% endfor %}
    {{ return(false) }}
{% endmacro %}

{# [level, age] with no earlier run to go by: the age at which each gap has closed. #}
{% macro _may_mature(spec, gaps, seen) %}
    {% set found, points = [], [] %}
    {% for key, level in gaps.items() %}
        {% for profile in seen %}
            {% do points.append(pillars._points(spec, profile)) if points | length < loop.index %}
            {% if (level.settled - points[loop.index0].get(key, 0)) / level.gap < 0.1 %}
                {% do found.append([key, profile.age]) %} {% break %}
            {% endif %}
        {% endfor %}
    {% endfor %}
    {{ return(found) }}
{% endmacro %}

{#
    The maturing columns of earlier periods, as they were at each of the first eight ages: a list of
    {period, lane, text}, in which the lane is that age. `snapshots` are profiles by `PERIOD AGE`.
#}
{% macro _same_age_profiles(spec, snapshots, newest) %}
    {% set lanes, patterns = [], [] %}
    {% for age in range(8) %}
        {% set columns = spec.watched | selectattr("values_age", "gt", age) %}
        {% set ids = columns | map(attribute="column_id") | join("|") %}
        {% do patterns.append("(?:^|,)((?:" ~ ids ~ ") [^,]*)") if ids %}
    {% endfor %}
    {% set first = (newest | int) - spec.series_memory - 8 %}
    {% for snapshot in snapshots.values() if snapshot.age < patterns | length and snapshot.period | int >= first %}
        {% set entries = modules.re.findall(patterns[snapshot.age], snapshot.text) %}
        {% do lanes.append(
            {"period": snapshot.period, "lane": snapshot.age, "text": entries | join(",")}
        ) %}
    {% endfor %}
    {{ return(lanes) }}
{% endmacro %}

{# The share of its rows that a period has at each age, where rows usually come late. #}
{% macro _arrived_shares(periods, snapshots) %}
    {% set shares = {} %}
    {% for age in range(7, -1, -1) %}
        {% set found = [] %}
        {% for snapshot in (snapshots.values() | selectattr("age", "eq", age) | list)[-8:] %}
            {% set period = periods.get(snapshot.period) %}
            {% do found.append(snapshot.rows / period.rows * shares.get(period.age, 1)) if period and period.age > age %}
        {% endfor %}
        {# The upper median, so that a short load which was made up for teaches nothing. #}
        {% set usual = (found | sort)[found | length // 2] if found[1:] else 1 %}
        {% do shares.update({age: usual}) if usual < 0.95 %}
    {% endfor %}
    {{ return(shares) }}
{% endmacro %}
