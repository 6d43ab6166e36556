{#
    The findings, from the CTE `series`. One fault moves several series, so a period reports at most
    two: one about its rows and one for a column, or two columns.
#}
{% macro _table_findings(spec, change) %}
    {% set sql = spec.sql %}
    {% set is_charted = "(in_window or periods_ago < {})".format(spec.chart) %}
    {% set in_period = "over (partition by period)" %}

    with
        {# A period that is not mature is judged in the lane of its age, but no column matures fifty-fold. #}
        in_lanes as (
            select
                *,
                periods_ago < mature_age
                and not coalesce(
                    {{
                        sql.any.format(
                            "lane < 0 and kind = 'typical' and score > ln(50e0) and score > score_limit"
                        )
                    }}
                    over (partition by period, column_id, kind),
                    false
                ) as is_young
            from series
            where {{ is_charted }} and not is_dead
        ),

        judged as (
            select
                *,
                case
                    when kind = 'row_count'
                    then count_status
                    when score > score_limit
                    then 'fail'
                    when score_limit is null
                    then 'learning'
                    else 'pass'
                end as status,
                kind in ('row_count', 'duplicate_pct', 'repeated_pct')
                or kind like '%segment_pct'
                or kind = 'missing_time_pct' as is_about_rows,
                {{ pillars._by_metric(spec, "weight", "-100 + score / score_limit") }} as weight,
                {{ pillars._by_metric(spec, "is_wrong", "false") }} as would_be_wrong
            from in_lanes
            where (lane >= 0) = is_young {{ sql.fence }}
        ),

        by_column as (
            select
                *,
                status = 'fail'
                and row_number() over (
                    partition by period, column_id, status order by weight desc, kind
                )
                = 1 as leads_column,
                {# A column's sum and the look of its text follow from almost any other fault. #}
                weight < -50
                and kind <> 'row_count'
                and {{ sql.any.format("status = 'fail' and (weight >= -50 or kind = 'row_count')") }} {{ in_period }}
                as is_effect,
                {# A finding speaks for all that fails of the rows, or of its column. #}
                {{ sql.any.format("status = 'fail' and would_be_wrong") }} over (
                    partition by period, case when is_about_rows then 0 else column_id end
                ) as is_wrong
            from judged
        ),

        by_period as (
            select
                *,
                {% set leads = "(leads_column and not coalesce(is_effect, false))" %}
                {% set place = (
                    "row_number() over (partition by period, is_about_rows, "
                    ~ leads
                    ~ " order by weight desc, column_id)"
                ) %}
                {% set of_rows = (
                    "max(case when "
                    ~ leads
                    ~ " and is_about_rows then 1 else 0 end) "
                    ~ in_period
                ) %}
                case
                    when not {{ leads }}
                    then null
                    when is_about_rows
                    then case when {{ place }} = 1 then 1 end
                    else {{ place }} + {{ of_rows }}
                end as place,
                count(case when {{ leads }} and not is_about_rows then 1 end) {{ in_period }}
                + {{ of_rows }}
                - 2 as unreported
            from by_column
        ),

        shown as (
            select
                *,
                {% for name, of_count, level, otherwise in [
                    ("observed", "row_count", "level", "score"),
                    ("expected", "count_expected", "usual_level", "usual_score"),
                    ("lower_bound", "count_low", "usual_level - score_limit", "0"),
                    (
                        "upper_bound",
                        "count_high",
                        "usual_level + score_limit",
                        "least(score_limit, 100)",
                    ),
                ] %}
                    case
                        kind
                        when 'row_count'
                        then {{ of_count }}
                        {% if loop.first %} when 'sum' then total {% endif %}
                        {% for kind, metric in spec.metrics.items() if "scale" in metric %}
                            when '{{ kind }}' then {{ metric.scale.format(level) }}
                        {% endfor %}
                        else {{ otherwise }}
                    end as {{ name }},
                {% endfor %}
                kind = 'row_count'
                or score_limit is not null
                and {{ sql.any.format("place <= 2") }} over (
                    partition by column_id, kind
                ) as is_listed
            from by_period
        ),

        {# The two numbers of a sentence. #}
        figured as (
            select
                *,
                {{ pillars._by_metric(spec, "found", "observed") }} as found,
                {{ pillars._by_metric(spec, "usual", "expected") }} as usual,
                listed_share * sampled_rows / 100 < filled_rows - 0.5
                or sampled_rows < row_count as is_partial,
                case
                    when lost_values = 1 then 'one' else cast(lost_values as {{ sql.string }})
                end as lost_count,
                column_name
                || ' = '
                || lost_1
                || coalesce(' or ' || lost_2, '')
                || coalesce(' or ' || lost_3, '')
                || case when lost_values > 3 then ' or others' else '' end as lost_segments
            from shown
            where is_listed {{ sql.fence }}
        ),

        {# Each number is spelled once: Trino cannot compile a sentence that spells them all in place. #}
        spelled as (
            select
                *,
                {{ pillars._number(spec, "found_rounded") }} as found_words,
                {{ pillars._number(spec, "usual_rounded") }} as usual_words,
                ' ('
                || {{ pillars._number(spec, "lower_bound") }}
                || ' to '
                || {{ pillars._number(spec, "upper_bound") }}
                || ')' as band_words,
                {{ pillars._period_words(spec) }} as period_words
            from
                (
                    select
                        *
                        {# A percentage is whole, unless that would hide how near 0 or 100 it is. #}
                        {% for name in ["found", "usual"] %}
                            ,
                            case
                                when kind not like '%pct'
                                then {{ name }}
                                when {{ name }} < 1 or {{ name }} between 99 and 100
                                then floor(10 * {{ name }} + 0.5) / 10
                                else floor({{ name }} + 0.5)
                            end as {{ name }}_rounded
                        {% endfor %}
                    from figured {{ sql.fence }}
                ) as rounded {{ sql.fence }}
        ),

        reported as (
            select
                kind
                || case when column_id > 0 then '(' || column_name || ')' else '' end as metric,
                case when row_count is not null then period_start end as period_start,
                observed,
                expected,
                lower_bound,
                upper_bound,
                status,
                {# A period is judged anew while it matures, and when it is overwritten. #}
                case
                    when place <= 2
                    then
                        in_window
                        or period in ({{ (spec.overwritten + [-1]) | join(", ") }})
                        or periods_ago = 1
                        and table_ramps
                        or periods_ago between 1 and case
                            when kind = 'row_count' then {{ spec.late_age }} else mature_age
                        end
                    else in_window and status <> 'fail'
                end as in_window,
                case when place <= 2 then place end as priority,
                {# Without a key, the digests of hidden values mean nothing to the next run. #}
                {% set unkeyed = (
                    [] if spec.has_key else spec.watched | selectattr("is_hidden") | list
                ) %}
                case
                    when status = 'fail' and not {{ pillars._is_among(unkeyed) }}
                    then {{ pillars._by_metric(spec, "subject") }}
                end as subject,
                cast(null as {{ sql.double }}) as size,
                {{ pillars._by_metric(spec, "symptom", "'distribution:'") }}
                || case when is_about_rows then '' else lower(column_name) end as symptom,
                is_wrong,
                {{ spec.subject }} || case
                    when row_count is null
                    then ' has no period that is due yet'
                    when
                        status <> 'fail'
                        and (
                            kind like '%segment_pct'
                            or kind in ('new_value_pct', 'missing_time_pct')
                        )
                    then
                        ' has its usual '
                        || coalesce('values of ' || column_name, 'times')
                        || ' '
                        || period_words
                    else
                        {{ pillars._by_metric(spec, "words") }}
                        || ' '
                        || period_words
                        || case
                            when usual is null
                            then '; still learning, which takes three earlier periods'
                            else
                                {{
                                    pillars._by_metric(
                                        spec, "ending", "'; usually ' || usual_words || '%'"
                                    )
                                }}
                        end
                end
                || case
                    when kind = 'row_count' and periods_ago = 0 and status <> 'fail'
                    then {{ spec.left_out }}
                    else ''
                end
                || case
                    when place = 2 and unreported > 0
                    then
                        '. Also changed: '
                        || cast(unreported as {{ sql.string }})
                        || case when unreported = 1 then ' more column' else ' more columns' end
                    else ''
                end as detail
            from spelled
            {% if change %}
                union all
                select
                    'changed_past',
                    null,
                    null,
                    null,
                    null,
                    null,
                    'fail',
                    true,
                    1,
                    {{ pillars._text(change.subject) }},
                    {{ change.size }},
                    '{{ change.symptom }}',
                    true,
                    {{
                        pillars._text(
                            spec.table ~ " changed its past: " ~ change.scope ~ " " ~ change.words
                        )
                    }}
            {% endif %}
        )

        {{
            pillars._findings(
                spec,
                "reported",
                "has no rows in the last {} periods".format(pillars._grouped(spec.span)),
                {
                    "symptom": "symptom",
                    "is_wrong": "is_wrong",
                    "priority": "priority",
                    "subject": "subject",
                    "size": "size",
                },
            )
        }}
{% endmacro %}
