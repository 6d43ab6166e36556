{% macro freshness(relation) %}
    {% if not execute %} {{ return("select 1") }} {% endif %}
    {% set spec = pillars._spec(
        "freshness",
        relation,
        kwargs,
        [
            "timestamp_column",
            "timezone",
            "stored_timezone",
            "days",
            "holidays",
            "ignore",
            "partition_by",
        ],
        {
            "sla": ["duration", none],
            "warn_after": ["duration", none],
            "due_by": ["time_of_day", none],
            "loaded_at_column": ["time_column", none],
        },
    ) %}
    {% do spec.update({"timestamp_column": spec.timestamp_column or spec.loaded_at_column}) %}
    {% if not spec.timestamp_column %}
        {% do pillars._refuse(spec, "it needs `timestamp_column`, or to stand under a column") %}
    {% elif spec.sla is none and spec.warn_after is none and spec.due_by is none %}
        {% do pillars._refuse(
            spec, "it needs `sla` (such as `25 hours`), `warn_after` or `due_by`"
        ) %}
    {% elif spec.sla is not none and spec.warn_after is not none and spec.warn_after > spec.sla %}
        {% do pillars._refuse(spec, "`warn_after` must not be longer than `sla`") %}
    {% endif %}
    {# A table that is loaded every day is loaded on the project's holidays too. #}
    {% if not spec.days and kwargs.get("holidays") is none %}
        {% do spec.update({"holidays": []}) %}
    {% endif %}
    {% set zone = " || ' " ~ spec.timezone ~ "'" %}

    with
        newest as ({{ pillars._limit_partitions(spec, pillars._newest_rows(spec)) }}),

        deadlines as ({{ pillars._deadlines(spec, "newest") }}),

        aged as (
            select
                *,
                case
                    when event_time > {{ spec.now }}
                    then 0
                    else floor(({{ spec.now }} - event_time) / 60)
                end as age_minutes,
                case
                    when due_at < sla_ends or sla_ends is null then due_at else sla_ends
                end as expected_by
            from deadlines
        ),

        judged as (
            select
                partition_key,
                event_time,
                load_time,
                future_rows,
                warn_at,
                expected_by,
                'age_minutes' as metric,
                null as period_start,
                age_minutes as observed,
                null as expected,
                null as lower_bound,
                floor((coalesce(expected_by, warn_at) - event_time) / 60) as upper_bound,
                case
                    when event_time is null or {{ spec.now }} > expected_by
                    then 'fail'
                    when {{ spec.now }} > warn_at
                    then 'warn'
                    else 'pass'
                end as status,
                {{ spec.subject }} || case
                    when event_time is null
                    then ' has no rows dated up to now; expected a recent one'
                    else
                        case
                            when {{ spec.now }} > expected_by
                            then ' is stale'
                            when {{ spec.now }} > warn_at
                            then ' is delayed'
                            else ' is fresh'
                        end
                        || ': its newest row, from '
                        || case
                            when is_date
                            then {{ pillars._time_words(spec, "event_reading", 10) }}
                            else {{ pillars._time_words(spec, "event_reading") }}
                        end
                        || ', is '
                        || {{ pillars._age_words(spec, "age_minutes") }}
                        || ' old'
                        || coalesce(
                            '; expected a newer one by '
                            ||
                            {{
                                pillars._time_words(
                                    spec,
                                    pillars._to_local(
                                        spec,
                                        "case when "
                                        ~ spec.now
                                        ~ " > expected_by then expected_by else coalesce(warn_at, expected_by) end",
                                    ),
                                )
                            }}{{ zone }},
                            ''
                        )
                end
                || case
                    when future_rows > 0
                    then
                        '. Not counted: '
                        || {{ pillars._count_of(spec, "future_rows", "row") }}
                        || ' dated in the future'
                    else ''
                end as detail,
                true as in_window
            from aged
        )

        {{
            pillars._findings(
                spec,
                "judged",
                "has no rows; expected a recent one",
                {
                    "symptom": "'stale'",
                    "is_wrong": "status = 'fail'",
                    "future_rows": "future_rows",
                    "max_event_time": spec.sql.timestamp.format("event_time"),
                    "max_ingested_at": spec.sql.timestamp.format("load_time"),
                    "warn_at": spec.sql.timestamp.format("warn_at"),
                    "expected_by": spec.sql.timestamp.format("expected_by"),
                    "sla_minutes": "cast({} as {})".format(
                        "null" if spec.sla is none else spec.sla / 60, spec.sql.double
                    ),
                },
            )
        }}
{% endmacro %}
