{#
    As one SELECT, it measures every period. docs/checks/table_anomalies.md outlines the method.

    A value's share of the rows is compared with its last four weeks (one week by hour), and the hours
    of a day count as values. A value is missing if it is down to a tenth of its usual share, was there
    on nine days in ten or on the last four such weekdays, and should have eight rows or more. A text
    value of 4% to 70% is thin if it lost 40% of its rows, and more than its own swings explain. A
    value is new by as much as its share exceeds twice its mean plus three standard deviations.

    A number's typical size is the geometric mean of its absolute values, which a change of unit moves
    and an outlier does not. It is compared with the median of the last five periods or of the last
    three such weekdays, whichever is nearer. So are sums, and the length and case of text.

    A sample holds about 2,500 rows of a period with over 5,000 (500 of 1,000 by hour; 100,000 of
    200,000 with no timestamp), and fewer from about 60 columns. A table in which many rows are alike
    is never sampled.
#}
{% macro table_anomalies(relation) %}
    {% if not execute %} {{ return("select 1") }} {% endif %}
    {% set spec = pillars._learning_spec(
        "table_anomalies",
        relation,
        kwargs,
        {
            "columns": ["list", none],
            "exclude_columns": ["list", []],
            "show_values": ["list", []],
        },
    ) %}
    {% set watched = pillars._watched_columns(spec) %}
    {% if spec.columns or spec.exclude_columns %}
        {% do pillars._sees(spec, ["too_few_rows", "too_many_rows"]) %}
        {% do pillars._sees(spec, ["*"], watched | map(attribute="column_name") | list) %}
    {% else %} {% do pillars._sees(spec, ["*"]) %}
    {% endif %}
    {% set own = [
        spec.timestamp_column,
        spec.period,
        spec.timezone,
        spec.stored_timezone,
        spec.columns,
        spec.exclude_columns,
    ] %}
    {# dbt v2 sorts the keys of JSON, and must find what dbt 1.x recorded. #}
    {% set period = (
        '{"unit": "' ~ spec.period.unit ~ '", "seconds": ' ~ spec.period.seconds ~ "}"
    ) %}
    {% set is_short = spec.period.unit == "minute" %}
    {% set most_rows, most_cells = (
        (100000, 4000000)
        if not spec.timestamp_column
        else (500, 50000) if is_short else (2500, 150000)
    ) %}
    {% do spec.update(
        {
            "watched": watched,
            "labels": {},
            "recorded_columns": zip(
                watched | map(attribute="column_name"),
                watched | map(attribute="column_kind"),
            )
            | map("list")
            | list,
            "width": pillars._detector_constants().band.widths[spec.sensitivity],
            "slice": (
                {86400: 3600, 3600: 300}.get(spec.period.seconds)
                if spec.timestamp_column
                else none
            ),
            "sample_size": [most_rows, most_cells // (watched | length + 2)] | min,
            "key": pillars._baseline_key(
                "table_anomalies " ~ tojson(own) | replace(tojson(spec.period), period), {}
            ),
        }
    ) %}
    {# Digests of hidden values compare only under one key. With none, they hold only within one query. #}
    {% set key = (
        pillars._digest_key(spec)
        if watched | selectattr("is_hidden") | list
        else {"id": "", "sql": true}
    ) %}
    {% do spec.update({"key_id": key.id | string, "has_key": key.sql is not none}) %}
    {% set opaque = (
        watched
        | selectattr("column_kind", "eq", "opaque")
        | map(attribute="column_name")
        | list
    ) %}
    {% set notes = [] %}
    {% if opaque %}
        {% do notes.append(
            "left out the values of {}{}, of which only nulls are counted".format(
                opaque[:20] | join(", "),
                " and {} more".format(opaque | length - 20) if opaque[20:] else "",
            )
        ) %}
    {% endif %}
    {% if spec.timestamp_column and pillars._tested_node() and pillars._history_is_apart() %}
        {% do notes.append(
            "did not look for a changed past, which needs history inside the warehouse"
        ) %}
    {% endif %}
    {% for note in notes %}
        {% do log("Pillars: the check of " ~ spec.table ~ " " ~ note, info=true) %}
    {% endfor %}
    {% do spec.update({"left_out": pillars._text(([""] + notes) | join("; "))}) %}

    {% set recalls = pillars._can_recall(spec) %}
    {% if not spec.timestamp_column %}
        {{ return(pillars._table_by_run(spec, recalls)) }}
    {% endif %}

    {% do pillars._plan_learning(spec) %}
    {% set length = spec.period.seconds %}
    {% set week = (7 * 86400 / length) | round(0, "ceil") | int %}
    {% set past = pillars._recorded_past(spec) if recalls else {} %}
    {% set value_memory, series_memory = (week, week) if is_short else (28, 56) %}
    {# However long the pause, the findings reach back to the last run, and the scan to its record. #}
    {% set now = spec.clock // length %}
    {% set chart = [
        spec.chart,
        [now - past.get("last_clock", spec.clock) // length, 1000] | min,
    ] | max %}
    {% set spans = [spec.span - spec.window_periods] %}
    {% do spans.append(now - past.clock // length + week + spec.chart + 4) if "clock" in past %}
    {# Where profiles are cheap, a charted period keeps all that it was first judged by, and so its verdict. #}
    {% do spans.append(chart + value_memory + series_memory) if recalls and spec.training is none and length <= 86400 %}
    {% do pillars._plan_periods(spec, spans | max) %}
    {% do spec.update(
        {
            "chart": chart,
            "settling": week,
            "is_untried": past.get("recent_moves", []) | length < 3,
            "late_age": 0,
            "overwritten": [],
            "last_settled": week + spec.chart - 1,
            "slot": spec.seasons.values() | first or 0,
            "value_memory": value_memory,
            "series_memory": series_memory,
        }
    ) %}
    {% set counts = pillars._period_counts(spec) %}
    {% set profiles = pillars._profiles(spec, none if recalls else counts) %}
    {% if not recalls %} {{ return(pillars._judge_table(spec, counts, profiles)) }} {% endif %}

    {% set found = pillars._update_profiles(spec, past, profiles) %}
    {% set maturing = watched | selectattr("values_age") | map(attribute="column_name") | list %}
    {% if maturing %}
        {% set note = "; rows change as they age in {}, where it is learning until it has seen seven periods of that age".format(
            maturing[:20] | join(", ")
        ) %}
        {% do spec.update({"left_out": spec.left_out ~ " || " ~ pillars._text(note)}) %}
    {% endif %}
    {% set written = pillars._written_profiles(spec, found.texts) %}
    {% do spec.recalled.append([profiles, written]) if written | length < spec.sql.longest_query - 200000 %}
    {% do spec.recalled.append([counts, found.counts]) %}
    {% do spec.update({"baseline_key": spec.key}) %}
    {% do spec.update({"baseline": found.baseline}) if not past.get("is_replay") %}
    {{ return(pillars._judge_table(spec, counts, profiles, found.change)) }}
{% endmacro %}

{# A SELECT of findings, from one of counts and one of profiles. Each is named once, since Trino
   would scan the table each time. #}
{% macro _judge_table(spec, counts, profiles, change=none) %}
    {% do spec.update({"metrics": pillars._table_metrics(spec)}) %}
    {% set slots = spec.seasons | list %}
    {% set arrived %}
        case {% for age, share in spec.get("arrived_shares", {}).items() %} when periods_ago = {{ age }} then {{ "%.4f" % [share, 0.01] | max }}e0 {% endfor %}
        when true then 1 end
    {% endset %}
    {% set detected = pillars._detect_periods(
        spec,
        "counts",
        ["partition_key"],
        ["slot", "row_count"],
        wanted="true",
        backtest="true",
        memory=[spec.series_memory - 7, spec.sql.longest_frame] | min,
        sensitivity="medium" if spec.sensitivity == "high" else "low",
        min_change_pct=(
            none
            if spec.sensitivity == "low"
            else 35 if spec.sensitivity == "medium" else 25
        ),
    ) %}
    with
        counts as (
            select *, row_count / {{ arrived }} as observed, {{ slots[0] if slots else 0 }} as slot
            from ({{ pillars._learning_periods(spec, counts) }}) as due
        ),

        periods as (
            select
                period,
                slot,
                period_start,
                local_start,
                periods_ago,
                in_window,
                is_dead,
                row_count,
                floor(expected * {{ arrived }} + 0.5) as count_expected,
                case
                    when lower_bound <= 0 then 0 else ceil(lower_bound * {{ arrived }})
                end as count_low,
                floor(upper_bound) as count_high,
                {# Late rows may also come early. #}
                case
                    when
                        status = 'fail'
                        and row_count between lower_bound * {{ arrived }} and upper_bound
                    then 'pass'
                    when
                        periods_ago < {{ spec.late_age }}
                        and row_count between 1 and lower_bound * {{ arrived }}
                    then 'learning'
                    else status
                end as count_status
            from ({{ detected }}) as detected
        ),

        column_periods as ({{ spec.sql.apart.format(pillars._value_changes(spec, profiles)) }}),

        series as ({{ spec.sql.apart.format(pillars._table_series(spec)) }})

    select *
    from ({{ spec.sql.apart.format(pillars._table_findings(spec, change)) }}) as table_findings
{% endmacro %}
