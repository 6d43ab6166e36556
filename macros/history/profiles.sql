{#
    A profile is what a check measured of one period, with the period's count of `rows`. Each run
    leaves those that changed in its baseline, so that the next need not read their periods again.
    Profiles are of one `edition`, and a check that would measure otherwise starts another.
#}
{# Each period with rows: its `rows`, its `first` and `last` time, and its `age` if it is judged, else -1. #}
{% macro _count_periods(spec) %}
    {% set query %}
        select counted.period_index, row_count, first_time, last_time, case when is_expected then periods_ago else -1 end as age
        from ({{ pillars._period_counts(dict(spec, partition_by=[], row_count_column=none), with_ends=true) }}) as counted
        left join ({{ pillars._periods(spec) }}) as due on due.period_index = counted.period_index
        where counted.period_index is not null
    {% endset %}
    {% set periods = {} %}
    {% for row in pillars._query(spec.sql.before_check ~ query) %}
        {% set id, rows, age = row[0] | int | string, row[1] | int, row[4] | int %}
        {% do periods.update(
            {id: dict(period=id, rows=rows, first=row[2], last=row[3], age=age)}
        ) %}
    {% endfor %}
    {{ return(periods) }}
{% endmacro %}

{# The latest profile of each period, and the snapshots: its profile at each of its first ages. #}
{% macro _recalled_profiles(spec, key, edition) %}
    {% set results = pillars._recall("results", key) %}
    {% set query %}
        select baseline {{ results }}
            and baseline like {{ pillars._text("%" ~ edition ~ "%") }} and baseline not like {{ pillars._text('%"profiles": {}%') }}
            and checked_at >= {{ spec.sql.day.format(spec.scan_start) }}
        order by run_at
    {% endset %}
    {% set latest, snapshots = {}, {} %}
    {% for row in (pillars._query(query) if results else []) %}
        {% for period, profile in fromjson(row[0], {}).get("profiles", {}).items() %}
            {% do latest.update({period: profile}) %}
            {% do snapshots.update({period ~ " " ~ profile.age: dict(profile, period=period)}) if profile.is_first_look %}
        {% endfor %}
    {% endfor %}
    {{ return([latest, snapshots]) }}
{% endmacro %}

{#
    Has a test read only part of what `measure` does, and take the rest from history. `measure` is a
    SELECT under `scan_filter` of `partition_key`, `period_index` and the columns in `types`.
    `digested` maps the columns that may not be stored to SQL for what stands in for them.

    Every period that gets a finding is read, and any other whose count has changed. So are two older
    ones as witnesses, and if either has changed, all the rest.
#}
{% macro _recall_series(spec, measure, types, digested={}) %}
    {% if not pillars._can_recall(spec) or pillars._history_is_apart() %}
        {{ return(none) }}
    {% endif %}
    {% set timeless = measure | replace(spec.scan_filter, "") | replace(spec.clock | string, "") %}
    {% set key = pillars._baseline_key(timeless.split() | join(" "), {}) %}
    {% do spec.update({"baseline_key": key}) %}
    {% if spec.get("labels_partitions") %}
        {% set digested = dict(
            digested, partition_key=pillars._group_label(spec, "partition_key")
        ) %}
    {% endif %}
    {% if digested and not pillars._digest_key(spec).sql %} {{ return(none) }} {% endif %}

    {% set shape = [key, digested | dictsort, pillars._digest_key(spec).id if digested else none] %}
    {% for node in pillars._lineage(graph.nodes, graph.sources, pillars._tested_node().unique_id) %}
        {% do shape.append(node.get("checksum", {}).get("checksum")) %}
    {% endfor %}
    {% set edition = local_md5(tojson(shape)) %}
    {% set recalled = (
        {} if flags.FULL_REFRESH else pillars._recalled_profiles(spec, key, edition)[0]
    ) %}
    {% if "too_large" in recalled %} {{ return(none) }} {% endif %}

    {% set periods = pillars._count_periods(spec).values() | sort(attribute="first") %}
    {% set old = periods | selectattr("age", "ge", spec.window_periods + spec.chart - 1) | list %}
    {% set turn = spec.clock // [spec.period.seconds, 86400] | min %}
    {% set witnesses = [old[-1].period, old[turn % old | length].period] if old else [] %}
    {% set known = {} %}
    {% for period in periods if recalled.get(period.period, {}).get("rows") == period.rows %}
        {% do known.update({period.period: recalled[period.period].entries}) %}
    {% endfor %}
    {% set trusted = (
        known
        | map("int")
        | select("lt", witnesses | first | default(0) | int)
        | map("string")
        | reject("in", witnesses)
        | list
    ) %}

    {% set types = dict(types, partition_key="string", period_index="bigint") %}
    {% set series = {"measure": measure, "types": types, "digested": digested, "profiles": {}} %}
    {% do pillars._measure_series(spec, series, periods, trusted) %}
    {% for id in witnesses if id in known and not pillars._is_same_profile(known[id], series.profiles.get(id, {}).get("entries", [])) %}
        {% do pillars._measure_series(spec, series, periods, series.profiles | list) %}
    {% endfor %}

    {% set entries, stored = [], {} %}
    {% for period in periods %}
        {% set id, profile = period.period, series.profiles.get(period.period) %}
        {% do entries.extend(profile.entries if profile else known.get(id, [])) %}
        {% do stored.update({id: profile}) if profile and not (id in known and pillars._is_same_profile(known[id], profile.entries)) %}
    {% endfor %}
    {% set columns, short_types = [], {} %}
    {% for name, type in types | dictsort %}
        {% do columns.append("c" ~ loop.index ~ " as " ~ name) %}
        {% do short_types.update({"c" ~ loop.index: type}) %}
    {% endfor %}
    {% set rows = (
        "select " ~ columns
        | join(", ")
        ~ " from ("
        ~ pillars._listed_rows(spec, entries, short_types)
        ~ ") as recalled"
    ) %}
    {% if series.get("is_too_large") or rows | length > [
        spec.sql.longest_query // 3,
        4000000,
    ] | min %}
        {% set stored = {"too_large": {}} %}
    {% else %} {% do spec.recalled.append([measure, rows]) %}
    {% endif %}
    {% do spec.update({"baseline": tojson({"edition": edition, "profiles": stored})}) %}
{% endmacro %}

{# Adds to the series' `profiles` those of the `periods` that are not `skipped`. Each has `entries`:
   the rows that its `measure` gives, with short names. #}
{% macro _measure_series(spec, series, periods, skipped) %}
    {% set sql, ranges, pairs = spec.sql, [], [] %}
    {% for period in periods %}
        {% if period.period in skipped %}
        {% elif not loop.first and periods[loop.index0 - 1].period not in skipped %}
            {% do ranges[-1].append(period) %}
        {% else %} {% do ranges.append([period]) %}
        {% endif %}
    {% endfor %}
    {% if not ranges or series.get("is_too_large") %} {{ return(none) }} {% endif %}
    {% set filters = [] %}
    {% for range in ranges %}
        {% do filters.append(pillars._days_around(spec, range[0].first, range[-1].last)) %}
    {% endfor %}
    {% set filter = spec.scan_filter ~ " and (" ~ filters | join(" or ") ~ ")" %}

    {% for name, type in series.types | dictsort %}
        {# JSON has no NaN and no infinity. #}
        {% set finite = "case when abs({0}) < 1e300 then {0} when {0} is not null then 1e308 end".format(
            name
        ) %}
        {% set value = series.digested.get(name) or (finite if type == "double" else name) %}
        {% do pairs.append(sql.json_pair.format("c" ~ loop.index, value)) %}
    {% endfor %}
    {% set query %}
        select period_index, {{ sql.join_ordered.format("entry", "entry") }} as entries
        from (
            select period_index, case when count(*) over () <= {{ [sql.longest_query // 250, 20000] | min }}
                then {{ sql.json_object.format(pairs | join(", ")) }} end as entry
            from ({{ series.measure | replace(spec.scan_filter, filter) }}) as measured
        ) as encoded
        group by 1
    {% endset %}
    {% set texts = {} %}
    {% for row in pillars._query(sql.before_check ~ query) %}
        {% do texts.update({row[0] | int | string: row[1]}) %}
        {% do series.update({"is_too_large": true}) if not row[1] %}
    {% endfor %}
    {% for period in periods if period.period not in skipped %}
        {% set entries = fromjson("[" ~ (texts.get(period.period) or "") ~ "]") %}
        {% do series.profiles.update({period.period: {"rows": period.rows, "entries": entries}}) %}
    {% endfor %}
{% endmacro %}

{# Whether two lists of entries are equal, but for the last digits of sums, which vary by the run. #}
{% macro _is_same_profile(then, now) %}
    {% for before, after in zip(then, now) if before != after %}
        {% for name, value in before.items() if value != after[name] %}
            {% if not (
                value is number
                and after[name] is number
                and (value - after[name]) | abs <= 1e-9 * value | abs
            ) %}
                {{ return(false) }}
            {% endif %}
        {% endfor %}
    {% endfor %}
    {{ return(then | length == now | length) }}
{% endmacro %}
