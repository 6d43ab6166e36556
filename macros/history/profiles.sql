{#
    The one way in which a check spares itself old periods. A profile is what it measured of a period:
    its `text`, with the period's count of `rows`, its `age` when it was read, and any `marks`. Each run
    leaves those that changed in its baseline, and the next reads only the periods that it must.
    Profiles are of one `edition`, and a check that would measure otherwise starts another.
#}
{# Each period with rows, newest first: `period` is its number as text, `first` and `last` are times,
   and the last period that is due has the `age` 0. #}
{% macro _count_periods(spec) %}
    {% set query %}
        select counted.period_index, row_count, first_time, last_time,
            coalesce(max(due.period_index + periods_ago) over () - counted.period_index, -1) as age,
            case when is_expected then 1 else 0 end as is_judged
        from ({{ pillars._period_counts(dict(spec, partition_by=[], row_count_column=none), with_ends=true) }}) as counted
        left join ({{ pillars._periods(spec) }}) as due on due.period_index = counted.period_index
        where counted.period_index is not null
        order by 1 desc
    {% endset %}
    {% set periods = [] %}
    {% for row in pillars._query(spec.sql.before_check ~ query) %}
        {% do periods.append(
            {
                "period": row[0] | int | string,
                "number": row[0] | int,
                "rows": row[1] | int,
                "first": row[2],
                "last": row[3],
                "age": row[4] | int,
                "is_judged": row[5] | int == 1,
                "is_charted": row[4] | int < spec.window_periods + spec.chart - 1,
            }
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
    The periods to read. Those whose count or marks have moved are read, and so is one that gets a
    finding, unless its marks vouch for it. The check may want others. Of the rest one more is read:
    the next to leave the chart, so that each gets a last look, or else an older one in its turn.
#}
{% macro _periods_to_read(spec, periods, recalled, wanted=[]) %}
    {% set chosen, unread = [], [] %}
    {% for period in periods %}
        {% set then = recalled.get(period.period) %}
        {% set is_outdated = not then or then.rows != period.rows or period.get("marks_moved") %}
        {% set is_doubted = period.is_charted and ("marks" not in period or flags.FULL_REFRESH) %}
        {% if is_outdated or is_doubted or period.period in wanted %} {% do chosen.append(period) %}
        {% else %} {% do unread.append(period) %}
        {% endif %}
    {% endfor %}
    {% set charted = unread | selectattr("is_charted") | list %}
    {% if charted %} {% do chosen.append(charted[-1]) %}
    {% elif unread %}
        {% set turn = spec.clock // spec.period.seconds % unread | length %}
        {% do chosen.append((unread | reverse | list)[turn]) %}
    {% endif %}
    {{ return(chosen) }}
{% endmacro %}

{#
    The profiles of these periods, or of all that have rows if `periods` is none. `measure` is a SELECT
    under `scan_filter` of `period`, `row_count`, `profile`, and `labels` for `spec.labels`.
#}
{% macro _read_profiles(spec, measure, periods, recalled) %}
    {% if periods == [] %} {{ return({}) }} {% endif %}
    {% set query = (
        measure
        | replace(
            spec.scan_filter,
            spec.scan_filter ~ " and " ~ pillars._periods_filter(spec, periods),
        )
        if periods
        else measure
    ) %}
    {% set counted, profiles = {}, {} %}
    {% for period in periods or [] %} {% do counted.update({period.period: period}) %} {% endfor %}
    {% for row in pillars._query(spec.sql.before_check ~ query) if not periods or row[0] | int | string in counted %}
        {% set id = row[0] | int | string %}
        {% set period = counted.get(id) or {"rows": row[1] | int} %}
        {% set then = recalled.get(id, {}).get("text") %}
        {% set text = then if then and row[2] and pillars._is_same_text(then, row[2]) else row[2] %}
        {% set profile = {
            "rows": period.rows,
            "text": text,
            "marks": period.get("marks"),
            "age": period.get("age"),
        } %}
        {% do profiles.update({id: profile}) %}
        {% for label in fromjson("[" ~ (row[3] or "") ~ "]") %}
            {% do spec.labels.update(
                {label.labelled_column ~ " " ~ label.labelled_digest: label}
            ) %}
        {% endfor %}
    {% endfor %}
    {{ return(profiles) }}
{% endmacro %}

{# Whether two profiles are equal but for the last digits of sums, which vary by the run. #}
{% macro _is_same_text(then, now) %}
    {% if then == now %} {{ return(true) }} {% endif %}
    {% set before = modules.re.findall("[^ ,:}]+", then) %}
    {% set after = modules.re.findall("[^ ,:}]+", now) %}
    {% for old, new in zip(before, after) if old != new %}
        {% if not (old | float and (old | float - new | float) | abs <= 1e-9 * old | float | abs) %}
            {{ return(false) }}
        {% endif %}
    {% endfor %}
    {{ return(before | length == after | length) }}
{% endmacro %}

{# Whether a profile that was just read differs from the one in history, and so is to be stored. #}
{% macro _is_new_profile(profile, then) %}
    {{
        return(
            not then
            or [then.rows, then.text, then.marks] != [profile.rows, profile.text, profile.marks]
        )
    }}
{% endmacro %}

{# A filter that keeps these periods. It names their days on the bare column, so that the database can
   skip the rest. #}
{% macro _periods_filter(spec, periods) %}
    {% set ranges, filters = [], [] %}
    {% for period in periods | sort(attribute="number") %}
        {% set last = ranges[-1].to if ranges else none %}
        {% if last and (period.number == last.number + 1 or period.first[:10] == last.last[:10]) %}
            {% do ranges[-1].update({"to": period}) %}
        {% else %} {% do ranges.append({"start": period, "to": period}) %}
        {% endif %}
    {% endfor %}
    {% set index = pillars._period_of(spec, spec.timestamp_column) %}
    {% for range in ranges %}
        {% set days = pillars._days_around(spec, range.start.first, range.to.last) %}
        {% do filters.append(
            days
            ~ " and "
            ~ index
            ~ " between "
            ~ range.start.number
            ~ " and "
            ~ range.to.number
        ) %}
    {% endfor %}
    {{ return("(" ~ filters | join(" or ") ~ ")") }}
{% endmacro %}
