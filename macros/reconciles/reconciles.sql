{% macro reconciles(relation) %}
    {% if not execute %} {{ return("select 1") }} {% endif %}
    {% set spec, other = pillars._reconciled_sides(relation, kwargs) %}
    {% set sql = spec.sql %}
    {% set measured, measures = pillars._measured_sides(spec, other) %}
    {% set metrics = [[0, "'row_count'", "'rows'", "''"]] %}
    {% for column in spec.sums %}
        {% do metrics.append(
            [
                loop.index,
                pillars._text("sum(" ~ column.name ~ ")"),
                pillars._text("sum:" ~ column.name.strip('"`') | lower),
                pillars._text(" has a total " ~ column.name ~ " of "),
            ]
        ) %}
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
                place,
                metric,
                sum_symptom,
                sum_words,
                rows_here,
                rows_there,
                {% for side in ["here", "there"] %}
                    {% for name, form in {
                        side: "total_{0}_{1}",
                        "gross_" ~ side: "gross_{0}_{1}",
                        "one_row_"
                        ~ side: "coalesce(squares_{0}_{1} / nullif(gross_{0}_{1}, 0), 0)",
                    }.items() %}
                        case
                            place
                            when 0
                            then {{ "1" if loop.last else "rows_" ~ side }}
                            {% for column in spec.sums %}
                                when {{ loop.index }} then {{ form.format(loop.index, side) }}
                            {% endfor %}
                        end as {{ name }},
                    {% endfor %}
                {% endfor %}
                {{ sql.mod.format("period_index", 7) }} as weekday
            from filled
            cross join
                {{
                    pillars._inline_rows(
                        "metrics", ["place", "metric", "sum_symptom", "sum_words"], metrics
                    )
                }}
        ),

        compared as (
            select
                *,
                case when rows_here > 0 then here / nullif(there, 0) end as ratio,
                nullif(rows_here, 0) / nullif(rows_there, 0) as row_ratio,
                {{ "true" if spec.ratio else "place > 0" if spec.sum_ratio else "false" }}
                as is_fixed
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
                        and high {{ "or place = 0" if spec.sum_ratio and spec.sums and not spec.ratio }}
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
                    when place > 0
                    then sum_words || {{ pillars._number(spec, "here") }}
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
                    then sum_symptom
                    when is_short
                    then 'too_few_rows'
                    else 'too_many_rows'
                end as symptom,
                is_fixed,
                {# A fixed ratio below 1 is that of a filter, which keeps rows by chance. #}
                row_ratio is null
                or abs(usual_ratio - 1) < 1e-6
                or is_fixed
                and {{
                    (
                        "true"
                        if (spec.ratio or 1) >= 1
                        else "place > 0" if spec.sum_ratio else "false"
                    )
                }} as is_wrong,
                size,
                ratio,
                usual_ratio
            from explained
            {# Rows that are lost or doubled take their amounts with them, and that is one fault. #}
            where place = 0 or status <> 'fail' or size > 3 * coalesce(size_of_rows, -1)
            {% if spec.ratio == 1 %}
                union all
                select
                    '',
                    'untimed_rows',
                    null,
                    here,
                    there,
                    there - margin,
                    there + margin,
                    'fail',
                    {{ pillars._text(spec.table ~ " has ") }}
                    || {{ pillars._count_of(spec, "here", "row") }}
                    || {{ pillars._text(" with no time, and " ~ other.table ~ " ") }}
                    || {{ pillars._number(spec, "there") }}
                    || '; expected them to match',
                    true,
                    case when here < there then 'too_few_rows' else 'too_many_rows' end,
                    true,
                    true,
                    abs(here - there) / greatest(there, 1),
                    null,
                    1
                from
                    (
                        select
                            *,
                            there
                            * {{ 1 if spec.tolerance_pct is none else spec.tolerance_pct }}
                            / 100 as margin
                        from ({{ pillars._untimed_rows(spec, "here") }}) as untimed_here
                        cross join
                            (
                                {{ pillars._untimed_rows(other, "there", spec.to_where) }}
                            ) as untimed_there
                    ) as untimed
                where abs(here - there) > margin
            {% endif %}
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
