{#
    A SELECT with a row for each series and period, from the CTEs `periods` and `column_periods`.
    A series has a `score` that faults raise and business seldom does. It fails above its own high
    percentile, plus a multiple of that percentile's distance from its median, a margin, and what
    chance does to so few rows. The false-alarm budget is the table's: margins grow with the number
    of chances to be wrong, which is its columns times their values.
#}
{% macro _table_series(spec) %}
    {% set sql = spec.sql %}
    {% set is_number = "column_kind in ('integer', 'fraction')" %}
    {# The score of these is how far their level has moved. #}
    {% set is_relative = "kind in ('typical', 'sum', 'text_length', 'upper_case_pct')" %}
    {% set rules = [] %}
    {% for kind, metric in spec.metrics.items() %}
        {% set margin, multiple, rows = metric.limit %}
        {% set widened = ["%.3fe0" % (margin * spec.width), "%.3fe0" % (multiple * spec.width)] %}
        {% do rules.append(["'" ~ kind ~ "'"] + widened + [rows]) %}
    {% endfor %}
    {% set column_types = {
        "column_id": "integer",
        "column_name": "string",
        "column_kind": "string",
        "is_key": "boolean",
        "values_age": "integer",
        "nulls_age": "integer",
    } %}
    {% set columns = [
        {"column_id": 0, "column_kind": "row"},
        {"column_id": -1, "column_kind": "slice"},
    ] %}
    {% for column in spec.watched %}
        {% do columns.append({}) %}
        {% for name in column_types if name in column %}
            {% do columns[-1].update({name: column[name]}) %}
        {% endfor %}
    {% endfor %}
    {% set back = "(partition by lane, {} order by period range between {} preceding and 1 preceding)" %}
    {% set lately, earlier = back.format("column_id", spec.value_memory), back.format(
        "column_id, kind", spec.series_memory
    ) %}
    {% set in_order = "(partition by lane, column_id, kind order by period)" %}
    {% set same_slot = "(partition by lane, column_id, kind, slot order by period)" %}
    {% set percentiles = {
        "usual_score": (earlier, 0.5),
        "often_score": (earlier, 0.9),
        "seldom_score": (earlier, 0.95),
    } %}
    {% set is_charted = (
        "lane in (-1, periods_ago) and periods_ago < " ~ [spec.window_periods, spec.chart]
        | max
    ) %}

    with
        column_habits as (
            select
                *,
                {# Both rows of a pair must be sampled for a repeat to be seen. #}
                {% set repeats = "100 * (filled_rows - value_count) * row_count / nullif((filled_rows - value_count) * row_count + value_count * sampled_rows, 0)" %}
                {{ repeats }} as repeats,
                case when column_kind = 'integer' then 1 else 0.001 end as unit,
                avg({{ repeats }}) over {{ lately }} as usual_repeats,
                avg(nullif(value_count, 0)) over {{ lately }} as usual_values,
                avg(value_count / nullif(filled_rows, 0)) over {{ lately }} as usual_variety,
                count(nullif(value_count, 0)) over {{ lately }} as filled_periods,
                coalesce(avg(row_count) over {{ lately }}, row_count) as usual_rows,
                {# A unit that changed in some rows moves the mean far more than the typical size. #}
                {% set log_mean = "ln(nullif(absolute_total, 0) / nullif(row_count, 0))" %}
                {{ log_mean }} - avg({{ log_mean }}) over {{ lately }} as mean_move,
                {# Such as the month: each period has one value, and it has changed before. #}
                coalesce(
                    value_count = 1
                    and avg(nullif(value_count, 0)) over {{ lately }} < 1.1
                    and max(rise) over {{ back.format("column_id", spec.series_memory) }} > 50,
                    false
                ) as follows_calendar
            from
                (
                    select *, coalesce(profiled_lane, -1) as lane
                    from periods
                    left join column_periods on profiled_period = period
                ) as profiled
            {# An empty period keeps one row. #}
            inner join
                ({{ pillars._listed_rows(spec, columns, column_types) }}) as watched
                on column_id = coalesce(profiled_column, 0)
        ),

        levels as (
            select *, {{ pillars._by_metric(spec, "level") }} as level
            from
                (
                    {{
                        (
                            pillars._ramp_ages(spec, lately)
                            if spec.is_untried
                            else "select *, 0 as ramp_age, false as table_ramps from column_habits"
                        )
                    }}
                ) as aged
            cross join
                {{
                    pillars._inline_rows(
                        "rules", ["kind", "margin", "multiple", "chance_rows"], rules
                    )
                }}
            where {{ pillars._by_metric(spec, "of", "false") }} {{ sql.fence }}
        ),

        recent as (
            select
                *
                {% for n in range(1, 6) %}
                    , lag(level, {{ n }}) over {{ in_order }} as last_{{ n }}
                {% endfor %}
                {% for n in range(1, 4) %}
                    , lag(level, {{ n }}) over {{ same_slot }} as slot_{{ n }}
                {% endfor %}
            from levels
        ),

        {# A level is compared with the last five periods or the last three such weekdays, whichever is nearer. #}
        forecasts as (
            select
                *,
                case
                    when {{ is_relative }} and last_5 is not null
                    then
                        {{
                            pillars._median_of_five(
                                "last_1", "last_2", "last_3", "last_4", "last_5"
                            )
                        }}
                end as recent_level,
                case
                    when slot_3 is not null
                    then {{ pillars._median_of_three("slot_1", "slot_2", "slot_3") }}
                    else slot_1
                end as slot_level
            from recent {{ sql.fence }}
        ),

        scored as (
            select
                *,
                case
                    when abs(level - slot_level) < abs(level - recent_level)
                    then slot_level
                    else recent_level
                end as usual_level,
                case
                    when not {{ is_relative }}
                    then level
                    when abs(level - slot_level) < abs(level - recent_level)
                    then abs(level - slot_level)
                    else abs(level - recent_level)
                end as score,
                case
                    when {{ is_relative }}
                    then 0
                    when slot_2 < slot_1
                    then slot_2
                    else coalesce(slot_1, 0)
                end as slot_score
            from forecasts {{ sql.fence }}
        ),

        remembered as (
            {{ pillars._usual_rates(spec, "scored", "score", percentiles, 7, is_charted) }} {{ sql.fence }}
        ),

        norms as (
            select
                {{
                    "lane period period_start local_start periods_ago in_window is_dead row_count count_expected count_low count_high count_status column_id column_name column_kind is_key kind level usual_level score total mean_move magnitude_error value_count usual_values table_ramps sampled_rows filled_rows listed_share loss absent_share top_loss first_lost lost_values lost_share lost_1 lost_2 lost_3 lost_digests risen_label risen_share risen_mean_share risen_digest risen_digests thin_label thin_share thin_mean_share thin_digest multiple slot_score usual_score usual_score_count".split() | join(
                        ", "
                    )
                }},
                unit,
                {% set values = "case when kind like '%segment_pct' then least(coalesce(usual_values, 10), 200) else 10 end" %}
                margin * (
                    1 + ln(greatest({{ spec.watched | length }} * {{ values }} / 120e0, 1)) / 3
                ) as margin,
                {# Rows that come in clumps go missing in clumps. #}
                chance_rows + case
                    when kind like 'missing%' then 1.25 * (clump_rows - 1) else 0
                end as chance_rows,
                greatest(
                    ramp_age,
                    coalesce(case when kind = 'null_pct' then nulls_age else values_age end, 0)
                ) as mature_age,
                sampled_rows * case
                    when kind = 'repeated_pct' then sampled_rows / row_count else 1
                end as evidence_rows,
                {# What happens every few weeks, as when coupons rotate, must be learned too. #}
                case
                    when kind = 'new_value_pct' then seldom_score else often_score
                end as high_score
            from remembered
        )

    select
        *,
        case
            when usual_score is null or score is null
            then null
            {# A column that has gone all null is not learned within days, as a lesser change is. #}
            when
                kind = 'null_pct'
                and score = 100
                and (
                    usual_score < 50
                    and slot_score < 50
                    and row_count >= 20
                    or lane >= 0
                    and row_count * (100 - greatest(high_score, slot_score)) >= 2000
                )
            then least(99, usual_score + margin)
            {# The margin is wider while there are few scores to learn from. #}
            when kind in ('typical', 'sum', 'text_length')
            then
                sqrt(
                    power(
                        greatest(
                            {# One that is mostly calm and at times far off, as visibility is, may go further still. #}
                            high_score
                            + multiple
                            * (high_score - usual_score)
                            * least(greatest(high_score / greatest(4 * usual_score, 1e-4), 1), 4),
                            case
                                when kind = 'sum'
                                then 3 / sqrt(exp(abs(usual_level)))
                                else 3 * magnitude_error
                            end
                        ),
                        2
                    )
                    + power(margin * (1 + 14e0 / usual_score_count), 2)
                )
            else
                {# A share that is often high still has to stop short of all rows. #}
                greatest(
                    high_score
                    + least(multiple * (high_score - usual_score), (100 - high_score) / 3),
                    slot_score
                )
                + margin
                * case
                    {# One big order may fill a quiet day, where others have stood out before. #}
                    when kind = 'new_value_pct' and is_key
                    then least(1.5 + high_score / 2, 4)
                    {# Humidity rests at 100 in fog. #}
                    when kind = 'new_value_pct' and {{ is_number }}
                    then 3
                    {# A column that often has nulls has bad days of its own. #}
                    when kind = 'null_pct' and high_score > 1
                    then 2.5
                    else 1
                end
                + 3 * sqrt(abs(usual_score * (100 - usual_score)) / evidence_rows)
                + 100 * chance_rows / evidence_rows
        end as score_limit
    from norms
    where lane in (-1, periods_ago) {{ sql.fence }}
{% endmacro %}
