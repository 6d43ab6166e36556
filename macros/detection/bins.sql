{#
    A SELECT that counts rows by period and bin, in one scan. Its `partition_key` is six characters for the
    bin, such as `text03` or `size07`, and then the group. Numbers with over 20 values fall into tenths of the rows. Otherwise
    the 20 values with the largest count in any period are bins, and the rest share one.
#}
{% macro _bin_counts(spec) %}
    {% set third_digit = "power(10e0, floor({}) - 2)".format(
        spec.sql.log10.format("abs(number)")
    ) %}
    {% set counts %}
        select partition_key, period_index,
            {# Three significant digits keep this first aggregate small. #}
            case
                when number = floor(number) and abs(number) < 10000 then number
                when abs(number) < 1e-300 then 0
                when abs(number) < 1e300
                then floor(number / {{ third_digit }} + 1e-6) * {{ third_digit }}
            end as number,
            case when abs(number) < 1e300 then null else coalesce(cast(raw as {{ spec.sql.string }}), '(null)') end as category,
            min(number) as least_number,
            max(number) as most_number,
            sum(weight) as row_count
        from (
            select {{ pillars._partition_key(spec) }} as partition_key,
                {{ pillars._period_of(spec, spec.timestamp_column) }} as period_index,
                {{ spec.column_name }} as raw,
                {{ spec.sql.as_number.format(spec.column_name) }} as number,
                {{ spec.row_count_column or 1 }} as weight
            from {{ spec.relation }}
            where {{ spec.scan_filter }} {{ spec.sql.fence }}
        ) as scanned
        where weight > 0
        group by 1, 2, 3, 4
    {% endset %}
    {% set types = {
        "category": "string",
        "number": "double",
        "least_number": "double",
        "most_number": "double",
    } %}
    {% if pillars._shows_values(spec, spec.arguments.column_name) %}
        {% do pillars._profile_series(spec, counts, types) %}
    {% elif pillars._can_recall(spec) %}
        {# A digest can stand for a value that may not be named, but cannot be put into a range. #}
        {% set value = "coalesce(category, cast(number as " ~ spec.sql.string ~ "))" %}
        {% set digested = dict.fromkeys(types, "cast(null as " ~ spec.sql.double ~ ")") %}
        {% do digested.update(
            {
                "category": "case when category = '(null)' then category else "
                ~ pillars._keyed_digest(spec, value)
                ~ " end"
            }
        ) %}
        {% set is_number = pillars._type_of(spec, spec.column_name)[1] == "number" %}
        {% do pillars._profile_series(spec, counts, types, digested, 20 if is_number else none) %}
    {% endif %}
    {% set by_number = (
        "(partition by partition_key order by "
        ~ spec.sql.nulls_last.format("number")
        ~ ")"
    ) %}
    {% set by_value = (
        "(partition by partition_key, "
        ~ spec.sql.window_key.format("number")
        ~ ", category)"
    ) %}
    with
        tallied as (
            select
                *,
                max(row_count) over {{ by_value }} as peak,
                dense_rank() over {{ by_number }} as number_rank,
                sum(case when number is not null then row_count end) over {{ by_number }}
                as rows_up_to,
                sum(row_count) over {{ by_value }} as value_rows,
                sum(case when number is not null then row_count end) over (
                    partition by partition_key
                ) as number_rows
            from ({{ pillars._limit_partitions(spec, counts) }}) as value_counts

        ),

        ranked_values as (
            select
                *,
                max(case when number is not null then number_rank end) over (
                    partition by partition_key
                ) as number_count,
                dense_rank() over (
                    partition by partition_key, number is null order by peak desc, category
                ) as text_rank
            from tallied
        ),

        binned as (
            select
                *,
                case when number is null then 'text' else 'size' end as bin_kind,
                case
                    when number is null
                    then least(text_rank, 21)
                    when number_count <= 20
                    then number_rank
                    else
                        cast(
                            floor(
                                10 * (rows_up_to - value_rows / 2e0) / number_rows
                            ) as {{ spec.sql.bigint }}
                        )
                end as bin_rank
            from ranked_values
        )

    select
        bin_kind
        || lpad(cast(bin_rank as {{ spec.sql.string }}), 2, '0')
        || partition_key as partition_key,
        period_index,
        cast(sum(row_count) as {{ spec.sql.double }}) as row_count,
        min(
            case when bin_rank > 20 then '(other values)' else substr(category, 1, 80) end
        ) as category,
        min(least_number) as least_number,
        max(most_number) as most_number
    from binned
    group by 1, 2
{% endmacro %}
