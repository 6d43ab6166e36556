{#
    What a generic test compiles to. While tests really run, the check's query is run here, once,
    and the SQL that dbt keeps in run_results.json carries the findings for `pillars ingest`.

    `spec` is the one that the check filled. It may hold a `baseline` for the next run, its
    `baseline_key`, `recalled`: pairs of a part of the query and the rows that it would give, and what it `sees`.
#}
{% macro _run_check(spec, query) %}
    {% set failing_rows %}
        select partition_key, metric, period_start, observed, expected, lower_bound, upper_bound, status, detail
        from ({{ query }}) as findings
        where in_window and status in ('fail', 'warn')
    {% endset %}
    {# `fail` sorts before `warn`, so that a `limit` never turns a failure into a warning. #}
    {% set remeasure = failing_rows ~ " order by status, period_start desc, partition_key" %}
    {% if flags.EMPTY or invocation_args_dict.get("sample") %}
        {{ return(failing_rows ~ " and false") }}
    {% elif not pillars._can_query(query) %} {{ return(remeasure) }}
    {% endif %}

    {% set recipe = "-- " ~ modules.re.sub("\\s*[\\r\\n]\\s*", "\n-- ", query | trim) %}
    {% set taken = (recipe ~ remeasure ~ spec.get("baseline", "")) | length %}
    {% set room = spec.sql.longest_query - taken - 20000 %}
    {# dbt sends the header only with its own query. Settings alone are safe to send twice. #}
    {% set header = (
        flags.REQUIRE_SQL_HEADER_IN_TEST_CONFIGS
        and model
        and model.config.get("sql_header")
    ) %}
    {% if header and pillars._match_all("(?i)(\\s*set\\s[^;]*;)+\\s*", header) %}
        {% do run_query(header) %}
    {% endif %}
    {% set sent = namespace(query=query) %}
    {% for part, rows in spec.recalled %}
        {% set sent.query = sent.query.replace(part, rows) %}
    {% endfor %}
    {% set result = pillars._query(
        spec.sql.before_check ~ pillars._summarize(spec, sent.query, room * 2 // 5)
    ) %}
    {% set summary = dict(zip(result.column_names | map("lower"), result[0])) %}

    {% set totals = {} %}
    {% for status in ["fail", "warn", "learning", "pass"] %}
        {% do totals.update({status: summary[status ~ "_count"] | int}) %}
    {% endfor %}
    {% set failures = totals["fail"] + totals["warn"] %}
    {% if model and model.resource_type == "test" %}
        {% do pillars._log_findings(fromjson("[" ~ (summary["headlines"] or "") ~ "]"), totals) %}
    {% endif %}

    {% set checked_at = modules.datetime.datetime(1970, 1, 1) + modules.datetime.timedelta(
        seconds=spec.clock
    ) %}
    {% set head = {
        "version": 1,
        "check": spec.check,
        "pillar": "freshness" if spec.check in pillars._freshness_checks() else "quality",
        "checked_at": checked_at | string,
        "totals": totals,
        "sees": spec.get("sees", []),
        "window": [summary["window_start"], summary["window_end"]],
    } %}
    {% set cost = pillars._take_cost() %}
    {% do head.update({"cost": cost}) if cost %}
    {% for name in ["baseline_key", "baseline"] if name in spec %}
        {% do head.update({name: spec[name]}) %}
    {% endfor %}
    {% set lines = [
        "-- pillars-findings: "
        ~ pillars._inert_json([tojson(head)])[1:-2]
        ~ ', "findings": '
        ~ pillars._inert_json([summary["failing"], summary["others"]])
        ~ "}",
        "-- To measure again:",
        recipe,
    ] %}
    {# Failing rows that do not fit into a query are measured a second time rather than lost. #}
    {% set fits = summary["failing_listed"] | int == failures %}
    {% do lines.append(
        pillars._literal_rows(spec, pillars._inert_json([summary["failing"]]))
        if fits
        else remeasure
    ) %}
    {{ return(lines | join("\n")) }}
{% endmacro %}

{# That a check is learning goes only to the log file: a first build would say so of every table. #}
{% macro _log_findings(headlines, totals) %}
    {% set failures = totals["fail"] + totals["warn"] %}
    {% set shown = headlines[: failures or 1] %}
    {% for finding in shown %}
        {% set sentence = modules.re.sub(
            "[\\x00-\\x1f\\x7f-\\x9f\\u2028\\u2029]", " ", finding.detail or ""
        ) %}
        {% set only_warns = finding.status == "fail" and model.config.severity | lower == "warn" %}
        {% do log(
            "Pillars " ~ ("warn" if only_warns else finding.status) ~ ": " ~ sentence,
            info=finding.status != "learning",
        ) %}
    {% endfor %}
    {% if failures > shown | length %}
        {% do log(
            "Pillars: and {} more findings of {}".format(
                failures - shown | length, model.name
            ),
            info=true,
        ) %}
    {% endif %}
{% endmacro %}
