{# `table_anomalies` for a table with no timestamp: the profile of the whole of it against the last run's. #}
{% macro _table_by_run(spec, recalls) %}
    {% do pillars._plan_runs(spec, "window due_after training days ignore seasonality".split()) %}
    {% set counted = (
        "select 0 as period_index, cast(count(*) as {}) as row_count from {}".format(
            spec.sql.double, spec.relation
        )
    ) %}
    {% if not recalls %} {{ return(pillars._by_run_findings(spec, counted)) }} {% endif %}

    {% set past, rows = pillars._recorded_past(spec), pillars._query(counted)[0][1] | int %}
    {% set counts = "select 0 as period_index, {}e0 as row_count".format(rows) %}
    {% do spec.update({"scan_filter": "true"}) %}
    {% set measure = pillars._profiles(spec, counts if rows >= 2 * spec.sample_size else none) %}
    {% set profiles = pillars._read_profiles(
        spec, pillars._profiles_as_text(spec, measure), none, {}
    ) %}
    {% for profile in profiles.values() %} {% do profile.update({"rows": rows}) %} {% endfor %}
    {# A value that has gone from the whole table can be named only from the record. #}
    {% set labels = {} %}
    {% for label in spec.labels.values() %}
        {% set name = spec.watched[label.labelled_column - 1].column_name %}
        {% do labels.update({name ~ " " ~ label.labelled_digest: label.label}) %}
    {% endfor %}
    {% do spec.update({"known_labels": past.get("labels", {})}) %}
    {% set compared = pillars._compare_past(spec, past, {"0": {"rows": rows}}, profiles) %}
    {% set before = past.get("rows", {}).get("0") %}
    {% set growth = (
        rows - before if before is not none and rows > before else past.get("growth", 0)
    ) %}
    {% set record = dict(
        compared.learned,
        rows={"0": rows},
        witnesses=profiles,
        growth=growth,
        shrinks=[1 - rows / before, past.get("shrinks") or 0] | max if before else none,
        labels=labels,
    ) %}
    {% do spec.update(
        {
            "baseline_key": spec.key,
            "baseline": pillars._next_baseline(spec, record, compared),
        }
    ) %}
    {% do spec.recalled.append([counted, counts]) %}
    {{ return(pillars._by_run_findings(spec, counted, before, compared.change)) }}
{% endmacro %}

{% macro _by_run_findings(spec, counts, before=none, change=none) %}
    with
        reported as (
            select
                true as in_window,
                '{{ "changed_past" if change else "total_rows" }}' as metric,
                {{ "null" if change else spec.now }} as period_start,
                row_count as observed,
                {{ before or "null" }} as expected,
                null as lower_bound,
                null as upper_bound,
                case
                    when row_count = 0
                    then 'fail'
                    else '{{ "fail" if change else "learning" if before is none else "pass" }}'
                end as status,
                {{
                    (
                        pillars._text(change.symptom)
                        if change
                        else "case when row_count = 0 then 'too_few_rows' end"
                    )
                }} as symptom,
                {{ spec.subject }} || case
                    when row_count = 0
                    then ' has no rows'
                    else
                        {% if change %}
                            {{ pillars._text(" changed: it now holds " ~ change.words) }}
                        {% else %}
                            ' has '
                            || {{ pillars._count_of(spec, "row_count", "row") }}
                            || '{{ "; still learning, which takes one earlier run in history" if before is none else ", and is much as it was when last checked" }}'
                            || {{ spec.left_out }}
                        {% endif %}
                end as detail
            from ({{ counts }}) as counted
        )

        {{
            pillars._findings(
                spec,
                "reported",
                "has no rows",
                {
                    "symptom": "symptom",
                    "priority": "1",
                    "subject": "cast({} as {})".format(
                        pillars._text(change.subject) if change else "null", spec.sql.string
                    ),
                    "size": "cast({} as {})".format(
                        change.size if change else "null", spec.sql.double
                    ),
                },
            )
        }}
{% endmacro %}
