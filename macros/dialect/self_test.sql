{#
    Runs every check on rows that are written into the query, as a test would, and compares the
    sentences of its failing rows with known answers. `only` names the checks to run.
#}
{% macro self_test(only=none) %}
    {% set sql = pillars._dialect() %}
    {% set known = pillars._known_answers() %}
    {% set rows = [] %}
    {% for row in known.rows %}
        {% do rows.append([]) %}
        {% for value, type in zip(row, known.columns.values()) %}
            {% do rows[-1].append(
                "cast({} as {})".format(
                    "null" if value is none else pillars._text(value), sql[type]
                )
            ) %}
        {% endfor %}
    {% endfor %}

    {# Thirty orders on each of 42 days from 2024-01-01. On the last, each is there twice, has a
       hundred times the amount, a new price and no colour. #}
    {% set orders %}
        select id, {{ sql.timestamp.format("1704067200e0 + day_number * 86400 + 600 * (id - 30 * day_number)") }} as ordered_at,
            (20 + {{ sql.mod.format("day_number * day_number * 7", 23) }}) * case when day_number = 41 then 100 else 1 end as amount,
            case when day_number = 41 then 2.5 else 1 end as price,
            case when day_number = 41 then null when id - 30 * day_number < 10 then 'red' else 'blue' end as colour
        from (
            select case when n < 1230 then n else n - {{ sql.mod.format("n", 2) }} end as id, {{ sql.floor.format("n / 30e0") }} as day_number
            from {{ sql.series.format(1259) }}
        ) as numbered
    {% endset %}
    {% set tables = {
        "rows": "select * from " ~ pillars._inline_rows("listed", known.columns, rows),
        "orders": orders,
    } %}

    {% set verdicts = [] %}
    {% for case in known.cases if not only or case.check in modules.re.findall("\\w+", only | string) %}
        {% set relation = "(" ~ tables[case.table or "rows"] ~ ") as known_rows" %}
        {% do case.arguments.update({"to": relation}) if "to" in case.arguments %}
        {% set spec, found = {}, [] %}
        {% set query = pillars[case.check](relation, _spec=spec, **case.arguments) %}
        {% for row in run_query(pillars._run_check(spec, query)) %}
            {% do found.append(row[-1] | replace("the query ", "")) %}
        {% endfor %}
        {% do verdicts.append(found | sort == case.answers | sort) %}
        {% do log(
            (
                "held   {}: {}"
                if verdicts[-1]
                else "FAILED {}: {}\n  expected {}\n  found    {}"
            ).format(case.check, case.about, case.answers, found),
            info=true,
        ) %}
    {% else %} {% do exceptions.raise_compiler_error("Pillars has no check " ~ only ~ ".") %}
    {% endfor %}
    {% set summary = "Pillars self-test on {}: {} of {} held.".format(
        adapter.type(), verdicts | select | list | length, verdicts | length
    ) %}
    {% do (
        exceptions.raise_compiler_error(summary)
        if false in verdicts
        else log(summary ~ " `pillars self-test` proves history and the views.", info=true)
    ) %}
{% endmacro %}
