{#
    Has a test read only part of what `measure` does, and take the rest from history. `measure` is a
    SELECT under `scan_filter` of `partition_key`, `period_index`, `row_count` and the columns in `types`.
    `digested` maps the columns that may not be stored to SQL for what stands in for them, and
    `most_values` limits how many values the first of `types`, by name, may have.

    Every period that gets a finding is read, and any other whose count has changed. So are two older
    ones as witnesses, and if either has changed, all the rest.
#}
{% macro _recall_series(spec, measure, types, digested={}, most_values=none) %}
    {# Jinja would take longer over many thousands of periods than the database does. #}
    {% if not pillars._can_recall(spec) or pillars._history_is_apart() or spec.span > 4000 %}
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

    {% set shape = [
        timeless,
        digested | dictsort,
        pillars._digest_key(spec).id if digested else none,
    ] %}
    {% for node in pillars._lineage(graph.nodes, graph.sources, pillars._tested_node().unique_id) %}
        {% do shape.append(node.get("checksum", {}).get("checksum")) %}
    {% endfor %}
    {% set edition = local_md5(tojson(shape)) %}
    {% set recalled = (
        {} if flags.FULL_REFRESH else pillars._recalled_profiles(spec, key, edition)[0]
    ) %}
    {% if "too_large" in recalled %} {{ return(none) }} {% endif %}

    {% set counted = pillars._count_periods(spec) if recalled else {} %}
    {% set periods = counted.values() | sort(attribute="number") %}
    {% set old = periods | selectattr("age", "ge", spec.window_periods + spec.chart - 1) | list %}
    {% set turn = spec.clock // [spec.period.seconds, 86400] | min %}
    {% set witnesses = [old[-1].period, old[turn % old | length].period] if old else [] %}
    {% set known, unread = {}, {} %}
    {% for period in periods if recalled.get(period.period, {}).get("rows") == period.rows %}
        {% do known.update({period.period: recalled[period.period].entries}) %}
        {% do unread.update({period.period: period}) if old and period.number < old[-1].number and period.period not in witnesses %}
    {% endfor %}

    {% set columns = [
        ("partition_key", "string"),
        ("period_index", "bigint"),
        ("row_count", "double"),
    ] + types | dictsort %}
    {% set wanted = periods | rejectattr("period", "in", unread) | list %}
    {% set found = pillars._measure_series(spec, measure, columns, digested, wanted) %}
    {% for id in witnesses if id in known and unread and not pillars._is_same_profile(known[id], found[id]) %}
        {% do found.update(
            pillars._measure_series(
                spec, measure, columns, digested, unread.values() | list
            )
        ) %}
        {% do unread.clear() %}
    {% endfor %}

    {% set entries, stored = [], {} %}
    {% for id in unread if id not in found %} {% do entries.extend(known[id]) %} {% endfor %}
    {% for id, measured in found | dictsort %}
        {% do entries.extend(measured) %}
        {% set rows = counted[id].rows if id in counted else measured | map(attribute="c3") | sum %}
        {% set is_known = id in known and pillars._is_same_profile(known[id], measured) %}
        {% do stored.update({id: {"rows": rows, "entries": measured}}) if not is_known %}
    {% endfor %}
    {% set names, short_types = [], {} %}
    {% for name, type in columns %}
        {% do names.append("c" ~ loop.index ~ " as " ~ name) %}
        {% do short_types.update({"c" ~ loop.index: type}) %}
    {% endfor %}
    {% set listed = pillars._listed_rows(spec, entries, short_types) %}
    {% set has_too_many = (
        most_values
        and entries | map(attribute="c4") | unique | list | length > most_values
    ) %}
    {% if "too_large" in found or has_too_many or listed | length > spec.sql.longest_query // 3 %}
        {% set stored = {"too_large": {}} %}
    {% else %}
        {% do spec.recalled.append(
            [
                measure,
                "select " ~ names | join(", ") ~ " from (" ~ listed ~ ") as recalled",
            ]
        ) %}
    {% endif %}
    {% do spec.update({"baseline": tojson({"edition": edition, "profiles": stored})}) %}
{% endmacro %}

{# What `measure` gives for these periods, or for all if none is named: by period, a list of its rows,
   whose columns are c1, c2 and so on. Past a limit there is only the key `too_large`. #}
{% macro _measure_series(spec, measure, columns, digested, periods) %}
    {% set sql, pairs, found = spec.sql, [], {} %}
    {% set filter = spec.scan_filter ~ (
        " and " ~ pillars._periods_filter(spec, periods) if periods else ""
    ) %}
    {# JSON has no NaN and no infinity. #}
    {% set finite = "case when abs({0}) < 1e300 then {0} when {0} is not null then 1e308 end" %}
    {% for name, type in columns %}
        {% set value = digested.get(name) or (finite.format(name) if type == "double" else name) %}
        {% do pairs.append(sql.json_pair.format("c" ~ loop.index, value)) %}
    {% endfor %}
    {% set query %}
        select period_index, {{ sql.join_ordered.format("entry", "entry") }} as entries
        from (
            select period_index, case when count(*) over () <= {{ [sql.longest_query // 250, 20000] | min }}
                then {{ sql.json_object.format(pairs | join(", ")) }} end as entry
            from ({{ measure | replace(spec.scan_filter, filter) }}) as measured
        ) as encoded
        group by 1
    {% endset %}
    {% for period in periods %} {% do found.update({period.period: []}) %} {% endfor %}
    {% for row in pillars._query(sql.before_check ~ query) %}
        {% set id = row[0] | int | string if row[1] else "too_large" %}
        {% do found.update({id: fromjson("[" ~ (row[1] or "") ~ "]")}) %}
    {% endfor %}
    {{ return(found) }}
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
