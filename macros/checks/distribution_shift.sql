{% macro distribution_shift(relation) %}
    {% if not execute %} {{ return("select 1") }} {% endif %}
    {% set spec = pillars._learning_spec(
        "distribution_shift", relation, kwargs, {"show_values": ["list", []]}
    ) %}
    {% if not spec.column_name or not spec.timestamp_column %}
        {% do pillars._refuse(
            spec,
            "it needs `timestamp_column`, and `column_name` or to stand under a column",
        ) %}
    {% endif %}
    {% do pillars._sees(spec, ["distribution", "nulls"], [kwargs.column_name]) %}
    {% do pillars._plan_learning(spec) %}
    {% set least_move, deviations = {"low": (8, 6), "medium": (3, 4.5), "high": (1, 3.5)}[
        spec.sensitivity
    ] %}
    {% set group = "substr(partition_key, 7)" %}
    {% set bins = pillars._learning_periods(
        spec,
        pillars._bin_counts(spec),
        ["category", "least_number", "most_number"],
        group,
    ) %}
    {% set timing = (["period"] + spec.timing + spec.seasons | list) | join(", ") %}
    {% set lately = "(partition by partition_key, series order by period rows between {} preceding and 1 preceding)".format(
        [spec.window_periods + 6, spec.sql.longest_frame] | min
    ) %}
    {% set rules = dict(
        pillars._column_rules(least_move, deviations),
        restless="partition_key, regular_bin",
    ) %}
    {% set carried = "kind unit total sample_size mean_share is_early regular_bin category least_number most_number".split() %}

    with
        totalled as (
            select
                {{ timing }},
                {{ group }} as partition_key,
                substr(partition_key, 1, 6) as bin,
                row_count,
                sum(row_count) over (partition by {{ group }}, period) as total,
                sum(case when category <> '(null)' or category is null then row_count end) over (
                    partition by {{ group }}, period
                ) as value_count,
                partition_key
                = min(partition_key) over (partition by {{ group }}, period) as is_first_bin,
                min(category) over (partition by partition_key) as category,
                min(least_number) over (partition by partition_key) as least_number,
                max(most_number) over (partition by partition_key) as most_number
            from ({{ bins }}) as periods
        ),

        {# Beside its bins' shares, each group has its count of rows, as the bin with no name. #}
        shares as (
            select
                {{ timing }},
                partition_key,
                total,
                category,
                least_number,
                most_number,
                case when is_count then '' else bin end as series,
                case
                    when is_count then 'presence' when category = '(null)' then 'rate' else 'share'
                end as kind,
                case when is_count then 1 else 5 end as unit,
                {# A period with only nulls must teach the other bins nothing. #}
                case
                    when is_count
                    then total
                    when value_count > 0 or category = '(null)'
                    then 100 * row_count / nullif(total, 0)
                end as observed
            from totalled
            cross join {{ pillars._inline_rows("copies", ["is_count"], [["false"], ["true"]]) }}
            where is_first_bin or not is_count
        ),

        measured as (
            select
                *,
                nullif(total, 0) as sample_size,
                coalesce(
                    {{ pillars._past_mean("case when observed < 100 then observed end") }}, 100
                ) as mean_share,
                period - min(period) over (partition by partition_key, series)
                < {{ spec.week }} as is_early,
                {# Values that come and go share their restlessness; one that is always there has its own. #}
                case
                    when
                        series = ''
                        or {{ pillars._past_mean("sign(observed)") }} >= 0.9
                        and coalesce(category, '') <> '(other values)'
                    then series
                end as regular_bin
            from shares

        ),

        detected as (
            {{
                pillars._detect_periods(
                    spec, "measured", ["partition_key", "series"], carried, **rules
                )
            }}
        ),

        moves as (
            select
                *,
                abs(observed - expected) as moved,
                case
                    when observed < expected then expected - lower_bound else upper_bound - expected
                end as allowed,
                case
                    when expected < 0 then 0 when expected > 100 then 100 else expected
                end as usual,
                {# The share has stayed where it was when it failed. #}
                count(case when status = 'fail' then 1 end) over {{ lately }} > 1
                and abs(
                    observed - avg(case when status = 'fail' then observed end) over {{ lately }}
                ) < abs(
                    observed - avg(case when status = 'fail' then expected end) over {{ lately }}
                ) as has_stayed
            from detected
            where
                (series = '') = (sample_size is null)
                and (series <> '' or in_window or status = 'fail')
                and (series = '' or observed is not null) {{ spec.sql.fence }}
        ),

        ranked as (
            select
                *,
                row_number() over (
                    partition by partition_key, period
                    order by
                        floor(1e6 * moved / nullif(allowed, 0) + 0.5) desc nulls last,
                        observed desc,
                        series
                ) as place,
                {{ spec.sql.any.format("has_stayed") }} over (
                    partition by partition_key, period
                ) as is_learned_change
            from moves
        ),

        worded as (
            select
                *,
                case
                    when place = 1 or place <= 3 and moved > allowed / 2
                    then
                        {% if pillars._shows_values(spec, kwargs.column_name) %}
                            coalesce(
                                category,
                                {{ pillars._number(spec, "least_number") }} || case
                                    when most_number > least_number
                                    then ' to ' || {{ pillars._number(spec, "most_number") }}
                                    else ''
                                end
                            )
                        {% else %}
                            case
                                when category in ('(null)', '(other values)')
                                then category
                                when place > 1
                                then 'another'
                                when most_number > least_number
                                then 'one range'
                                else 'one value'
                            end
                        {% endif %}
                        || ' is '
                        || {{ spec.sql.decimals.format("observed", 1) }}
                        || '% (expected '
                        || {{ spec.sql.decimals.format("usual", 1) }}
                        || '%)'
                end as words
            from ranked
            where place <= 3
        ),

        worst as (
            select
                *,
                words || coalesce(
                    ', ' || lead(words) over (partition by partition_key, period order by place), ''
                )
                || coalesce(
                    ', ' || lead(words, 2) over (partition by partition_key, period order by place),
                    ''
                ) as movers,
                category = '(null)' and observed = 100 as is_all_null
            from worded

        ),

        judged as (
            select
                partition_key,
                period_start,
                in_window,
                is_dead,
                total is null as is_new,
                'shift_points' as metric,
                is_learned_change and in_window and status = 'pass' as is_new_normal,
                {{
                    pillars._column_symptom(
                        "case when series= '' then null when is_all_null then 'nulls' else 'distribution' end",
                        kwargs.column_name,
                    )
                }}
                as symptom,
                series = ''
                or category = '(null)'
                and {{ pillars._has_gone_null("observed", "usual") }} as is_wrong,
                case when series <> '' then moved end as observed,
                case when series <> '' then 0 * moved end as expected,
                null as lower_bound,
                case when series <> '' then allowed end as upper_bound,
                case
                    when status = 'pass' and (is_early or series = '' or is_all_null)
                    then 'learning'
                    else status
                end as status,
                case
                    when series = ''
                    then ' has no rows '
                    when is_all_null
                    then {{ pillars._text(" has only nulls in " ~ kwargs.column_name ~ " ") }}
                    when status = 'fail'
                    then {{ pillars._text(" has a changed mix of " ~ kwargs.column_name ~ " ") }}
                    when is_early or status = 'learning'
                    then
                        {{
                            pillars._text(
                                " has too little history to judge the mix of "
                                ~ kwargs.column_name
                                ~ " "
                            )
                        }}
                    else {{ pillars._text(" has its usual mix of " ~ kwargs.column_name ~ " ") }}
                end
                || {{ pillars._period_words(spec) }}
                || case
                    when status = 'fail' and series <> '' and not coalesce(is_all_null, false)
                    then ': ' || movers
                    else ''
                end as detail
            from worst
            where place = 1
        ),

        {{ pillars._learned_findings(spec, "judged", ["symptom", "is_wrong", "is_new_normal"]) }}
{% endmacro %}
