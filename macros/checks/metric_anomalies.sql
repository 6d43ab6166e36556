{% macro metric_anomalies(relation) %}
    {% if not execute %} {{ return("select 1") }} {% endif %}
    {% set spec = pillars._learning_spec(
        "metric_anomalies",
        relation,
        kwargs,
        {
            "metrics": ["list", none],
            "expressions": ["any", none],
            "min_change": ["size", none],
            "max_change_pct": ["size", none],
        },
    ) %}
    {% set metrics = pillars._metrics(spec, kwargs) %}
    {% for metric in metrics if metric.kind not in ("presence", "own") %}
        {% do pillars._sees(
            spec,
            [{"null_pct": "nulls", "empty_pct": "empty"}.get(metric.name, metric.name)],
            [kwargs.get("column_name")],
        ) %}
    {% endfor %}
    {% do pillars._plan_learning(spec) %}
    {% set is_fixed = spec.max_change_pct is not none %}
    {% set by_hour = is_fixed and spec.period.unit == "minute" %}
    {% if by_hour %} {% do spec.update({"seasons": {}, "week": 7}) %} {% endif %}

    {% set values, listed = ["spread"], [] %}
    {% for metric in metrics %}
        {% do values.append("value_" ~ loop.index0) %}
        {% do listed.append(
            [loop.index0, pillars._text(metric.name), pillars._text(metric.kind)]
        ) %}
    {% endfor %}
    {% set measures %}
        select
            {{ pillars._partition_key(spec) }} as partition_key,
            {{ pillars._period_of(spec, spec.timestamp_column) }} as period_index,
            {% for metric in metrics %} cast({{ metric.sql }} as {{ spec.sql.double }}) as value_{{ loop.index0 }}, {% endfor %}
            cast({{ spec.spread }} as {{ spec.sql.double }}) as spread,
            cast(count(*) as {{ spec.sql.double }}) as row_count
        from {{ relation }}
        where {{ spec.scan_filter }}
        group by 1, 2
    {% endset %}
    {% do pillars._profile_series(spec, measures, dict.fromkeys(values, "double")) %}

    {% set symptom %}
        case
            when metric = 'row_count' then case when has_rows then 'nulls' end
            when observed < lower_bound then metric
            when metric = 'null_pct' then 'nulls'
            when metric = 'empty_pct' then 'empty'
            else metric
        end
    {% endset %}
    {% set least = spec.min_change or 0 %}
    {% set by_chance %}
        {% if not is_fixed %}
            when kind = 'typical' then greatest({{ least }}, greatest(5 * coalesce(usual_spread, 0), 3 * outlier_spread) / sqrt(sample_size))
            when kind = 'count' then greatest({{ least }}, least(3 * sqrt(abs(expected)), 2.5))
        {% endif %}
        else {{ least }}
    {% endset %}
    {% set rules = pillars._column_rules(
        1 if spec.min_change is none else least, 0 if is_fixed else 4, by_chance
    ) %}
    {% do rules.update({"restless": "partition_key, series"}) if not is_fixed %}
    {% set keys = ["partition_key", "series"] + (["time_of_day"] if by_hour else []) %}
    {% set carried = "metric kind reading is_new has_rows sample_size mean_share usual_spread outlier_spread unit".split() %}

    with
        readings as (
            select
                {{
                    (
                        ["partition_key", "period", "row_count", "spread"]
                        + spec.timing
                        + spec.seasons
                        | list
                    ) | join(", ")
                }},
                metric,
                kind,
                {% if by_hour %}
                    {{ spec.sql.mod.format(spec.sql.floor.format("local_start"), 86400) }}
                    as time_of_day,
                {% endif %}
                case
                    series
                    when 0
                    then coalesce(value_0, 0 * row_count)
                    {% for metric in metrics[1:] %}
                        when {{ loop.index }} then value_{{ loop.index }}
                    {% endfor %}
                end as reading,
                series
            from ({{ pillars._learning_periods(spec, measures, values) }}) as periods
            cross join {{ pillars._inline_rows("listed", ["series", "metric", "kind"], listed) }}
        ),

        finite as (
            select *, case when abs(reading) < 1e300 then reading end as observed
            from readings {{ spec.sql.fence }}
        ),

        measured as (
            select
                *,
                row_count is null as is_new,
                row_count > 0 as has_rows,
                greatest(coalesce(row_count, 1), 1) as sample_size,
                coalesce(
                    {{
                        pillars._past_mean(
                            "case when kind = 'rate' and observed < 100 then observed end"
                        )
                    }},
                    100
                ) as mean_share,
                exp(
                    {{
                        pillars._past_mean(
                            "case when spread > 0 and spread < 1e300 then ln(spread) end"
                        )
                    }}
                ) as usual_spread,
                {# A few huge values move an average, in a column that has had such values before. #}
                case
                    when metric = 'avg'
                    then
                        least(
                            coalesce(spread, 0),
                            5 * coalesce(
                                max(spread) over (
                                    partition by partition_key, series
                                    order by period
                                    rows between unbounded preceding and 1 preceding
                                ),
                                0
                            )
                        )
                    else 0
                end as outlier_spread,
                case
                    when kind in ('presence', 'count')
                    then 1
                    when kind = 'rate'
                    then 5
                    {# Values of one sign are compared as ratios, and those around zero as differences. #}
                    else
                        coalesce(
                            exp({{ pillars._past_mean("ln(nullif(abs(observed), 0))") }}),
                            1
                        ) * case
                            when abs({{ pillars._past_mean("nullif(sign(observed), 0)") }}) < 0.8
                            then 3
                            else 0.001
                        end
                end as unit
            from finite

        ),

        detected as ({{ pillars._detect_periods(spec, "measured", keys, carried, **rules) }}),

        shown as (
            select
                partition_key,
                metric,
                kind,
                period_start,
                local_start,
                in_window,
                is_dead,
                is_new,
                has_rows,
                observed,
                case
                    when kind <> 'rate'
                    then expected
                    when expected < 0
                    then 0
                    when expected > 100
                    then 100
                    else expected
                end as expected,
                case
                    when kind in ('rate', 'count', 'presence') and lower_bound < 0
                    then 0
                    else lower_bound
                end as lower_bound,
                case
                    when kind = 'rate' and upper_bound > 100 then 100 else upper_bound
                end as upper_bound,
                case
                    when observed is null and reading is not null
                    then 'fail'
                    when
                        status = 'pass'
                        and (kind = 'presence' or metric = 'null_pct' and observed = 100)
                    then 'learning'
                    else status
                end as status
            from detected
            where
                case
                    when kind = 'presence'
                    then is_new and series = 0 or observed = 0 and (in_window or status = 'fail')
                    else reading is not null
                end {{ spec.sql.fence }}
        ),

        judged as (
            select
                *,
                {{ pillars._column_symptom(symptom, kwargs.get("column_name")) }} as symptom,
                case
                    when kind = 'presence' or observed is null
                    then true
                    when kind = 'rate'
                    then {{ pillars._has_gone_null("observed", "expected") }}
                    when kind = 'typical'
                    then {{ pillars._is_other_unit("observed", "expected") }}
                    {# A total also follows the count of rows, and an extreme follows one of them. #}
                    when kind in ('total', 'own')
                    then {{ pillars._is_other_unit("observed", "expected", 50) }}
                end as is_wrong,
                case
                    when metric = 'row_count'
                    then {{ pillars._text(" has no " ~ spec.measurable) }}
                    when kind = 'presence'
                    then ' has no value for ' || metric
                    else
                        ' has '
                        || metric
                        || case
                            when kind = 'own'
                            then ''
                            else {{ pillars._text("(" ~ kwargs.get("column_name") ~ ")") }}
                        end
                        || ' of '
                        || coalesce({{ pillars._number(spec, "observed") }}, 'NaN or infinity')
                end
                || ' '
                || {{ pillars._period_words(spec) }}
                || case
                    when observed is null
                    then ''
                    when status = 'learning' and expected is not null
                    then ', so there is nothing to judge'
                    when kind = 'presence' and metric <> 'row_count'
                    then case when status = 'fail' then '; it usually has one' else '' end
                    else {{ pillars._expectation_words(spec) }}
                end as detail
            from shown
        ),

        {{ pillars._learned_findings(spec, "judged", ["symptom", "is_wrong"]) }}
{% endmacro %}
