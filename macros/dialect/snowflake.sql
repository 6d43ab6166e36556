{# Snowflake's arithmetic on NUMBER is fixed-point, so seconds are cast to a double first. Its arrays
   hold variants, and `get` refuses a negative place. Adding no time turns a DATE into a TIMESTAMP_NTZ. #}
{% macro snowflake__pillars_dialect() %}
    {% set type = "split_part(system$typeof({0}), '[', 1)" %}
    {% set epoch = (
        "(cast(date_part(epoch_microsecond, dateadd(second, 0, {0})) as double) / 1e6)"
    ) %}
    {% set timestamp = "to_timestamp_ntz(cast(({0}) * 1e6 as bigint), 6)" %}
    {% set synonyms = {} %}
    {% for known, names in {
        "decimal": "number dec int integer bigint smallint tinyint byteint",
        "double": "real float4",
        "varchar": "char character nchar nvarchar nvarchar2 varchar2",
        "timestamp": "timestamp_ntz timestampntz",
        "timestamptz": "timestamp_tz",
        "blob": "binary",
    }.items() %}
        {% do synonyms.update(dict.fromkeys(names.split(), known)) %}
    {% endfor %}
    {% set sql = {
        "adapters": ["snowflake"],
        "double": "double",
        "datetime": "timestamp_ntz",
        "zoned": "timestamp_tz",
        "type_synonyms": synonyms,
        "folds_to_upper": true,
        "escapes": {"\\": "\\\\", "'": "''"},
        "log10": "log(10, {0})",
        "any": "boolor_agg({0})",
        "every": "booland_agg({0})",
        "now": epoch.format("current_timestamp()"),
        "epoch": epoch,
        "bucket": "floor(" ~ epoch ~ " / {1})",
        "few_groups": "{0}",
        "is_date": type ~ " = 'DATE'",
        "is_zoned": "regexp_like(" ~ type ~ ", 'TIMESTAMP_L?TZ.*')",
        "timestamp": timestamp,
        "to_local": epoch.format("convert_timezone('UTC', {1}, " ~ timestamp ~ ")"),
        "to_utc": epoch.format("convert_timezone({1}, 'UTC', " ~ timestamp ~ ")"),
        "month_start": epoch.format("dateadd(month, cast(({0}) - 1970 * 12 as integer), date '1970-01-01')"),
        "series": "(select row_number() over (order by seq4()) - 1 as n from table(generator(rowcount => {0} + 1))) as series",
        "find_zone": "select {0} where convert_timezone({0}, current_timestamp()) is not null",
        "uncollated": "collate({0}, '')",
        "matches": "(regexp_instr({0}, {1}) > 0)",
        "matches_whole": "regexp_like({0}, $$({1})$$)",
        "trim_padding": "trim({0}, ' \\t\\r\\n')",
        "grouped": "regexp_replace(reverse(regexp_replace(reverse(cast({0} as varchar)), '([0-9][0-9][0-9])', '\\\\1,')), '^(-?),', '\\\\1')",
        "json_object": "to_json(object_construct_keep_null({0}))",
        "join_ordered": "listagg({0}, ',') within group (order by {1})",
        "json_column": "cast(item.value:{0} as {1}) as {0}",
        "json_rows": "(select {1} from table(flatten(input => parse_json({0}))) as item) as listed",
        "type_name": type,
        "as_text": {
            "variant|array|object|map|geography|geometry": "nullif(to_json(cast({0} as variant)), 'null')",
            "vector|file": none,
            "binary": "hex_encode({0})",
        },
        "longest_query": 1000000,
        "longest_frame": 1000,
        "skips_needless_scans": false,
        "gather": "array_agg({0}) over {1}",
        "percentile_of": "cast(get(array_sort({0}), cast(greatest(ceil({1} * {2}), 1) as integer) - 1) as double)",
        "gather_largest": "array_agg({0}) over {1}",
        "nth_largest": "cast(get(array_sort({0}, false), {1} - 1) as double)",
        "percentile": "percentile_cont({1}) within group (order by cast({0} as double))",
        "as_number": "case when regexp_like(" ~ type ~ ", '(NUMBER|FLOAT|DECFLOAT).*') then try_cast(cast({0} as varchar) as double) end",
        "fence": "",
        "array": "array_construct({0})",
        "join_arrays": "array_cat({0}, {1})",
        "row_hash": "hash({0}, {1})",
        "unpivot": "select period, cast(cell.value as integer) as column_id, cast(get({1}, cell.index) as varchar) as word, cast(get({2}, cell.index) as double) as number from {3}, lateral flatten(input => {0}) as cell",
        "samples": false,
        "split_entries": "select period, cast(piece.value as varchar) as entry from ({0}) as texts, lateral flatten(input => split(profile, ',')) as piece",
        "zoned_types": "time",
        "in_utc": timestamp.format(epoch),
        "newline": "'\\n'",
        "past_the_end": "limit 1 offset 2000000000",
        "plus": "dateadd({2}, {1}, {0})",
        "contains": "contains({0}, {1})",
        "joined": "listagg(distinct {0}, {1}) within group (order by {0})",
        "stored_columns": "select table_name, column_name from {0}.information_schema.columns where table_schema = {2} and table_name ilike 'pillars_stored_%'",
        "replace_view": "create or replace view {0} copy grants as {1}",
    } %}
    {{ return(sql) }}
{% endmacro %}
