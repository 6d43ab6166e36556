{#
    Recalls the profiles that history has, and measures the rest. A profile is a period's `rows`, its
    `text`, its `marks` and the `age` at which it was read. Returns the `texts` to judge, a SELECT of the
    `counts`, the `change` in the past if any, and the next run's `baseline`.
#}
{% macro _update_profiles(spec, past) %}
    {% set periods = pillars._count_periods(spec) %}
    {% set due = periods.values() | selectattr("age", "ge", 0) | sort(attribute="age") | list %}
    {% set listed = [] %}
    {% for period in periods.values() %}
        {% do listed.append(
            {
                "partition_key": "",
                "period_index": period.period | int,
                "row_count": period.rows,
            }
        ) %}
    {% endfor %}
    {% set counts = pillars._listed_rows(
        spec,
        listed,
        {"partition_key": "string", "period_index": "bigint", "row_count": "double"},
    ) %}

    {# Profiles of other columns, or from before the past changed, are of an earlier edition. #}
    {% set shape = local_md5(tojson([spec.sample_size, spec.watched, spec.key_id])) %}
    {% set edition = past.edition if past.get("edition", "").startswith(shape) else none %}
    {% set recalled, snapshots = (
        pillars._recalled_profiles(spec, edition) if edition else [{}, {}]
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

    {# What is new is stored, newest first, for as long as there is room. #}
    {% set texts, stored = [], {} %}
    {% set room = namespace(left=[spec.sql.longest_query // 4, 4000000] | min) %}
    {% for period in due if period.period in profiles or period.period in recalled %}
        {% set id, then = period.period, recalled.get(period.period) %}
        {% set profile = profiles.get(id) or then %}
        {% do texts.append({"period": id, "lane": -1, "text": profile.text}) %}
        {# A later run finds a period more mature than the first did, so only a repair counts. #}
        {% set is_first_look = (
            id in profiles
            and period.age < 8
            and (id ~ " " ~ period.age not in snapshots or id in failing)
        ) %}
        {% do snapshots.update({id ~ " " ~ period.age: dict(profile, period=id)}) if is_first_look %}
        {% if not then or (is_first_look and maturing) or (
            profile.text != then.text
            or profile.rows != then.rows
            or profile.marks != then.marks
        ) and (is_first_look or not maturing or period.age >= 8) %}
            {% set room.left = room.left - tojson(profile) | length - 20 %}
            {% do stored.update({id: dict(profile, is_first_look=is_first_look)}) if room.left > 0 or then %}
        {% endif %}
    {% endfor %}
    {% do texts.extend(pillars._same_age_profiles(spec, snapshots)) %}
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

{# Each period with rows: its `rows`, its `first` and `last` time, and its `age` if it is judged, else -1. #}
{% macro _count_periods(spec) %}
    {% set query %}
        select counted.period_index, row_count, first_time, last_time, case when is_expected then periods_ago else -1 end as age
        from ({{ pillars._period_counts(spec, with_ends=true) }}) as counted
        left join ({{ pillars._periods(spec) }}) as due on due.period_index = counted.period_index
        where counted.period_index is not null
    {% endset %}
    {% set periods = {} %}
    {% for row in pillars._query(spec.sql.before_check ~ query) %}
        {% set period = row[0] | int | string %}
        {% do periods.update(
            {
                period: {
                    "period": period,
                    "rows": row[1] | int,
                    "first": row[2],
                    "last": row[3],
                    "age": row[4] | int,
                }
            }
        ) %}
    {% endfor %}
    {{ return(periods) }}
{% endmacro %}

{# The latest profile of each period, and the snapshots: its profile at each of its first ages. #}
{% macro _recalled_profiles(spec, edition) %}
    {% set query %}
        select baseline {{ pillars._recall("results", spec.key) }}
            and baseline like {{ pillars._text("%" ~ edition ~ "%") }} and baseline not like {{ pillars._text('%"profiles": {}%') }}
            and checked_at >= {{ spec.sql.day.format(spec.scan_start) }}
        order by run_at
    {% endset %}
    {% set latest, snapshots = {}, {} %}
    {% for row in pillars._query(query) %}
        {% for period, profile in fromjson(row[0], {}).get("profiles", {}).items() %}
            {% do latest.update({period: profile}) %}
            {% do snapshots.update({period ~ " " ~ profile.age: dict(profile, period=period)}) if profile.is_first_look %}
        {% endfor %}
    {% endfor %}
    {{ return([latest, snapshots]) }}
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
    Gives each charted period its `marks`, one cheap total for each column, which show that values
    were changed in place: of a number's size, of a text's length, and of how long after its row a
    time lies. Where columns are billed by the byte, only numbers and times are read.
#}
{% macro _mark_periods(spec, due) %}
    {% set sql, sums = spec.sql, {} %}
    {% for column in spec.watched %}
        {% set kind, size = column.column_kind, "abs(cast({} as {}))".format(
            column.sql, sql.double
        ) %}
        {% set mark %}
            {% if kind == "time" %}
                case when {{ column.sql }} between {{ sql.day.format(spec.scan_start) }} and {{ sql.day.format("2100-01-01") }}
                    then {{ sql.epoch.format(column.sql) }} - {{ sql.epoch.format(spec.timestamp_column) }} end
            {% elif kind in ("text", "opaque") and not sql.stops_at_limit %} 0
            {% elif kind == "opaque" or column.is_private or column.is_key and kind != "text" %} case when {{ column.sql }} is not null then 1 end
            {% elif kind == "text" %} length({{ pillars._as_text(sql, column.sql) }}) + 1
            {% else %} case when {{ size }} < 1e100 then {{ size }} end
            {% endif %}
        {% endset %}
        {% do sums.update({"mark_" ~ loop.index: mark | trim}) %}
    {% endfor %}
    {% set charted = {} %}
    {% for period in due if period.age <= spec.chart %}
        {% do charted.update({period.period: period}) %}
    {% endfor %}
    {% if charted and sums %}
        {% set oldest = pillars._parse_moment(due[charted | length - 1].first[:10]) %}
        {% set filter = (
            pillars._time_filter(spec, ">=", pillars._date_before(oldest))
            ~ " and "
            ~ spec.scan_filter
        ) %}
        {% for row in pillars._query(sql.before_check ~ pillars._period_counts(dict(spec, scan_filter=filter), sums)) if row[1] is not none %}
            {% set marks = (row | list)[2:-1] | map("float") | map("round", 3) | list %}
            {% do charted.get(row[1] | int | string, {}).update({"marks": marks}) %}
        {% endfor %}
    {% endif %}
{% endmacro %}

{#
    A period is read if its count or its marks say that its profile is out of date, if it is young
    enough to change still, if it fails and may have been mended, or if it is a witness of the past.
    Once a period, an old one is read in its turn. A full refresh may have changed any that is charted.
#}
{% macro _periods_to_measure(spec, due, recalled, past, failing) %}
    {% set now, ages = spec.clock // spec.period.seconds, [
        spec.window_periods - 1 if var("pillars_window", none) else 0
    ] %}
    {% set is_new_period = now > past.get("last_clock", 0) // spec.period.seconds %}
    {% do ages.append(2) if is_new_period %}
    {% do ages.extend(past.get("maturing", {}).values() | map("first")) %}
    {% set oldest_young, turn = ages | max, 3 + now % (spec.chart - 3) if is_new_period else none %}
    {% set chosen = [] %}
    {% for period in due %}
        {% set then = recalled.get(period.period, {}) %}
        {% if then.get(
            "rows"
        ) != period.rows or period.age <= oldest_young or period.age == turn or period.age < spec.chart and (
            flags.FULL_REFRESH or period.period in failing
        ) or period.period in past.get(
            "witnesses", {}
        ) %}
            {% do chosen.append(period) %}
        {% elif period.get("marks") and period.marks != then.marks %}
            {% for column, before, after in zip(spec.watched, then.marks or [], period.marks) if column.column_kind != "time" and (after - before) | abs > 0.02 * before %}
                {% do chosen.append(period) %} {% break %}
            {% endfor %}
        {% endif %}
    {% endfor %}
    {{ return(chosen) }}
{% endmacro %}

{# Adds these periods to `profiles`, in batches of about four million cells, to bound the memory. #}
{% macro _measure_periods(spec, periods, counts, profiles) %}
    {% set largest = periods | map(attribute="rows") | max or 1 %}
    {% set cells = [largest, 2 * spec.sample_size] | min * (spec.watched | length + 2) %}
    {% set type = pillars._type_of(spec, spec.timestamp_column)[0] %}
    {% for batch in periods | batch(
        [4000000 // cells, 1] | max if spec.sql.samples and spec.has_key else 100000
    ) %}
        {# Neighbours share a range of the bare column, so that the database can skip the rest. #}
        {% set ranges = [] %}
        {% for period in batch %}
            {% if ranges and ranges[-1].age == period.age - 1 %}
                {% do ranges[-1].update({"first": period.first, "age": period.age}) %}
            {% else %} {% do ranges.append(dict(period)) %}
            {% endif %}
        {% endfor %}
        {% set filters = [] %}
        {% for range in ranges %}
            {% set filter = (
                spec.timestamp_column
                ~ " between cast('{0}' as {2}) and cast('{1}' as {2})".format(
                    range.first, range.last, type
                )
            ) %}
            {% if spec.timestamp_column in spec.converted %}
                {% set filter = [
                    filter,
                    pillars._time_filter(
                        spec,
                        ">=",
                        pillars._date_before(pillars._parse_moment(range.first[:10])),
                    ),
                    pillars._time_filter(
                        spec,
                        "<",
                        pillars._date_before(
                            pillars._parse_moment(range.last[:10]) + 3 * 86400
                        ),
                    ),
                ] | join(" and ") %}
            {% endif %}
            {% do filters.append(filter) %}
        {% endfor %}
        {% set texts = pillars._measure_profiles(
            spec,
            "(" ~ filters | join(" or ") ~ ")",
            counts if largest >= 2 * spec.sample_size else none,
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
