{# What a profile holds of each column, beside the counts of its common values. `magnitude` is the
   mean logarithm of a number's size or a text's length, and `unlisted` the count of the commonest
   value that is left out. All but the two totals are of the period's `sampled_rows`. #}
{% macro _profile_fields() %}
    {{
        return(
            "sampled_rows filled_rows value_count unlisted magnitude magnitude_error upper_pct total absolute_total".split()
        )
    }}
{% endmacro %}

{#
    A SELECT of the profiles of the periods that pass `scan_filter`: `period`, `column_id`, a common
    value's `digest`, `label` and `tally`, and the column's fields. A column with no common value has
    one row, with no digest. `lane` is -1, for a period as it is now.

    Two columns are made up. 0 is a hash of the whole row, whose repeats are duplicates, and -1 is
    the part of its period in which a row lies, such as the hour of the day.

    `counts` is a SELECT of `period_index` and `row_count`. Given that, large periods are sampled by
    the rows' hash, so that reruns agree and a row's duplicates come with it.
#}
{% macro _profiles(spec, counts=none) %}
    {% set sql = spec.sql %}
    {% set no_word, no_number = (
        "cast(null as " ~ sql.string ~ ")",
        "cast(null as " ~ sql.double ~ ")",
    ) %}
    {% set seconds = sql.floor.format("row_seconds + " ~ pillars._period_shift(spec)) if spec.slice %}
    {% set slice = "floor({} / {}e0)".format(sql.mod.format(seconds, spec.period.seconds), spec.slice) if spec.slice %}
    {% set ids, words, numbers = [-1], [no_word], [slice or no_number] %}
    {% set summed = {"ids": [], "words": [], "numbers": []} %}
    {% for column in spec.watched %}
        {% set name, kind = "column_" ~ column.column_id, column.column_kind %}
        {% do ids.append(column.column_id) %}
        {# Of times, only the likes of 1970-01-01 are told apart: a load that is repeated differs in its load time. #}
        {% do words.append(
            {
                "text": "substr({}, 1, 200)".format(pillars._as_text(sql, name)),
                "time": "case when {0} < {1} or {0} > {2} then 'far' when {0} is not null then 'near' end".format(
                    name, sql.day.format("1970-01-03"), sql.day.format("2100-01-01")
                ),
                "opaque": "case when {} is not null then 'filled' end".format(name),
            }.get(kind, no_word)
        ) %}
        {% do numbers.append(
            "cast({} as {})".format(name, sql.double)
            if kind in ("integer", "fraction")
            else no_number
        ) %}
        {% for sign in ([1, -1] if kind in ("integer", "fraction") and not column.is_key else []) %}
            {% do summed.ids.append(column.column_id) %}
            {% do summed.words.append(no_word) %}
            {% do summed.numbers.append(
                "sum(case when {1} * {0} between 0 and 1e100 then {0} end)".format(
                    numbers[-1], sign
                )
            ) %}
        {% endfor %}
    {% endfor %}
    {% set scanned %}
        select *, {{ pillars._period_at(spec, "row_seconds") if spec.timestamp_column else 0 }} as period
        from (
            select {% for column in spec.watched %} {{ column.sql }} as column_{{ column.column_id }}, {% endfor %}
                {{ pillars._instant(spec, spec.timestamp_column) if spec.timestamp_column and spec.period.unit == "minute"
                    else pillars._wall_clock(spec, spec.timestamp_column) if spec.timestamp_column else "0e0" }} as row_seconds
            from {{ spec.relation }}
            where {{ spec.scan_filter }}
        ) as chosen
    {% endset %}
    {% set packed %}
        select period, cast(row_seconds as {{ sql.double }}) as row_seconds,
            {{ pillars._array(sql, words) }} as words, {{ pillars._array(sql, numbers) }} as numbers
        from ({{ scanned }}) as scanned
    {% endset %}
    {% set extended = sql.join_arrays.format("{0}", sql.array.format("{1}")) %}
    {% set hash = sql.row_hash.format("words", extended.format("numbers", "row_seconds")) %}
    {# Where many rows are alike, a hash would take all of them or none. #}
    {% set is_sampled = (
        counts
        and sql.samples
        and pillars._can_query(spec.relation)
        and pillars._query(
            "select count(distinct {}) * 1e0 / greatest(count(*), 1) as variety from ({} limit 2000) as first_rows".format(
                hash, packed
            )
        )[0][0]
        > 0.8
    ) %}
    {% set sized = (
        spec.watched
        | rejectattr("is_key")
        | selectattr("column_kind", "in", ["integer", "fraction"])
        | list
    ) %}
    {% set texts = spec.watched | selectattr("column_kind", "eq", "text") | list %}
    {% set hidden = spec.watched | selectattr("is_hidden") | list %}
    {% set column = "partition by period, column_id" %}
    {% set sum = "sum({}) over (partition by period, column_id)" %}
    {% set is_whole = "number = floor(number) and abs(number) < 1e15" %}
    {% set value = "coalesce(word, case when {0} then cast({1} as {2}) else cast(number as {2}) end)".format(
        is_whole, sql.floor.format("number"), sql.string
    ) %}

    with
        hashed as (
            select *, {{ hash }} as row_hash
            from ({{ packed }} {{ sql.fence }}) as packed {{ sql.fence }}
        ),

        sampled as (
            select period, words, numbers, cast(row_hash as {{ sql.double }}) as row_hash
            from hashed
            {% if is_sampled %}
                inner join ({{ counts }}) as counts on period_index = period
                {# By way of a prime, since equal columns cancel in the low bits of Postgres's hash. #}
                where
                    {{
                        sql.mod.format(
                            sql.mod.format("row_hash", 1000000007),
                            sql.floor.format(
                                "greatest(row_count / {}, 1)".format(spec.sample_size)
                            ),
                        )
                    }} = 0
            {% endif %}
        ),

        tallies as (
            select
                period,
                column_id,
                word,
                number,
                cast(count(*) as {{ sql.double }}) as tally,
                (column_id < 0 or column_id > 0 and count(*) > 1)
                and (word is not null or number is not null) as is_repeated,
                case
                    when {{ pillars._is_among(sized) }} and abs(number) < 1e100 then number
                end as amount,
                case
                    when {{ pillars._is_among(sized) }} and abs(number) between 1e-100 and 1e100
                    then ln(abs(number))
                    when {{ pillars._is_among(texts) }}
                    then ln(length(word) + 1e0)
                end as magnitude
            from
                (
                    {{
                        sql.unpivot.format(
                            pillars._array(sql, ids + [0]),
                            extended.format("words", no_word),
                            extended.format("numbers", "row_hash"),
                            "sampled",
                        )
                    }}
                ) as cells
            group by 1, 2, 3, 4 {{ sql.fence }}
        ),

        {# Most values occur once, and are pooled before anything is sorted. #}
        pooled as (
            select
                period,
                column_id,
                case when is_repeated then {{ value }} end as value,
                sum(tally) as tally,
                sum(
                    case when word is not null or number is not null then tally else 0 end
                ) as filled_rows,
                count(case when word is not null or number is not null then 1 end) as value_count,
                sum(case when magnitude is not null then tally end) as sized_rows,
                sum(tally * magnitude) as magnitudes,
                sum(tally * magnitude * magnitude) as squares,
                sum(
                    case
                        when word <> lower(word) and word = upper(word)
                        then tally
                        when word <> upper(word)
                        then 0
                    end
                ) as upper_rows,
                sum(case when lower(word) <> upper(word) then tally end) as lettered_rows,
                sum(tally * amount) as total,
                sum(tally * abs(amount)) as absolute_total
            from tallies
            group by 1, 2, 3
        ),

        ranked as (
            select
                period,
                column_id,
                value,
                tally,
                row_number() over (
                    {{ column }}
                    order by value is null, tally desc, {{ sql.digest.format("value") }}
                ) as place,
                {{ sum.format("tally") }} as sampled_rows,
                {{ sum.format("magnitudes") }} / {{ sum.format("sized_rows") }} as magnitude,
                {{ sum.format("squares") }} / {{ sum.format("sized_rows") }} as mean_square,
                100
                * {{ sum.format("upper_rows") }}
                / {{ sum.format("lettered_rows") }} as upper_pct
                {% for name in [
                    "filled_rows",
                    "value_count",
                    "sized_rows",
                    "total",
                    "absolute_total",
                ] %}, {{ sum.format(name) }} as {{ name }} {% endfor %}
            from pooled
        ),

        {% set is_listed %}
            (value is not null and (column_id < 0 or tally * 500 >= sampled_rows and place <= case when value_count <= 12 or value_count <= 200 and {{ pillars._is_among(texts) }} then 80 else 5 end))
        {% endset %}
        listed as (
            select
                *,
                {{ is_listed }} as is_listed,
                {{
                    (
                        "sum(tally) over (partition by column_id, value)"
                        if hidden and not pillars._digest_key(spec).sql
                        else 0
                    )
                }} as value_rows,
                max(case when value is not null and not {{ is_listed }} then tally end) over (
                    {{ column }}
                ) as unlisted,
                {# The sum of a few rows gives their values away. #}
                value_count >= 5
                or not {{ pillars._is_among(spec.watched | selectattr("is_private") | list) }}
                as has_size
            from ranked
        )

    select
        period,
        -1 as lane,
        column_id,
        case
            when is_listed and column_id < 0
            then value
            {% if hidden %}
                when is_listed and {{ pillars._is_among(hidden) }}
                then lpad({{ pillars._value_digest(spec, "value", "value_rows") }}, 6, '0')
            {% endif %}
            when is_listed
            then {{ sql.digest.format("value") }}
        end as digest,
        case
            when not is_listed
            then null
            {# A label is short, and no sentence or email address. Placeholders give nothing away. #}
            when
                {{ pillars._is_among(spec.watched | selectattr("is_shown") | list) }}
                and length(value) <= 50
                and value not like '%@%'
                and value not like '% % % % % %'
                or {{ pillars._is_among(sized | rejectattr("is_private") | list) }}
                and value in ('0', '-1')
            then case when trim(value) = '' then {{ pillars._text("''") }} else value end
        end as label,
        tally,
        sampled_rows,
        filled_rows,
        cast(value_count as {{ sql.double }}) as value_count,
        unlisted,
        case
            when has_size and sized_rows >= 5 then floor(1e5 * magnitude + 0.5) / 1e5
        end as magnitude,
        case
            when has_size
            then
                floor(1e4 * sqrt(abs(mean_square - magnitude * magnitude) / sized_rows) + 0.5) / 1e4
        end as magnitude_error,
        case
            when {{ pillars._is_among(texts) }} then floor(10 * upper_pct + 0.5) / 10
        end as upper_pct,
        {% for name in ["total", "absolute_total"] %}
            case
                when has_size then {{ "exact_" if is_sampled and sized }}{{ name }}
            end as {{ name }}{{ "," if loop.first }}
        {% endfor %}
    from listed
    {% if is_sampled and sized %}
        {# Sums are exact, since a changed value would change the sample. #}
        left join
            (
                select
                    period as summed_period,
                    column_id as summed_column,
                    sum(number) as exact_total,
                    sum(abs(number)) as exact_absolute_total
                from
                    (
                        {{
                            sql.unpivot.format(
                                pillars._array(sql, summed.ids),
                                pillars._array(sql, summed.words),
                                "sums",
                                "(select period, {} as sums from ({}) as scanned group by 1) as summed".format(
                                    pillars._array(sql, summed.numbers), scanned
                                ),
                            )
                        }}
                    ) as cells
                group by 1, 2
            ) as exact
            on summed_period = period
            and summed_column = column_id
    {% endif %}
    where is_listed or place = 1
{% endmacro %}

{% macro _is_among(columns) %}
    {{
        return(
            "column_id in ({})".format(columns | map(attribute="column_id") | join(", "))
            if columns
            else "false"
        )
    }}
{% endmacro %}

{# An array of any length. #}
{% macro _array(sql, items) %}
    {% set first = sql.array.format(items[:100] | join(", ")) %}
    {{
        return(
            sql.join_arrays.format(first, pillars._array(sql, items[100:]))
            if items[100:]
            else first
        )
    }}
{% endmacro %}
