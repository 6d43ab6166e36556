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

{% macro _hidden_partition(spec, key) %}
    {{ return(pillars._group_digest(spec, key) if spec.get("hides_partitions") else key) }}
{% endmacro %}

{# Two digests, since one would merge a few of 10,000 groups. #}
{% macro _group_digest(spec, key) %}
    {% set first = pillars._keyed_digest(spec, key) %}
    {{ return("('#' || {} || {})".format(first, pillars._keyed_digest(spec, key ~ " || '.'"))) }}
{% endmacro %}

{# What a group is called in findings. Without a key for digests, a private one is called `number`. #}
{% macro _group_label(spec, key, number=none) %}
    {% set has_key = pillars._digest_key(spec).sql %}
    {% if spec.get("hides_partitions") %}
        {{ return(key if has_key else number or key) }}
    {% endif %}
    {% set is_personal = spec.sql.matches.format(
        spec.sql.uncollated.format(key), pillars._text(pillars._personal_values())
    ) %}
    {% set label = pillars._group_digest(spec, key) if has_key else number or key %}
    {{ return("case when {} then {} else {} end".format(is_personal, label, key)) }}
{% endmacro %}

{# The findings in `source`, each with a `group_label`. #1 is the group with the largest measure. #}
{% macro _with_group_labels(spec, source) %}
    {% set measure = "coalesce(cast({} as " ~ spec.sql.double ~ "), 0)" %}
    {% set place = "dense_rank() over (order by case when partition_key is null then 1 else 0 end, group_size desc, group_total desc, partition_key)" %}
    {% set number = "'#' || cast({} as {})".format(place, spec.sql.string) %}
    (
        select *, {{ pillars._group_label(spec, "partition_key", number) }} as group_label
        from
            {% if pillars._digest_key(spec).sql %} {{ source }}
            {% else %}
                (
                    select
                        *,
                        max({{ measure.format("expected") }}) over (
                            partition by partition_key
                        ) as group_size,
                        sum({{ measure.format("observed") }}) over (
                            partition by partition_key
                        ) as group_total
                    from {{ source }}
                ) as sized
            {% endif %}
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
