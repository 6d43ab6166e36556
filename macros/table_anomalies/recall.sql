{#
    Recalls the profiles that history has, and reads the rest with `measure`, a SELECT of `_profiles`.
    Returns the `texts` to judge, a SELECT of the `counts`, the `change` in the past if any, and the next
    run's `baseline`.
#}
{% macro _update_profiles(spec, past, measure) %}
    {% set periods, listed = {}, [] %}
    {% for period in pillars._count_periods(spec) %}
        {% do periods.update({period.period: period}) %}
        {% do listed.append(
            {"partition_key": "", "period_index": period.number, "row_count": period.rows}
        ) %}
    {% endfor %}
    {% set due = periods.values() | selectattr("is_judged") | sort(attribute="age") | list %}
    {% set counts = pillars._listed_rows(
        spec,
        listed,
        {"partition_key": "string", "period_index": "bigint", "row_count": "double"},
    ) %}
    {% set largest = due | map(attribute="rows") | max or 1 %}
    {% set measure = pillars._profiles_as_text(
        spec,
        pillars._profiles(spec, counts) if largest >= 2 * spec.sample_size else measure,
    ) %}
    {# About four million cells are read at a time, to bound the memory. #}
    {% set cells = [largest, 2 * spec.sample_size] | min * (spec.watched | length + 2) %}
    {% set at_once = [4000000 // cells, 1] | max if spec.sql.samples and spec.has_key else 100000 %}

    {# Profiles of other columns, or from before the past changed, are of an earlier edition. #}
    {% set shape = local_md5(tojson([spec.sample_size, spec.watched, spec.key_id])) %}
    {% set edition = past.edition if past.get("edition", "").startswith(shape) else none %}
    {% set recalled, snapshots = (
        pillars._recalled_profiles(spec, spec.key, edition) if edition else [{}, {}]
    ) %}
    {% set failing = pillars._periods_that_fail(spec) if past.get("clock") else [] %}
    {% do pillars._mark_periods(spec, due, recalled, failing) %}
    {% set profiles = {} %}
    {% for batch in pillars._periods_to_read(
        spec, due, recalled, pillars._wanted_periods(spec, due, past, failing)
    ) | batch(at_once) %}
        {% do profiles.update(pillars._read_profiles(spec, measure, batch, recalled)) %}
    {% endfor %}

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
        {% for batch in due | rejectattr("period", "in", profiles | list) | list | batch(at_once) %}
            {% do profiles.update(pillars._read_profiles(spec, measure, batch, recalled)) %}
        {% endfor %}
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
        {% if (is_first_look if matures and is_young else pillars._is_new_profile(profile, then)) %}
            {% set room.left = room.left - tojson(profile) | length - 40 %}
            {% do stored.update({id: dict(profile, is_first_look=is_first_look)}) if room.left > 0 or then %}
        {% endif %}
    {% endfor %}
    {{ return([texts, stored]) }}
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

{# The periods to read whatever their marks say: those young enough to change still, those that fail
   and may have been mended, and the witnesses of the past. #}
{% macro _wanted_periods(spec, due, past, failing) %}
    {% set is_new_period = (
        spec.clock // spec.period.seconds
        > past.get("last_clock", 0) // spec.period.seconds
    ) %}
    {% set ages = past.get("maturing", {}).values() | map("first") | list %}
    {% do ages.append(spec.window_periods - 1) if var("pillars_window", none) %}
    {% set oldest_young = (ages + [2 if is_new_period else 0]) | max %}
    {% set wanted = past.get("witnesses", {}) | list %}
    {% for period in due if period.age <= oldest_young or period.is_charted and period.period in failing %}
        {% do wanted.append(period.period) %}
    {% endfor %}
    {{ return(wanted) }}
{% endmacro %}
