{#
    A query for one row that sums up a check's findings, with their JSON built by the database:
    Jinja would take a second for every thousand. Findings are listed worst first until they fill
    `room` characters; at most 10,000 that do not fail are listed.
#}
{% macro _summarize(spec, query, room) %}
    {% set sql, facts, pairs = spec.sql, spec.facts, [] %}
    {% for name in "partition_key metric period_start observed expected lower_bound upper_bound status detail in_window symptom grade scope".split() + facts %}
        {% if name in ("observed", "expected", "lower_bound", "upper_bound") %}
            {# JSON has no NaN and no infinity. #}
            {% set value = "case when abs({0}) < 1e308 then {0} end".format(name) %}
        {% elif name.endswith(("_start", "_time", "_at", "_by", "_date")) %}
            {% set value = "cast({} as {})".format(name, sql.string) %}
        {% else %} {% set value = name %}
        {% endif %}
        {% do pairs.append(sql.json_pair.format(name, value)) %}
    {% endfor %}

    {% set lists = {
        "headlines": "place <= 5 and (in_window and status <> 'pass'"
        ~ (" or future_rows > 0)" if "future_rows" in facts else ")"),
        "failing": "is_failing and fits",
        "others": "not is_failing and fits and place - failing_so_far <= 10000",
    } %}
    {# Alphabetical order puts `fail` before `warn`, and `learning` before `pass`. #}
    {% set worst_first %}
        (order by is_failing desc, judged_status nulls last,
            {{ "expected_by nulls first, warn_at," if "expected_by" in facts }}
            {{ "period_start desc nulls first, priority," if "priority" in facts else "period_start desc," }}
            partition_key, metric
        rows unbounded preceding)
    {% endset %}

    with
        findings as ({{ query }}),

        encoded as (
            select
                *,
                {{ sql.json_object.format(pairs | join(", ")) }} as entry,
                in_window and status in ('fail', 'warn') as is_failing,
                case when in_window then status end as judged_status
            from findings
        ),

        listed as (
            select
                *,
                count(*) over {{ worst_first }} as place,
                sum(length(entry) + 1) over {{ worst_first }} <= {{ room }} as fits,
                count(case when is_failing then 1 end) over {{ worst_first }} as failing_so_far
            from encoded

        )

    select
        {% for status in ["fail", "warn", "learning", "pass"] %}
            count(case when judged_status = '{{ status }}' then 1 end) as {{ status }}_count,
        {% endfor %}
        {% for name, condition in lists.items() %}
            {{ sql.join_ordered.format("case when " ~ condition ~ " then entry end", "place") }}
            as {{ name }},
        {% endfor %}
        count(case when {{ lists.failing }} then 1 end) as failing_listed,
        cast(min(case when in_window then period_start end) as {{ sql.string }}) as window_start,
        cast(max(case when in_window then period_start end) as {{ sql.string }}) as window_end
    from listed
{% endmacro %}

{# A JSON array of the joined entries, with nothing in it that could end a line, a string or a statement. #}
{% macro _inert_json(entries) %}
    {% set json = namespace(text="[" ~ entries | select | join(",") ~ "]") %}
    {% for character, code in [
        ("'", "0027"),
        (";", "003b"),
        ("${", "0024{"),
        ("\u0085", "0085"),
        ("\u2028", "2028"),
        ("\u2029", "2029"),
    ] %}
        {% set json.text = json.text.replace(character, "\\u" ~ code) %}
    {% endfor %}
    {{ return(json.text) }}
{% endmacro %}

{# The failing findings as a SELECT that reads no table. #}
{% macro _literal_rows(spec, json) %}
    {% set string, double = spec.sql.string, spec.sql.double %}
    {% set types = {
        "partition_key": string,
        "metric": string,
        "period_start": string,
        "observed": double,
        "expected": double,
        "lower_bound": double,
        "upper_bound": double,
        "status": string,
        "detail": string,
    } %}
    select
        partition_key,
        metric,
        cast(period_start as {{ spec.sql.datetime }}) as period_start,
        observed,
        expected,
        lower_bound,
        upper_bound,
        status,
        detail
    from {{ pillars._json_rows(spec.sql, json, types) }}
    order by status, 3 desc, partition_key
{% endmacro %}
