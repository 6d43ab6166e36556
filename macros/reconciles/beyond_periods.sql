{# Mismatches that no period shows. Each is a SELECT of `metric`, `here`, `there`, `symptom` and `detail`. #}
{% macro _untimed_rows(spec, other) %}
    select
        *,
        'untimed_rows' as metric,
        case when here < there then 'too_few_rows' else 'too_many_rows' end as symptom,
        {{ pillars._text(spec.table ~ " has ") }}
        || {{ pillars._count_of(spec, "here", "row") }}
        || {{ pillars._text(" with no time, and " ~ other.table ~ " ") }}
        || {{ pillars._number(spec, "there") }}
        || '; expected them to match' as detail
    from {{ pillars._rows_before(spec, {"here": none}) }} as ours
    cross join {{ pillars._rows_before(other, {"there": none}) }} as theirs
    where
        abs(here - there)
        > there * {{ 1 if spec.tolerance_pct is none else spec.tolerance_pct }} / 100
{% endmacro %}

{# A subquery that counts the rows before each of the named days. For none, it counts those with no time. #}
{% macro _rows_before(spec, days) %}
    {% set column = spec.converted.get(spec.timestamp_column, [spec.timestamp_column])[0] %}
    {% set filters = [] %}
    (
        select
            {% for name, day in days.items() %}
                {% do filters.append(
                    pillars._time_filter(spec, "<", day) if day else column ~ " is null"
                ) %}
                {% set rows = "sum(case when {} then {} end)".format(
                    filters[-1], spec.row_count_column or 1
                ) %}
                cast(
                    coalesce({{ rows }}, 0) as {{ spec.sql.double }}
                ) as {{ name }}{{ "," if not loop.last }}
            {% endfor %}
        from {{ spec.relation }}
        where ({{ filters | join(" or ") }}) {{ spec.get("and_kept", "") }}
    )
{% endmacro %}

{#
    What only the last run can tell, or none. A rebuild changes every period alike, which a learned
    ratio would take for normal. And an incremental model misses rows that reach the other table long
    after their period, though it may never have held that far back. Leaves the next run's baseline.
#}
{% macro _changed_match(spec, other) %}
    {% set is_incremental = (
        pillars._tested_node().get("config", {}).get("materialized") == "incremental"
    ) %}
    {% set is_learned = not (spec.ratio or spec.sum_ratio) %}
    {% if not (
        (is_learned or spec.ratio == 1 and is_incremental)
        and pillars._can_recall(spec)
        and pillars._can_query(other.relation)
    ) %}
        {{ return(none) }}
    {% endif %}
    {% set own = [
        other.table,
        spec.timestamp_column,
        spec.period.seconds,
        spec.timezone,
        spec.sum,
        spec.to_sum,
        spec.to_where,
        is_learned,
    ] %}
    {% do spec.update(
        {"key": pillars._baseline_key("reconciles " ~ tojson(own), spec.arguments)}
    ) %}
    {% set past = pillars._recorded_past(spec) %}
    {% if past.get("is_replay") %} {{ return(none) }} {% endif %}
    {% set record, change = (
        pillars._rebuilt_periods(spec, other, past)
        if is_learned
        else pillars._missed_rows(spec, other, past)
    ) %}
    {% set baseline = pillars._next_baseline(spec, record, {"change": change, "record": past}) %}
    {% do spec.update({"baseline_key": spec.key, "baseline": baseline}) %}
    {% if not change %} {{ return(none) }} {% endif %}
    select
        '{{ change.metric }}' as metric,
        cast({{ change.here }} as {{ spec.sql.double }}) as here,
        cast({{ change.there }} as {{ spec.sql.double }}) as there,
        '{{ past.symptom }}' as symptom,
        {{ pillars._text(spec.table ~ change.words) }} as detail
{% endmacro %}

{# The record of settled periods' totals, and the change if most have moved here and not there. #}
{% macro _rebuilt_periods(spec, other, past) %}
    {% set metrics = spec.metrics | rejectattr("kind", "eq", "count") | list %}
    {# The scan reaches back to the record, so that neither a pause nor time ends a change. #}
    {% set elapsed = (spec.clock - past.get("clock", spec.clock)) // spec.period.seconds %}
    {% set ours, theirs = dict(spec), dict(other) %}
    {% for side in [ours, theirs] %}
        {% do pillars._plan_periods(
            side, [side.span - side.window_periods + elapsed, 10000] | min
        ) %}
        {% do side.update({"scan_filter": side.scan_filter ~ side.get("and_kept", "")}) %}
    {% endfor %}
    {# A period has settled after a week. Short ones are not read that far back. #}
    {% set settling = [7 * 86400, spec.learned_periods * spec.period.seconds] | min %}
    {% set query %}
        select period_index, sum(rows_here) as rows_here, sum(rows_there) as rows_there
            {% for n in range(1, metrics | length) %}, sum(total_{{ n }}_here) as here_{{ n }}, sum(total_{{ n }}_there) as there_{{ n }}{% endfor %}
        from ({{ pillars._measured_sides(ours, theirs)[0] }}) as measured
        where period_index in (select period_index from ({{ pillars._periods(ours) }}) as due where period_start < {{ spec.clock - settling }})
        group by 1
    {% endset %}
    {% set record = {"rows": {}, "totals": {}} %}
    {% for row in pillars._query(spec.sql.before_check ~ query) %}
        {% do record.rows.update({row[0] | int | string: row[1] | int}) %}
        {% do record.totals.update(
            {row[0] | int | string: (row | list)[1:] | map("float") | list}
        ) %}
    {% endfor %}
    {% set limit = [2, spec.tolerance_pct or 0] | max / 100 %}
    {% for metric in metrics %}
        {% set here, there, moves = 2 * loop.index0, 2 * loop.index0 + 1, [] %}
        {% for period, then in past.get("totals", {}).items() if then[here] and then[there] and period in record.totals and record.totals[period][there] %}
            {% set now = record.totals[period] %}
            {% set own = now[here] / then[here] %}
            {% do moves.append(
                own * then[there] / now[there] - 1 if (own - 1) | abs > limit else 0
            ) %}
        {% endfor %}
        {% set move = (moves | sort)[moves | length // 2] if moves[2:] else 0 %}
        {% if move | abs > limit %}
            {% set words = " changed its past: beside {}, its settled periods now hold {}% {} than when last checked".format(
                other.table,
                pillars._figure(100 * move | abs),
                (
                    ("less " if move < 0 else "more ") ~ metric.name
                    if metric.name
                    else "fewer rows" if move < 0 else "more rows"
                ),
            ) %}
            {{
                return(
                    [
                        record,
                        {"metric": "changed_past", "here": 1 + move, "there": 1, "words": words},
                    ]
                )
            }}
        {% endif %}
    {% endfor %}
    {{ return([record, none]) }}
{% endmacro %}

{# The record of the rows before the periods that are read, and the change if only the other table gained some. #}
{% macro _missed_rows(spec, other, past) %}
    {% set start = (
        pillars._date_before(pillars._parse_moment(past.start) + 86400)
        if past
        else spec.scan_start
    ) %}
    {% set query %}
        select here, there, next_here, next_there
        from {{ pillars._rows_before(spec, {"here": start, "next_here": spec.scan_start}) }} as ours
        cross join {{ pillars._rows_before(other, {"there": start, "next_there": spec.scan_start}) }} as theirs
    {% endset %}
    {% set here, there, next_here, next_there = pillars._query(query)[0] | map("int") | list %}
    {% set record = {
        "rows": {},
        "start": spec.scan_start | string,
        "older": [next_here, next_there],
    } %}
    {% set then = past.get("older", [here, there]) %}
    {% set missed = [there - then[1] - [here - then[0], 0] | max, there - here] | min %}
    {% set words = " lacks {} rows from before {}, which {} has gained since it was last checked".format(
        pillars._grouped(missed), start, other.table
    ) %}
    {% set is_missed = (
        missed > there * (0.1 if spec.tolerance_pct is none else spec.tolerance_pct) / 100
    ) %}
    {{
        return(
            [
                record,
                (
                    {
                        "metric": "older_rows",
                        "here": there - missed,
                        "there": there,
                        "words": words,
                    }
                    if is_missed
                    else none
                ),
            ]
        )
    }}
{% endmacro %}
