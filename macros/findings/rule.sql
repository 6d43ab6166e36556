{# The spec of a rule about a column's values. #}
{% macro _rule_spec(check, relation, arguments, own={}, shared=[]) %}
    {% set accepted = {
        "negate": ["boolean", false],
        "sample": ["count", none],
        "max_failing_pct": ["percent", 0],
    } %}
    {% do accepted.update(own) %}
    {% set spec = pillars._spec(check, relation, arguments, ["partition_by"] + shared, accepted) %}
    {% if not spec.column_name %}
        {% do pillars._refuse(spec, "it needs `column_name`, or to stand under a column") %}
    {% elif spec.sample == 0 %} {% do pillars._refuse(spec, "`sample` must be at least 1 row") %}
    {% endif %}
    {% do spec.update({"column_words": arguments.column_name}) %}
    {{ return(spec) }}
{% endmacro %}

{#
    Counts the values that break a rule, and records no value. `condition` speaks of `value`, or of
    `value_text`. `words` completes "values that ..." twice: as it is, and under `negate`. Nulls are left
    to dbt's not_null, unless the rule `judges_nulls`.
#}
{% macro _rule_findings(spec, condition, words, judges_nulls=false) %}
    {% set broken = ("({})" if spec.negate else "not ({})").format(condition) %}
    {% do spec.update({"bad_row": broken if judges_nulls else "value is not null and " ~ broken}) %}
    {% set counts %}
        select partition_key,
            count({{ "*" if judges_nulls else "value" }}) as value_count,
            count(case when {{ spec.bad_row }} then 1 end) as failing_count
        from (
            select {{ pillars._partition_key(spec) }} as partition_key,
                {{ spec.column_name }} as value, {{ pillars._as_text(spec.sql, spec.column_name) }} as value_text
            from {{ spec.relation }}
            {% if spec.sample %} where {{ pillars._sample_filter(spec) }} limit {{ spec.sample }} {% endif %}
        ) as sampled
        group by 1
    {% endset %}
    {% set column = pillars._text(spec.column_words) %}

    with
        shares as (
            select
                *,
                100
                * cast(failing_count as {{ spec.sql.double }})
                / nullif(value_count, 0) as failing_pct
            from ({{ pillars._limit_partitions(spec, counts) }}) as counts
        ),

        judged as (
            select
                partition_key,
                'failing_rows' as metric,
                null as period_start,
                failing_count as observed,
                0 as expected,
                null as lower_bound,
                floor(
                    cast(value_count as {{ spec.sql.double }}) * {{ spec.max_failing_pct }} / 100
                ) as upper_bound,
                case
                    when value_count = 0
                    then 'learning'
                    when failing_pct > {{ spec.max_failing_pct }}
                    then 'fail'
                    else 'pass'
                end as status,
                {{ spec.subject }} || case
                    when value_count = 0
                    then ' has only nulls in ' || {{ column }} || ', so there is nothing to judge'
                    else
                        ' has '
                        || {{ pillars._number(spec, "failing_count") }}
                        || ' of '
                        || {{
                            pillars._count_of(
                                spec, "value_count", "sampled value" if spec.sample else "value"
                            )
                        }}
                        || ' ('
                        || {{ pillars._number(spec, "failing_pct") }}
                        || '%) in '
                        || {{ column }}
                        || {{
                            pillars._text(
                                " that "
                                ~ words[1 if spec.negate else 0]
                                ~ "; expected "
                                ~ (
                                    "at most " ~ spec.max_failing_pct ~ "%"
                                    if spec.max_failing_pct
                                    else "none"
                                )
                            )
                        }}
                end as detail,
                true as in_window
            from shares
        )

        {# An empty table breaks no rule about values, but shows nothing to be right either. #}
        {{
            pillars._findings(
                spec,
                "judged",
                "has no rows"
                ~ ("; expected some" if judges_nulls else ", so there is nothing to judge"),
                {
                    "symptom": "case when status is not null then {} end".format(
                        pillars._column_symptom("'failing_rows'", spec.column_words)
                    )
                },
                empty_status="fail" if judges_nulls else "learning",
            )
        }}
{% endmacro %}

{# Where LIMIT is billed in full, a sample comes from the newest days that hold enough rows. #}
{% macro _sample_filter(spec) %}
    {% set name = not spec.sql.stops_at_limit and pillars._timestamp_column(spec.relation, {}) %}
    {% if not name %} {{ return("true") }} {% endif %}
    {% set timed = dict(spec, timestamp_column=pillars._time_column(spec, name)) %}
    {% set filters = [
        pillars._since(timed, 0),
        pillars._since(timed, 31 * 86400),
        pillars._any_time(timed),
    ] %}
    {{ return(pillars._narrowest(timed, filters, spec.sample)) }}
{% endmacro %}

{# {condition, words} for a number between `min` and `max`, of which one may be none. #}
{% macro _range(spec, value, low, high) %}
    {% if low is none and high is none %} {% do pillars._refuse(spec, "it needs `min` or `max`") %}
    {% elif low is not none and high is not none and low > high %}
        {% do pillars._refuse(spec, "`min` must not be greater than `max`") %}
    {% endif %}
    {% set words = (
        "at most {1}"
        if low is none
        else (
            "at least {0}"
            if high is none
            else "exactly {0}" if low == high else "between {0} and {1}"
        )
    ) %}
    {# The open ends still shut out infinity, and NaN, which databases sort above every number.
       They are sums, since BigQuery would turn a literal into the decimal type of the column. #}
    {{
        return(
            {
                "condition": value
                ~ " between "
                ~ ("(0 - 1e308)" if low is none else low)
                ~ " and "
                ~ ("(0 + 1e308)" if high is none else high),
                "words": words.format(pillars._grouped(low), pillars._grouped(high)),
            }
        )
    }}
{% endmacro %}

{# What dbt compares with `error_if` and `warn_if`: the values that break a rule, not its findings. #}
{% macro _count_of_failing_values() %}
    {{ return("cast(coalesce(sum(greatest(observed, 1)), 0) as " ~ dbt.type_bigint() ~ ")") }}
{% endmacro %}
