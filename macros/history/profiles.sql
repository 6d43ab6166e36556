{#
    A profile is what a check measured of one period, with the period's count of `rows`. Each run
    leaves those that changed in its baseline, so that the next need not read their periods again.
    Profiles are of one `edition`, and a check that would measure otherwise starts another.
#}
{# Each period with rows, by its number as text: its `rows`, its `first` and `last` time, and its `age`
   if it is judged, else -1. #}
{% macro _count_periods(spec) %}
    {% set query %}
        select counted.period_index, row_count, first_time, last_time, case when is_expected then periods_ago else -1 end as age
        from ({{ pillars._period_counts(dict(spec, partition_by=[], row_count_column=none), with_ends=true) }}) as counted
        left join ({{ pillars._periods(spec) }}) as due on due.period_index = counted.period_index
        where counted.period_index is not null
    {% endset %}
    {% set periods = {} %}
    {% for row in pillars._query(spec.sql.before_check ~ query) %}
        {% set number, rows, age = row[0] | int, row[1] | int, row[4] | int %}
        {% set period = dict(
            period=number | string,
            number=number,
            rows=rows,
            first=row[2],
            last=row[3],
            age=age,
        ) %}
        {% do periods.update({period.period: period}) %}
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
