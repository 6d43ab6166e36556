{#
    A profile is stored as text: entries with commas between them. An entry is a column's id and
    either a digest and its tally, or `=` and the column's fields, with spaces between them.

        3 = 96 96 2  1.5 0.01 0  ,3 ab12cd 64,3 34ef56 32
#}
{# What `_read_profiles` takes, from a SELECT of `_profiles`. The labels are the values that may be named. #}
{% macro _profiles_as_text(spec, profiles) %}
    {% set sql, fields = spec.sql, [] %}
    {% set id = "cast(column_id as {})".format(sql.string) %}
    {% for name in pillars._profile_fields() + ["tally"] %}
        {% do fields.append(
            "coalesce(case when {0} = floor({0}) and abs({0}) < 1e15 then cast({1} as {2}) else cast({0} as {2}) end, '')".format(
                name, sql.floor.format(name), sql.string
            )
        ) %}
    {% endfor %}
    {% set label = sql.json_object.format(
        [
            sql.json_pair.format("labelled_column", "column_id"),
            sql.json_pair.format("labelled_digest", "digest"),
            sql.json_pair.format("label", "label"),
        ]
        | join(", ")
    ) %}
    {% set query %}
        select period, 0 as row_count, {{ sql.join_ordered.format("entries", "column_id") }} as profile, {{ sql.join_ordered.format("labels", "column_id") }} as labels
        from (
            select period, column_id,
                {{ id }} || ' = ' || max({{ fields[:-1] | join(" || ' ' || ") }})
                || coalesce(',' || nullif({{ sql.join_ordered.format(id ~ " || ' ' || digest || ' ' || " ~ fields[-1], "digest") }}, ''), '') as entries,
                nullif({{ sql.join_ordered.format("case when label is not null and is_first then " ~ label ~ " end", "digest") }}, '') as labels
            from (
                select *, period = min(period) over (partition by column_id, digest) as is_first
                from ({{ profiles }}) as profiles
            ) as marked
            group by 1, 2
        ) as by_column
        group by 1
    {% endset %}
    {{ return(query) }}
{% endmacro %}

{# The SELECT of `_profiles`, from a list of {period, lane, text}. A column's fields have a row of their own. #}
{% macro _written_profiles(spec, texts) %}
    {% set rows = [] %}
    {# The lane travels in the last digit, since a dialect splits only `period` and `profile`. #}
    {% for profile in texts if profile.text %}
        {% do rows.append(
            {
                "period": 10 * profile.period | int + profile.lane + 1,
                "profile": profile.text,
            }
        ) %}
    {% endfor %}
    {% set part = (
        "cast(nullif("
        ~ spec.sql.part.format("entry", "{0}")
        ~ ", '') as "
        ~ spec.sql.double
        ~ ")"
    ) %}
    select
        {{ spec.sql.floor.format("period / 10e0") }} as period,
        {{ spec.sql.mod.format("period", 10) }} - 1 as lane,
        column_id,
        digest,
        label,
        case when digest is not null then {{ part.format(3) }} end as tally
        {% for name in pillars._profile_fields() %}
            , case when digest is null then {{ part.format(loop.index + 2) }} end as {{ name }}
        {% endfor %}
    from
        (
            select
                period,
                entry,
                cast({{ spec.sql.part.format("entry", 1) }} as {{ spec.sql.integer }}) as column_id,
                nullif({{ spec.sql.part.format("entry", 2) }}, '=') as digest
            from
                (
                    {{
                        spec.sql.split_entries.format(
                            pillars._listed_rows(
                                spec, rows, {"period": "bigint", "profile": "string"}
                            )
                        )
                    }}
                ) as split_texts
        ) as entries
    left join
        (
            {{
                pillars._listed_rows(
                    spec,
                    spec.labels.values() | list,
                    {
                        "labelled_column": "integer",
                        "labelled_digest": "string",
                        "label": "string",
                    },
                )
            }}
        ) as labels
        on labelled_column = column_id
        and labelled_digest = digest
{% endmacro %}

{# What a changed past compares in a profile: levels by `kind:column`, or by `kind:column:digest`. #}
{% macro _levels(profile, columns) %}
    {% set levels, fields, names = {}, {}, pillars._profile_fields() %}
    {% for entry in profile.text.split(",") if not entry.startswith("-") %}
        {% set parts = entry.split(" ") %}
        {% set name, kind = columns[parts[0] | int - 1] if parts[0] != "0" else ["", "row"] %}
        {% if parts[1] == "=" %}
            {% for field in names %}
                {% set part = parts[loop.index + 1] %}
                {% do fields.update({field: part | float if part else none}) %}
            {% endfor %}
            {% set repeats = (
                100 - 100 * fields.value_count / fields.filled_rows
                if fields.filled_rows
                else none
            ) %}
            {% set most_values = [fields.sampled_rows / 10, 200 if kind == "text" else 12] | min %}
            {% set has_segments = (
                fields.value_count >= (2 if kind == "text" else 1)
                and fields.value_count <= most_values
            ) %}
            {% for measure, level in {
                "duplicate_pct": repeats if kind == "row" else none,
                "repeated_pct": 100 * repeats * profile.rows / (repeats * profile.rows + (100 - repeats) * fields.sampled_rows) if repeats is not none and kind in ("text", "integer") else none,
                "null_pct": 100 - 100 * fields.filled_rows / fields.sampled_rows if kind != "row" else none,
                "length" if kind == "text" else "typical": fields.magnitude,
                "commonest_pct": 0 if kind not in ("row", "opaque") else none,
                "has_segments": 1 if has_segments else none,
                "unlisted_pct": 100 * (fields.unlisted or 0) / fields.sampled_rows,
                "sum": fields.total,
                "absolute_sum": fields.absolute_total,
            }.items() if level is not none %}
                {% do levels.update({measure ~ ":" ~ name: level}) %}
            {% endfor %}
        {% elif kind != "opaque" %}
            {% set share = 100 * parts[2] | float / fields.sampled_rows %}
            {% do levels.update(
                {"commonest_pct:" ~ name: [share, levels["commonest_pct:" ~ name]] | max}
            ) %}
            {% do levels.update({"segment_pct:" ~ name ~ ":" ~ parts[1]: share}) %}
        {% endif %}
    {% endfor %}
    {{ return(levels) }}
{% endmacro %}
