{#
    Recalls the profiles that history has, and measures the rest. A profile is a period's `rows`, its
    `text`, its `marks` and the `age` at which it was read. Returns the `texts` to judge, a SELECT of the
    `counts`, the `change` in the past if any, and the next run's `baseline`.
#}
{% macro _update_profiles(spec, past) %}
    {% set periods = pillars._count_periods(spec) %}
    {% set due = periods.values() | selectattr("age", "ge", 0) | sort(attribute="age") | list %}
    {% set counts = pillars._listed_counts(spec, periods) %}

    {# Profiles of other columns, or from before the past changed, are of an earlier edition. #}
    {% set shape = local_md5(tojson([spec.sample_size, spec.watched, spec.key_id])) %}
    {% set edition = past.edition if past.get("edition", "").startswith(shape) else none %}
    {% set recalled, snapshots = (
        pillars._recalled_profiles(spec, spec.key, edition) if edition else [{}, {}]
    ) %}
    {% set failing = pillars._periods_that_fail(spec) if past.get("clock") else [] %}
    {% set profiles = {} %}
    {% do pillars._mark_periods(spec, due) %}
    {% do pillars._measure_periods(
        spec,
        pillars._periods_to_measure(spec, due, recalled, past, failing),
        counts,
        profiles,
    ) %}

    {% set maturing = pillars._maturing(spec, past, due, profiles, recalled) %}
    {% for column in spec.watched %}
        {% for family in ["values", "nulls"] %}
            {% set evidence = maturing.get(family ~ ":" ~ column.column_name, [0]) %}
            {% do column.update({family ~ "_age": evidence[0]}) %}
        {% endfor %}
    {% endfor %}
    {% do spec.update({"late_age": maturing.get("rows", [0])[0]}) %}
    {% set compared = pillars._compare_past(spec, past, periods, profiles, failing) %}
    {% if compared.get("has_moved") %}
        {% set edition, recalled, snapshots = none, {}, {} %}
        {% do pillars._measure_periods(
            spec,
            due | rejectattr("period", "in", profiles | list) | list,
            counts,
            profiles,
        ) %}
    {% endif %}

    {% set settled = (
        due
        | selectattr("age", "ge", spec.settling)
        | selectattr("age", "le", spec.last_settled)
        | map(attribute="period")
        | list
    ) %}
    {% set candidates = settled | select("in", profiles) | reject("in", failing) | list %}
    {% set kept = candidates | select("in", past.get("witnesses", {})) | list %}
    {% set record = dict(
        compared.learned,
        first_period=periods | map("int") | min or 0,
        rows={},
        witnesses={},
        maturing=maturing,
    ) %}
    {% for period in settled %}
        {% do record.rows.update({period: periods[period].rows}) %}
    {% endfor %}
    {% for period in ((kept + candidates[::10] + candidates) | unique | list)[:3] %}
        {% do record.witnesses.update(
            {period: {"rows": profiles[period].rows, "text": profiles[period].text}}
        ) %}
    {% endfor %}

    {% set texts, stored = pillars._merge_profiles(
        spec, due, profiles, recalled, snapshots, failing
    ) %}
    {% do texts.extend(pillars._same_age_profiles(spec, snapshots, due[0].period)) if maturing and due %}
    {% do spec.update({"arrived_shares": pillars._arrived_shares(periods, snapshots)}) %}
    {% set baseline = pillars._next_baseline(
        spec,
        record,
        compared,
        {"profiles": stored, "edition": edition or shape ~ invocation_id},
    ) %}
    {{
        return(
            {"texts": texts, "counts": counts, "change": compared.change, "baseline": baseline}
        )
    }}
{% endmacro %}

{# The `texts` to judge, and the profiles to store, newest first while there is room. Adds to `snapshots`. #}
{% macro _merge_profiles(spec, due, profiles, recalled, snapshots, failing) %}
    {% set texts, stored = [], {} %}
    {% set room = namespace(left=[spec.sql.longest_query // 4, 4000000] | min) %}
    {% set matures = spec.watched | selectattr("values_age") | list %}
    {% for period in due if period.period in profiles or period.period in recalled %}
        {% set id, then = period.period, recalled.get(period.period) %}
        {% set profile, snapshot = profiles.get(id) or then, id ~ " " ~ period.age %}
        {% do texts.append({"period": id, "lane": -1, "text": profile.text}) %}

        {# A rerun finds a young period more mature than the first run did, so only a repair counts. #}
        {% set is_young = id in profiles and period.age < 8 %}
        {% set is_first_look = is_young and (snapshot not in snapshots or id in failing) %}
        {% do snapshots.update({snapshot: dict(profile, period=id)}) if is_first_look %}
        {% set has_changed = (
            not then
            or [then.text, then.marks] != [profile.text, profile.marks]
            or then.rows != profile.rows
        ) %}
        {% if (is_first_look if matures and is_young else has_changed) %}
            {% set room.left = room.left - tojson(profile) | length - 40 %}
            {% do stored.update({id: dict(profile, is_first_look=is_first_look)}) if room.left > 0 or then %}
        {% endif %}
    {% endfor %}
    {{ return([texts, stored]) }}
{% endmacro %}

{# What `_period_counts` gives, without reading the table again. #}
{% macro _listed_counts(spec, periods) %}
    {% set rows = [] %}
    {% for id, period in periods.items() %}
        {% do rows.append(
            {"partition_key": "", "period_index": id | int, "row_count": period.rows}
        ) %}
    {% endfor %}
    {% set types = {"partition_key": "string", "period_index": "bigint", "row_count": "double"} %}
    {{ return(pillars._listed_rows(spec, rows, types)) }}
{% endmacro %}

{# The periods whose last finding in history is a failure. #}
{% macro _periods_that_fail(spec) %}
    {% set query %}
        select distinct {{ pillars._period_of(dict(spec, stored_timezone="UTC"), "period_start") }} as period
        from (
            select period_start, status, row_number() over (partition by check_id, metric, period_start order by run_at desc) as revision
            {{ pillars._recall("findings", spec.key) }} and period_start >= {{ spec.sql.day.format(spec.scan_start) }}
        ) as revised
        where revision = 1 and status = 'fail'
    {% endset %}
    {{ return(pillars._query(query) | map("first") | map("int") | map("string") | list) }}
{% endmacro %}

{#
    A period is read if its count or its marks say that its profile is out of date, if it is young
    enough to change still, if it fails and may have been mended, or if it is a witness of the past.
    Once a period, an old one is read in its turn. A full refresh may have changed any that is charted.
#}
{% macro _periods_to_measure(spec, due, recalled, past, failing) %}
    {% set now = spec.clock // spec.period.seconds %}
    {% set is_new_period = now > past.get("last_clock", 0) // spec.period.seconds %}
    {% set ages = past.get("maturing", {}).values() | map("first") | list %}
    {% do ages.append(spec.window_periods - 1) if var("pillars_window", none) %}
    {% set oldest_young = (ages + [2 if is_new_period else 0]) | max %}
    {% set turn = 3 + now % (spec.chart - 3) if is_new_period else none %}
    {% set chosen = [] %}
    {% for period in due %}
        {% set then = recalled.get(period.period) %}
        {% set is_outdated = (
            not then
            or then.rows != period.rows
            or "marks" in period
            and period.marks != then.marks
            and pillars._marks_moved(spec, then.marks or [], period.marks)
        ) %}
        {% do spec.overwritten.append(period.period) if is_outdated and then and then.rows == period.rows and period.period not in failing %}
        {% set is_doubted = period.age < spec.chart and (
            flags.FULL_REFRESH or period.period in failing
        ) %}
        {% set is_witness = period.period in past.get("witnesses", {}) %}
        {% do chosen.append(period) if is_outdated or is_doubted or is_witness or period.age <= oldest_young or period.age == turn %}
    {% endfor %}
    {{ return(chosen) }}
{% endmacro %}

{# Adds these periods to `profiles`, in batches of about four million cells, to bound the memory. #}
{% macro _measure_periods(spec, periods, counts, profiles) %}
    {% set largest = periods | map(attribute="rows") | max or 1 %}
    {% set cells = [largest, 2 * spec.sample_size] | min * (spec.watched | length + 2) %}
    {% for batch in periods | batch(
        [4000000 // cells, 1] | max if spec.sql.samples and spec.has_key else 100000
    ) %}
        {% set filter = pillars._periods_filter(spec, batch) %}
        {% set texts = pillars._measure_profiles(
            spec, filter, counts if largest >= 2 * spec.sample_size else none
        ) %}
        {% for period in batch if period.period in texts %}
            {% do profiles.update(
                {
                    period.period: {
                        "rows": period.rows,
                        "text": texts[period.period],
                        "marks": period.get("marks"),
                        "age": period.age,
                    }
                }
            ) %}
        {% endfor %}
    {% endfor %}
{% endmacro %}
