{# The values of `partition_by`, or of `columns` that stand for them, as one text. With no
   `partition_by` it is empty, not null, so that it can be joined on. #}
{% macro _partition_key(spec, columns=none) %}
    {% set texts = [] %}
    {% for column in columns or spec.partition_by %}
        {% do texts.append("coalesce(cast({} as {}), '(null)')".format(column, spec.sql.string)) %}
    {% endfor %}
    {% set key = texts | join(" || ' | ' || ") %}
    {{
        return(
            pillars._hidden_partition(spec, key)
            if key
            else "cast('' as {})".format(spec.sql.string)
        )
    }}
{% endmacro %}

{# Where a column is private, its groups go by two digests: one would merge a few of 10,000 groups. #}
{% macro _hidden_partition(spec, key) %}
    {% if not spec.get("hides_partitions") %} {{ return(key) }} {% endif %}
    {% set halves = [
        pillars._keyed_digest(spec, key),
        pillars._keyed_digest(spec, key ~ " || '.'"),
    ] %}
    {{ return("('#' || " ~ halves | join(" || ") ~ ")") }}
{% endmacro %}

{# Whether the groups' digests have no key, and must give way to numbers. #}
{% macro _numbers_partitions(spec) %}
    {{ return(spec.get("hides_partitions") and not pillars._digest_key(spec).sql) }}
{% endmacro %}

{# The findings in `source`, each with a `group_label`: #1 for the group with the largest measure. #}
{% macro _with_group_labels(spec, source) %}
    {% set number = "coalesce(cast({} as " ~ spec.sql.double ~ "), 0)" %}
    {% set place = "dense_rank() over (order by group_is_whole, group_size desc, group_total desc, partition_key)" %}
    (
        select *, '#' || cast({{ place }} as {{ spec.sql.string }}) as group_label
        from
            (
                select
                    *,
                    partition_key is null as group_is_whole,
                    max({{ number.format("expected") }}) over (
                        partition by partition_key
                    ) as group_size,
                    sum({{ number.format("observed") }}) over (
                        partition by partition_key
                    ) as group_total
                from {{ source }}
            ) as sized
    ) as labelled
{% endmacro %}

{# A SELECT's rows, unless they hold too many partition_keys. Wrap the first aggregate in this. #}
{% macro _limit_partitions(spec, query) %}
    {% if not spec.partition_by %} {{ return(query) }} {% endif %}
    {% set advice = " groups in {}, and the limit is 10,000. Choose coarser columns or add a where.".format(
        spec.table
    ) %}
    {% set message = "'partition_by gives ' || cast(partition_count as {}) || {}".format(
        spec.sql.string, pillars._text(advice)
    ) %}
    with
        unlimited as ({{ query }}),

        numbered_partitions as (
            select *, dense_rank() over (order by partition_key) as partition_number from unlimited
        ),

        counted_partitions as (
            select *, max(partition_number) over () as partition_count from numbered_partitions
        )

    select *
    from counted_partitions
    where case when partition_count > 10000 then {{ spec.sql.refuse.format(message) }} else true end
{% endmacro %}
