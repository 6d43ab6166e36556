{#
    The findings, from the CTE `series`. One fault moves several series, so a period reports at most
    two: one about its rows and one for a column, or two columns.
#}
{% macro _table_findings(spec, change) %}
    {% set sql = spec.sql %}
    {% set is_charted = "(in_window or periods_ago < {})".format(spec.chart) %}
    {% set in_period = "over (partition by period)" %}
    {# How a level reads as a number. #}
    {% set scales = {
        "typical": "exp(greatest(least({0}, 700), -700))",
        "text_length": "exp({0}) - 1",
        "sum": "sign({0}) * (exp(least(abs({0}), 700)) - 1) * unit",
        "upper_case_pct": "greatest(least({0}, 100), 0)",
    } %}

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
                kind in (
                    'row_count',
                    'duplicate_pct',
                    'repeated_pct',
                    'missing_segment_pct',
                    'thin_segment_pct',
                    'missing_time_pct'
                ) as is_about_rows,
                {# The cause comes before its effects, and of lost rows the account that explains most. #}
                case
                    kind
                    when 'null_pct'
                    then 900 + score
                    when 'new_value_pct'
                    then
                        case
                            when column_kind in ('integer', 'fraction') and risen_label is null
                            then 600
                            else 800
                        end
                        + score
                    when 'typical'
                    then 700 + least(score, 99)
                    when 'duplicate_pct'
                    then 500
                    when 'repeated_pct'
                    then 300 + score
                    when 'missing_segment_pct'
                    then loss + case when lost_1 is null then 0 else 1 end - lost_values / 10e0
                    when 'thin_segment_pct'
                    then score
                    when 'missing_time_pct'
                    then score
                    when 'row_count'
                    then 30 - 30 * row_count / nullif(count_expected, 0)
                    else -100 + score / score_limit
                end as weight,
                case
                    kind
                    when 'row_count'
                    then row_count = 0
                    when 'duplicate_pct'
                    then true
                    when 'repeated_pct'
                    then usual_score < 1
                    when 'null_pct'
                    then {{ pillars._has_gone_null("score", "usual_score") }}
                    when 'typical'
                    then score >= ln(8e0)
                    when 'sum'
                    then score >= ln(50e0) and total <> 0
                    else false
                end as would_be_wrong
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
                        {% for kind, scale in scales.items() %}
                            when '{{ kind }}' then {{ scale.format(level) }}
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
                case
                    kind
                    when 'missing_segment_pct'
                    then floor(lost_share * row_count / 100 + 0.5)
                    when 'thin_segment_pct'
                    then thin_share
                    when 'missing_time_pct'
                    then loss
                    when 'new_value_pct'
                    then risen_share
                    else observed
                end as found,
                case
                    kind
                    when 'missing_segment_pct'
                    then floor(absent_share * row_count / greatest(100 - absent_share, 1) + 0.5)
                    when 'thin_segment_pct'
                    then thin_mean_share
                    when 'missing_time_pct'
                    then lost_values
                    when 'new_value_pct'
                    then risen_mean_share
                    else expected
                end as usual,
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
                {# A maturing column is judged anew at each age. #}
                case
                    when place <= 2
                    then in_window or mature_age > 0 and periods_ago <= mature_age
                    else in_window and status <> 'fail'
                end as in_window,
                case when place <= 2 then place end as priority,
                case
                    when
                        status
                        <> 'fail' {{ "or " ~ pillars._is_among(spec.watched | selectattr("is_hidden") | list) if not spec.has_key }}
                    then null
                    when kind = 'missing_segment_pct'
                    then lost_digests
                    when kind = 'thin_segment_pct'
                    then thin_digest
                    when kind = 'new_value_pct'
                    then risen_digests
                end as subject,
                cast(null as {{ sql.double }}) as size,
                case
                    when status <> 'fail'
                    then null
                    when
                        kind in ('duplicate_pct', 'repeated_pct')
                        or kind = 'row_count'
                        and observed > expected
                    then 'too_many_rows'
                    when is_about_rows
                    then 'too_few_rows'
                    else
                        case
                            kind
                            when 'null_pct'
                            then 'nulls:'
                            when 'typical'
                            then 'avg:'
                            when 'sum'
                            then 'sum:'
                            else 'distribution:'
                        end
                        || lower(column_name)
                end as symptom,
                is_wrong,
                {{ spec.subject }}
                || {{ pillars._table_sentence(spec) }}
                || case
                    when kind = 'row_count' and periods_ago = 0 and status <> 'fail'
                    then {{ spec.left_out }}
                    when kind = 'new_value_pct' and status = 'fail' and top_loss > risen_share / 2
                    then coalesce('. It seems to replace ' || lost_segments, '')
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

{# What follows the table's name in a finding about a row of `spelled`. #}
{% macro _table_sentence(spec) %}
    {% set of_rows = "found_words || '% of rows'" %}
    case
        when row_count is null
        then ' has no period that is due yet'
        when
            status <> 'fail'
            and kind
            in ('new_value_pct', 'missing_segment_pct', 'thin_segment_pct', 'missing_time_pct')
        then
            ' has its usual '
            || case when column_id > 0 then 'values of ' || column_name else 'times' end
            || ' '
            || period_words
        else
            case
                kind
                when 'row_count'
                then
                    ' loaded ' || case
                        found when 0 then 'no rows' when 1 then '1 row' else found_words || ' rows'
                    end
                when 'duplicate_pct'
                then ' has ' || found_words || '% duplicate rows'
                when 'repeated_pct'
                then ' repeats a value of ' || column_name || ' in ' || {{ of_rows }}
                when 'null_pct'
                then ' has ' || column_name || ' null in ' || {{ of_rows }}
                when 'typical'
                then ' has a typical ' || column_name || ' of ' || found_words
                when 'sum'
                then ' has a total ' || column_name || ' of ' || found_words
                when 'text_length'
                then ' has a typical length of ' || found_words || ' in ' || column_name
                when 'upper_case_pct'
                then ' has ' || column_name || ' in upper case in ' || {{ of_rows }}
                when 'new_value_pct'
                then
                    ' has '
                    || coalesce(column_name || ' = ' || risen_label, 'one value of ' || column_name)
                    || ' in '
                    || {{ of_rows }}
                when 'thin_segment_pct'
                then
                    ' has '
                    || coalesce(column_name || ' = ' || thin_label, 'one value of ' || column_name)
                    || ' in only '
                    || {{ of_rows }}
                when 'missing_time_pct'
                then ' lacks ' || found_words || '% of its usual rows'
                else
                    ' has ' || case
                        when found > 0
                        then found_words
                        when
                            listed_share * sampled_rows / 100 < filled_rows - 0.5
                            or sampled_rows < row_count
                        then 'few or no'
                        else 'no'
                    end
                    || ' rows with '
                    || coalesce(
                        lost_segments,
                        case
                            when lost_values = 1
                            then 'one'
                            else cast(lost_values as {{ spec.sql.string }})
                        end
                        || ' of the usual values of '
                        || column_name
                    )
            end
            || ' '
            || period_words
            || case
                when usual is null
                then '; still learning, which takes three earlier periods'
                when kind not like '%pct'
                then '; expected about ' || usual_words || band_words
                when kind = 'missing_segment_pct'
                then '; expected about ' || usual_words
                when kind = 'missing_time_pct'
                then
                    ': '
                    || usual_words
                    || ' {{ "hour" if spec.slice == 3600 else "five-minute span" }}'
                    || case when usual = 1 then '' else 's' end
                    || ' with few or none, the first from '
                    || substr(
                        {{
                            pillars._time_words(
                                spec, "local_start + first_lost * " ~ (spec.slice or 0)
                            )
                        }},
                        12
                    )
                else '; usually ' || usual_words || '%'
            end
    end
{% endmacro %}
