{% macro reconciles(relation) %}
    {% if not execute %} {{ return("select 1") }} {% endif %}
    {% set spec, other = pillars._reconciled_sides(relation, kwargs) %}
    {% set sql = spec.sql %}
    {% do pillars._sees(spec, ["too_few_rows", "too_many_rows"]) %}
    {% do pillars._sees(spec, ["sum", "avg"], spec.sum) %}
    {% do pillars._sees(spec, ["nulls"], spec["count"]) %}
    {% for ours, theirs in zip(spec.metrics, other.metrics) if ours.name != theirs.name %}
        {% do pillars._sees(
            spec, [(theirs.name.strip('"`') ~ " as " ~ ours.name.strip('"`')) | lower]
        ) %}
    {% endfor %}
    {% set measured, measures = pillars._measured_sides(spec, other) %}
    {% set change = pillars._changed_match(spec, other) %}
    {% set metrics = [] %}
    {% for metric in spec.metrics %}
        {% set kind, name = metric.kind, metric.name %}
        {% set symptom = ("sum:" if kind == "sum" else "nulls:") ~ name.strip('"`') | lower %}
        {% set texts = [kind, kind ~ "(" ~ name ~ ")" if name else "row_count", symptom, name] %}
        {% set fixed = kind == "sum" and spec.sum_ratio or spec.ratio or "null" %}
        {% do metrics.append([loop.index0, "cast({} as {})".format(fixed, sql.double)]) %}
        {% for text in texts %} {% do metrics[-1].append(pillars._text(text)) %} {% endfor %}
    {% endfor %}
    {% set same_period = "(partition by partition_key, period_index)" %}

    with
        filled as (
            select
                partition_key,
                period_index,
                period_start,
                local_start,
                in_window,
                {% for name in measures %} coalesce({{ name }}, 0) as {{ name }}, {% endfor %}
                {# A table may be younger than the other, or keep fewer periods. #}
                period_index >= first_period
                and (
                    in_window
                    or period_index >= min(case when rows_here > 0 then period_index end) over ()
                    and period_index >= min(case when rows_there > 0 then period_index end) over ()
                )
                and {{
                    pillars._is_reported(
                        spec, "count(case when periods_ago = 0 then 1 end) over ()"
                    )
                }} as is_reported
            from ({{ pillars._every_period(spec, measured, measures) }}) as every_period
            where is_expected
        ),

        by_metric as (
            select
                partition_key,
                period_index,
                period_start,
                local_start,
                in_window,
                is_reported,
                metrics.*,
                rows_here,
                rows_there,
                {# `gross` is the sum of the values' sizes, and `one_row` what a large row adds to it. #}
                {% for side in ["here", "there"] %}
                    {% for name, form, otherwise in [
                        (side, "total_{0}_{1}", "rows_" ~ side),
                        ("gross_" ~ side, "gross_{0}_{1}", "rows_" ~ side),
                        (
                            "one_row_" ~ side,
                            "coalesce(squares_{0}_{1} / nullif(gross_{0}_{1}, 0), 0)",
                            1,
                        ),
                    ] %}
                        case
                            place
                            when 0
                            then {{ otherwise }}
                            {% for metric in spec.metrics[1:] if metric.kind == "sum" or name == side %}
                                when {{ loop.index }} then {{ form.format(loop.index, side) }}
                            {% endfor %}
                            else {{ otherwise }}
                        end as {{ name }},
                    {% endfor %}
                {% endfor %}
                {{ sql.mod.format("period_index", 7) }} as weekday
            from filled
            cross join
                {{
                    pillars._inline_rows(
                        "metrics",
                        [
                            "place",
                            "fixed_ratio",
                            "kind",
                            "metric",
                            "column_symptom",
                            "column_name",
                        ],
                        metrics,
                    )
                }}
        ),

        compared as (
            select
                *,
                case when rows_here > 0 then here / nullif(there, 0) end as ratio,
                nullif(rows_here, 0) / nullif(rows_there, 0) as row_ratio,
                fixed_ratio is not null as is_fixed
            from by_metric
        ),

        {{ pillars._allowed_by_ratio(spec) }},

        judged as (
            select
                *,
                usual_ratio * there as expected,
                here < coalesce(usual_ratio, 1) * there as is_short,
                coalesce(abs(here / nullif(coalesce(usual_ratio, 1) * there, 0) - 1), 1) as size,
                case
                    when rows_here = 0 and rows_there = 0
                    then case when in_window then 'learning' else 'pass' end
                    {# Only a filter's last few rows may all be gone by chance. #}
                    when
                        rows_there = 0
                        or (rows_here = 0 and (rows_there > 3 or usual_ratio is null))
                    then 'fail'
                    {# With `sum_ratio` alone, the sums say whether the rows are right. #}
                    when
                        here
                        between low
                        and high {{ "or place = 0" if spec.sum_ratio and spec.sum and not spec.ratio }}
                        or kind = 'count'
                        and here > high
                    then 'pass'
                    when usual_ratio is null
                    then 'learning'
                    else 'fail'
                end as status
            from allowed
            where is_reported and (place = 0 or row_ratio is not null)
        ),

        explained as (
            select
                *,
                max(case when place = 0 and status = 'fail' then size end) over {{ same_period }}
                as size_of_rows
            from judged
        ),

        reported as (
            select
                partition_key,
                metric,
                period_start,
                here as observed,
                expected,
                case when usual_ratio is not null then low end as lower_bound,
                case when usual_ratio is not null then high end as upper_bound,
                status,
                {{ spec.subject }} || case
                    when kind = 'sum'
                    then
                        ' has a total '
                        || column_name
                        || ' of '
                        || {{ pillars._number(spec, "here") }}
                    when kind = 'count'
                    then
                        ' has '
                        || column_name
                        || ' filled in '
                        || {{ pillars._count_of(spec, "here", "row") }}
                    when here = 0
                    then ' has no rows'
                    else ' has ' || {{ pillars._count_of(spec, "here", "row") }}
                end
                || ' '
                || {{ pillars._period_words(spec) }}
                || {{ pillars._text(", and " ~ other.table ~ " ") }}
                || case
                    when rows_there = 0 then 'none' else {{ pillars._number(spec, "there") }}
                end
                || case
                    when rows_here = 0 and rows_there = 0
                    then ', so there is nothing to compare'
                    when status = 'learning'
                    then '; their usual ratio is not known yet'
                    when usual_ratio is null
                    then ''
                    when abs(usual_ratio - 1) < 1e-6
                    then
                        case
                            when is_fixed
                            then '; expected them to match'
                            else '; they usually match'
                        end
                    else
                        case
                            when is_fixed
                            then '; expected a ratio of '
                            else '; their usual ratio is '
                        end
                        || {{ pillars._number(spec, "usual_ratio") }}
                end as detail,
                in_window,
                case
                    when place > 0
                    then column_symptom
                    when is_short
                    then 'too_few_rows'
                    else 'too_many_rows'
                end as symptom,
                is_fixed,
                {# A fixed ratio below 1 is that of a filter, which keeps rows by chance. #}
                row_ratio is null
                or abs(usual_ratio - 1) < 1e-6
                or fixed_ratio >= 1 {{ "or kind = 'sum'" if spec.sum_ratio }} as is_wrong,
                size,
                ratio,
                usual_ratio
            from explained
            {# Rows that are lost or doubled take their amounts with them, and that is one fault. #}
            where
                place = 0
                or kind = 'sum'
                and status <> 'fail'
                or status = 'fail'
                and size > 3 * coalesce(size_of_rows, -1)
            {% for mismatch in [change, spec.ratio == 1 and pillars._untimed_rows(spec, other)] if mismatch %}
                union all
                select
                    '',
                    metric,
                    null,
                    here,
                    there,
                    null,
                    null,
                    'fail',
                    detail,
                    true,
                    symptom,
                    true,
                    true,
                    abs(here - there) / greatest(abs(there), 1),
                    null,
                    1
                from ({{ mismatch }}) as mismatch
            {% endfor %}
        )

        {% set if_failing = "case when status = 'fail' then {} end" %}
        {{
            pillars._findings(
                spec,
                "reported",
                "and " ~ other.table ~ " have no recent rows, so there is nothing to compare",
                {
                    "symptom": "symptom",
                    "is_wrong": "is_wrong",
                    "is_step": "is_fixed",
                    "subject": if_failing.format(
                        "cast(null as {})".format(sql.string)
                        if not spec.partition_by or spec.hides_partitions
                        else sql.digest.format("partition_key")
                    ),
                    "size": if_failing.format("size"),
                    "ratio": "ratio",
                    "usual_ratio": "usual_ratio",
                },
                empty_status="learning",
            )
        }}
{% endmacro %}
