{#
    The forecast with a band: one SELECT that judges each row of a series against earlier rows only.
    docs/detection.md explains the method. `series` is named once, so Trino scans it once.

    `series` is a CTE with `keys`, which name one series; `period`, an integer; the spec's `timing` and
    `seasons`; and `observed`, a double, where null is neither judged nor learned from. Of two seasons,
    the second is a shorter cycle that stands in for the first. `carry` names other columns to keep.

    The other arguments are rules, mostly SQL about kept columns. By default the series are counts.

    wanted       which rows to return. Ask for few: each costs a percentile
    backtest     which rows' errors size the band; must include the wanted rows
    memory       how many earlier rows' errors size the band
    outages      series in which an unexpected zero fails and is never learned
    outage_at    what the series shows in an outage, if not zero: 100 for a percentage of nulls
    row_size     how much one row adds to the series. Tiny series are often empty
    is_total     series of totals, which vary more than averages
    unit         the size below which changes are judged in absolute, not relative, terms
    min_change   a change this small always passes. It may name `expected`
    min_rise     the same for a rise, if that differs
    restless     the keys that a column's series share, to learn how far it tends to jump

    Returns the kept columns with `expected`, `lower_bound` and `upper_bound` (null on a side that
    is not watched) and `status`: pass, fail, or learning with fewer than three earlier rows.
#}
{% macro _detect_periods(spec, series, keys, carry=[]) %}
    {% set kept = (keys + ["period", "observed"] + spec.timing + carry) | join(", ") %}
    {% set rules = dict(
        pillars._detector_constants(),
        key=keys | join(", "),
        kept=kept,
        state=kept ~ ", is_learned, before_outage",
        wanted="is_wanted",
        backtest="periods_ago < "
        ~ ([spec.window_periods, spec.chart] | max + spec.backtest),
        memory=spec.chart + spec.backtest,
        outages="true",
        outage_at="0",
        row_size="1",
        is_total="true",
        unit="1",
        min_change="3 * sqrt(abs(expected) + 1)",
        restless=none,
        sensitivity=spec.sensitivity,
        min_change_pct=spec.get("min_change_pct"),
    ) %}
    {% do rules.update(kwargs) %}
    {% set sql, direction, fixed_pct = (
        spec.sql,
        spec.get("direction"),
        spec.get("max_change_pct"),
    ) %}
    {# The billionth keeps rounding from failing a value that is on the bound. #}
    {% set relative = "abs(expected) * %.9f" % (
        [rules.min_change_pct or 0, fixed_pct or 0] | max / 100 + 1e-9
    ) %}
    {% set before, after = sql.apart.split("{0}") %}
    {{ before }}
    with
        {{ pillars._outage_ctes(spec, series, rules) }}
        {{ pillars._forecast_ctes(spec, rules) }}
        {{ pillars._restlessness_ctes(spec, rules) if rules.restless }}
        {{ pillars._error_ctes(spec, rules) }}
        {{ pillars._band_ctes(spec, rules) }}
        bounded as (
            select
                {{ kept }},
                expected,
                is_early_zero,
                case
                    when {{ direction != "spike" }} and expected is not null
                    then
                        least(
                            {{ "band_low" if fixed_pct is none else "expected" }},
                            expected - {{ relative }},
                            expected - case when is_learned then {{ rules.min_change }} else 0 end
                        )
                end as lower_bound,
                case
                    when {{ direction != "drop" }} and expected is not null
                    then
                        greatest(
                            {{ "band_high" if fixed_pct is none else "expected" }},
                            expected + {{ relative }},
                            expected + case
                                when is_learned or observed < expected
                                then {{ rules.get("min_rise", rules.min_change) }}
                                else 0
                            end
                        )
                end as upper_bound
            from banded {{ sql.fence }}
        )
    select
        {{ kept }},
        expected,
        lower_bound,
        upper_bound,
        case
            when observed < lower_bound or observed > upper_bound
            then 'fail'
            when expected is null or is_early_zero
            then 'learning'
            else 'pass'
        end as status
    from bounded {{ sql.detector_fence }} {{ after }}
{% endmacro %}
