{#
    All that differs between the metrics of `table_anomalies`, as SQL:

    of, level      which columns have it, and its value in a period
    limit          its margin, the multiple of its usual spread, and the rows that chance may add
    scale          for a level that is judged by how far it moved, how `{0}` reads as a number
    symptom        of a failure; one that ends in a colon is about a column, and the others about rows
    weight         which failure leads: the cause before its effects, and the account that explains most
    is_wrong       whether no business could explain a failure
    subject        the digests of the values that it is about
    words, ending  the sentence before and after its period, with SQL in brackets
    found, usual   the sentence's numbers, if not `observed` and `expected`
#}
{% macro _table_metrics(spec) %}
    {% set is_number = "column_kind in ('integer', 'fraction')" %}
    {% set of_rows, about = (
        " in [found_words]% of rows",
        "; expected about [usual_words][band_words]",
    ) %}
    {% set silence = "hour" if spec.slice == 3600 else "five-minute span" %}
    {% set first_lost = pillars._time_words(
        spec, "local_start + first_lost * " ~ (spec.slice or 0)
    ) %}
    {# Rows that agree in only some columns may be a column's fault, unless there are more of them. #}
    {% set are_copies = (
        "coalesce(row_count > 1.2 * count_expected, false)" if spec.columns else "true"
    ) %}
    {% set metrics = {
        "row_count": {
            "of": "column_kind = 'row'",
            "limit": [0, 0, 0],
            "symptom": "case when observed > expected then 'too_many_rows' else 'too_few_rows' end",
            "weight": "30 - 30 * row_count / nullif(count_expected, 0)",
            "is_wrong": "row_count = 0",
            "words": " loaded [case found when 0 then 'no rows' when 1 then '1 row' else found_words || ' rows' end]",
            "ending": about,
        },
        "duplicate_pct": {
            "of": "column_kind = 'row'",
            "level": "100 - 100 * value_count / nullif(filled_rows, 0)",
            "limit": [5, 1.5, 2],
            "symptom": "'too_many_rows'",
            "weight": "case when " ~ are_copies ~ " then 500 else -100 end",
            "is_wrong": are_copies,
            "words": " has [found_words]% duplicate rows",
        },
        "repeated_pct": {
            "of": "false" if pillars._is_snapshot(spec) else "column_kind in ('text', 'integer') and usual_repeats < 10",
            "level": "repeats",
            "limit": [5, 1.5, 2],
            "symptom": "'too_many_rows'",
            "weight": "300 + score",
            "is_wrong": "usual_score < 1",
            "words": " repeats a value of [column_name]" ~ of_rows,
        },
        "missing_segment_pct": {
            "of": "(column_kind = 'text' or " ~ is_number ~ " and usual_values <= 12) and not follows_calendar",
            "level": "loss_size",
            "limit": [2, 1, 8],
            "symptom": "'too_few_rows'",
            "weight": "loss + case when lost_1 is null then 0 else 1 end - lost_values / 10e0",
            "subject": "lost_digests",
            "found": "floor(lost_share * row_count / 100 + 0.5)",
            "usual": "floor(absent_share * least(row_count / greatest(100 - absent_share, 1), greatest(row_count, count_expected) / 100) + 0.5)",
            "words": " has [case when found > 0 then found_words when is_partial then 'few or no' else 'no' end] rows with [coalesce(lost_segments, lost_count || ' of the usual values of ' || column_name)]",
            "ending": "; expected about [usual_words]",
        },
        "thin_segment_pct": {
            "of": "column_kind = 'text' and filled_periods >= 14",
            "level": "shortfall",
            "limit": [0.5, 1, 1],
            "symptom": "'too_few_rows'",
            "weight": "score",
            "subject": "thin_digest",
            "found": "thin_share",
            "usual": "thin_mean_share",
            "words": " has [coalesce(column_name || ' = ' || thin_label, 'one value of ' || column_name)] in only [found_words]% of rows",
        },
        "missing_time_pct": {
            "of": "column_kind = 'slice'" if spec.slice else "false",
            "level": "greatest(loss - (100 - familiar_share), 0 * loss) / case when lost_values = 1 then 2 else 1 end",
            "limit": [6, 0.3, 6],
            "symptom": "'too_few_rows'",
            "weight": "score",
            "found": "loss",
            "usual": "lost_values",
            "words": " lacks [found_words]% of its usual rows",
            "ending": ": [usual_words] " ~ silence ~ "[case when usual = 1 then '' else 's' end] with few or none, the first from [substr(" ~ first_lost ~ ", 12)]",
        },
        "null_pct": {
            "of": "column_id > 0",
            "level": "100 - 100 * filled_rows / sampled_rows",
            "limit": [3, 1.5, 2],
            "symptom": "'nulls:'",
            "weight": "900 + score",
            "is_wrong": pillars._has_gone_null("score", "usual_score"),
            "words": " has [column_name] null" ~ of_rows,
        },
        "new_value_pct": {
            "of": "column_id > 0 and column_kind <> 'opaque' and not follows_calendar and filled_periods >= 4",
            "level": "rise",
            "limit": [7, 1, 4],
            "weight": "case when " ~ is_number ~ " and risen_label is null then 600 else 800 end + score",
            "subject": "risen_digests",
            "found": "risen_share",
            "usual": "risen_mean_share",
            "words": " has [coalesce(column_name || ' = ' || risen_label, case when usual = 0 then 'a new' else 'one' end || ' value of ' || column_name)]" ~ of_rows,
            "ending": "[case when usual = 0 and risen_label is null then '. `pillars why` names it' else '; usually ' || usual_words || '%' end][coalesce(case when top_loss > risen_share / 2 then '. It seems to replace ' || lost_segments end, '')]",
        },
        "stuck_pct": {
            "of": is_number ~ " and usual_values > 12 and filled_rows > 12 and not is_key",
            "level": "100 - 100 * least(3 * value_count / least(usual_values, filled_rows * usual_variety), 1)",
            "limit": [35, 1.5, 0],
            "weight": "500 + score",
            "found": "value_count",
            "usual": "usual_values",
            "words": " has only [found_words] distinct [case when found = 1 then 'value' else 'values' end] of [column_name]",
            "ending": "; usually [usual_words]",
        },
        "typical": {
            "of": is_number ~ " and magnitude is not null and usual_values >= 1.1",
            "level": "magnitude",
            "limit": [0.15, 3, 0],
            "scale": "exp(greatest(least({0}, 700), -700))",
            "symptom": "'avg:'",
            "weight": "700 + least(score, 99)",
            "is_wrong": "greatest(score, coalesce(mean_move, 0)) >= ln(8e0)",
            "words": " has a typical [column_name] of [found_words]",
            "ending": about,
        },
        "sum": {
            "of": is_number ~ " and total is not null and usual_rows <= 30",
            "level": "sign(total) * ln(1 + abs(total) / unit)",
            "limit": [0.3, 2.5, 0],
            "scale": "sign({0}) * (exp(least(abs({0}), 700)) - 1) * unit",
            "symptom": "'sum:'",
            "is_wrong": "score >= ln(50e0) and total <> 0",
            "words": " has a total [column_name] of [found_words]",
            "ending": about,
        },
        "text_length": {
            "of": "column_kind = 'text' and magnitude is not null and usual_values > 2",
            "level": "magnitude",
            "limit": [0.11, 3, 0],
            "scale": "exp({0}) - 1",
            "words": " has a typical length of [found_words] in [column_name]",
            "ending": about,
        },
        "upper_case_pct": {
            "of": "upper_pct is not null and not follows_calendar",
            "level": "upper_pct",
            "limit": [15, 2, 4],
            "scale": "greatest(least({0}, 100), 0)",
            "words": " has [column_name] in upper case" ~ of_rows,
        },
    } %}
    {{ return(metrics) }}
{% endmacro %}

{# SQL that picks a field by the row's `kind`. #}
{% macro _by_metric(spec, field, otherwise="null") %}
    {% set cases = [] %}
    {% for kind, metric in spec.metrics.items() if field in metric %}
        {% set spelled = (
            "'" ~ metric[field] | replace("[", "' || ") | replace("]", " || '") ~ "'"
        ) %}
        {% set sql = spelled if field in ("words", "ending") else metric[field] %}
        {% do cases.append("when '" ~ kind ~ "' then " ~ sql) %}
    {% endfor %}
    {{ return("case kind " ~ cases | join("\n") ~ " else " ~ otherwise ~ " end") }}
{% endmacro %}
