{#
    The last SELECT of every check. `source` is a CTE with a finding's columns, in which
    `period_start` is epoch seconds. If it has no rows, the check fails with `if_empty`, since a
    table with nothing in it is not well. `facts` maps further columns to their SQL.

    Three facts say what a failing finding means, and have defaults that suit a rule about a count:

    symptom    in which way the rows are bad, such as `too_few_rows` or `nulls:postcode`
    is_wrong   that no business could explain it. Its `grade` is then `wrong`, and else `unusual`
    is_step    that the rows do not follow from their input's. Its `scope` is then `step`, and else `table`
#}
{% macro _findings(spec, source, if_empty, facts={}, empty_status="fail") %}
    {% set string, double = spec.sql.string, spec.sql.double %}
    {% set meaning = {
        "symptom": "coalesce({0}, case when cast(observed as {1}) > cast(upper_bound as {1}) then 'too_many_rows' else 'too_few_rows' end)".format(
            facts.get("symptom", "null"), double
        ),
        "grade": "case when status is null or {} then 'wrong' else 'unusual' end".format(
            facts.get("is_wrong", "true")
        ),
        "scope": "case when {} then 'step' else 'table' end".format(
            facts.get("is_step", "false")
        ),
    } %}
    {% set key, detail = "partition_key" if spec.partition_by else "null", "detail" %}
    {% if spec.get("labels_partitions") %}
        {% set source = pillars._with_group_labels(spec, source) %}
        {% set key = "case when partition_key is not null then group_label end" %}
        {% set detail = "coalesce(replace(detail, substr(partition_key, 1, 200), substr(group_label, 1, 200)), detail)" %}
    {% endif %}
    {% do spec.update({"facts": facts | reject("in", ["symptom", "is_wrong", "is_step"]) | list}) %}
    {{ pillars._rows_note(spec) }}
    select
        cast({{ key }} as {{ string }}) as partition_key,
        cast(coalesce(metric, 'row_count') as {{ string }}) as metric,
        {{ spec.sql.timestamp.format("cast(period_start as {})".format(double)) }} as period_start,
        case when status is null then 0 else cast(observed as {{ double }}) end as observed,
        cast(expected as {{ double }}) as expected,
        cast(lower_bound as {{ double }}) as lower_bound,
        cast(upper_bound as {{ double }}) as upper_bound,
        cast(coalesce(status, '{{ empty_status }}') as {{ string }}) as status,
        cast(
            case
                when status is null
                then {{ pillars._text(spec.table ~ " " ~ if_empty) }}
                else {{ detail }}
            end as {{ string }}
        ) as detail,
        coalesce(in_window, true) as in_window
        {% for name in spec.facts %}, {{ facts[name] }} as {{ name }} {% endfor %}
        {% for name, expression in meaning.items() %}
            ,
            cast(
                case
                    when coalesce(status, '{{ empty_status }}') in ('fail', 'warn')
                    then {{ expression }}
                end as {{ string }}
            ) as {{ name }}
        {% endfor %}
    from (select 1 as at_least_one) as one_row
    left join {{ source }} on true
{% endmacro %}

{# A symptom of one column, as in `nulls:postcode`, from SQL for its kind. #}
{% macro _column_symptom(kind, column_name) %}
    {% set name = (column_name or "").strip('"`') | lower %}
    {{ return(kind ~ (" || " ~ pillars._text(":" ~ name) if name else "")) }}
{% endmacro %}

{# Notes symptoms, or metrics, that the check would report if a period had them: each of `kinds`, for
   each of `columns` if those are given. `*` is any kind. A pass says nothing of other symptoms. #}
{% macro _sees(spec, kinds, columns=none) %}
    {% set seen = spec.get("sees", []) + (kinds if columns is none else []) %}
    {% for kind in kinds %}
        {% for name in columns or [] if name %}
            {% do seen.append(kind ~ ":" ~ (name | string).strip('"`') | lower) %}
        {% endfor %}
    {% endfor %}
    {% do spec.update({"sees": seen | unique | list}) %}
{% endmacro %}

{# Whether a number is off by about ten times or more, as after a change of unit. #}
{% macro _is_other_unit(observed, expected, times=8) %}
    {{
        return(
            "({0} <> 0 and {1} <> 0 and (abs({0}) / {2} >= abs({1}) or abs({1}) / {2} >= abs({0})))".format(
                observed, expected, times
            )
        )
    }}
{% endmacro %}

{# Whether a column has gone null: nearly all of it, or much of one that is always filled. #}
{% macro _has_gone_null(percent, usual_percent) %}
    {{ return("({0} >= 99 or {0} >= 25 and {1} < 1)".format(percent, usual_percent)) }}
{% endmacro %}
