{#
    Has a narrow check keep what `measure` gives as profiles. `measure` is a SELECT under `scan_filter`
    of `partition_key`, `period_index`, `row_count` and the columns in `types`. `digested` maps the
    columns that may not be stored to SQL for what stands in for them, and `most_values` limits how many
    values the first of `types`, by name, may have.
#}
{% macro _profile_series(spec, measure, types, digested={}, most_values=none) %}
    {# Jinja would take longer over many thousands of periods than the database does. #}
    {% if not pillars._can_recall(spec) or pillars._history_is_apart() or spec.span > 4000 %}
        {{ return(none) }}
    {% endif %}
    {% set timeless = measure | replace(spec.scan_filter, "") | replace(spec.clock | string, "") %}
    {% do spec.update({"baseline_key": pillars._baseline_key(timeless.split() | join(" "), {})}) %}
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
        {}
        if flags.FULL_REFRESH
        else pillars._recalled_profiles(spec, spec.baseline_key, edition)[0]
    ) %}
    {% if "too_large" in recalled %} {{ return(none) }} {% endif %}

    {% set columns = [
        ("partition_key", "string"),
        ("period_index", "bigint"),
        ("row_count", "double"),
    ] + types | dictsort %}
    {% set profiles = pillars._current_profiles(
        spec, pillars._series_as_text(spec, measure, columns, digested), recalled
    ) %}
    {% set texts, stored = profiles.values() | map(attribute="text") | list, {} %}
    {% for id, profile in profiles.items() if pillars._is_new_profile(profile, recalled.get(id)) %}
        {% do stored.update({id: profile}) %}
    {% endfor %}

    {% set json = "[" ~ texts | join(",") ~ "]" %}
    {% set is_too_long = none in texts or json | length > spec.sql.longest_query // 3 %}
    {% set entries = fromjson(json) if most_values and not is_too_long else [] %}
    {% set values = entries | map(attribute="c4") | unique | list %}
    {% if is_too_long or values | length > (most_values or 0) %}
        {% set stored = {"too_large": {}} %}
    {% else %}
        {% set names, short_types = [], {} %}
        {% for name, type in columns %}
            {% do names.append("c" ~ loop.index ~ " as " ~ name) %}
            {% do short_types.update({"c" ~ loop.index: spec.sql[type]}) %}
        {% endfor %}
        {% do spec.recalled.append(
            [
                measure,
                "select " ~ names
                | join(", ") ~ " from " ~ pillars._json_rows(spec.sql, json, short_types),
            ]
        ) %}
    {% endif %}
    {% do spec.update({"baseline": tojson({"edition": edition, "profiles": stored})}) %}
{% endmacro %}

{# A profile of every period. If one of the two oldest that were read again has been rewritten, all are read. #}
{% macro _current_profiles(spec, measure, recalled) %}
    {% if not recalled %} {{ return(pillars._read_profiles(spec, measure, none, {})) }} {% endif %}
    {% set periods = pillars._count_periods(spec) %}
    {% set chosen = pillars._periods_to_read(spec, periods, recalled) %}
    {% set profiles = pillars._read_profiles(spec, measure, chosen, recalled) %}
    {% set is_rewritten = [] %}
    {% for period in periods if period.period in profiles and recalled.get(period.period, {}).get("rows") == period.rows %}
        {% do is_rewritten.append(profiles[period.period].text != recalled[period.period].text) %}
    {% endfor %}
    {% set unread = periods | reject("in", chosen) | list %}
    {% if true in is_rewritten[-2:] %}
        {% do profiles.update(pillars._read_profiles(spec, measure, unread, recalled)) %}
    {% else %}
        {% for period in unread %}
            {% do profiles.update({period.period: recalled[period.period]}) %}
        {% endfor %}
    {% endif %}
    {{ return(profiles) }}
{% endmacro %}

{# What `_read_profiles` takes. A profile is its rows as JSON objects, whose keys are c1, c2 and so
   on. It is null if there are too many rows to keep. #}
{% macro _series_as_text(spec, measure, columns, digested) %}
    {% set sql, pairs = spec.sql, [] %}
    {# JSON has no NaN and no infinity. #}
    {% set finite = "case when abs({0}) < 1e300 then {0} when {0} is not null then 1e308 end" %}
    {% for name, type in columns %}
        {% set value = digested.get(name) or (finite.format(name) if type == "double" else name) %}
        {% do pairs.append(sql.json_pair.format("c" ~ loop.index, value)) %}
    {% endfor %}
    select
        period_index as period,
        sum(row_count) as row_count,
        nullif({{ sql.join_ordered.format("entry", "entry") }}, '') as profile,
        '' as labels
    from
        (
            select
                period_index,
                row_count,
                case
                    when count(*) over () <= {{ [sql.longest_query // 250, 20000] | min }}
                    then {{ sql.json_object.format(pairs | join(", ")) }}
                end as entry
            from ({{ measure }}) as measured
        ) as encoded
    group by 1
{% endmacro %}
