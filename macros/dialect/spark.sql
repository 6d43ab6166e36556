{# Spark's TIMESTAMP has a zone, and its TIMESTAMP_NTZ has none. It would replace `${name}` in a
   literal by a setting. Its hash skips nulls, so that the arrays are hashed as text. Over VALUES, it fails
   to compile `typeof`, and logs a long error. Its analyzer gives up after 100 passes, but gives a
   lateral subquery passes of its own. #}
{% macro spark__pillars_dialect() %}
    {% set epoch = "(case when typeof({0}) = 'timestamp' then unix_micros(cast({0} as timestamp)) / 1e6 else cast(cast(cast({0} as timestamp_ntz) - timestamp_ntz '1970-01-01' as decimal(18, 6)) as double) end)" %}
    {% set timestamp = "(timestamp_ntz '1970-01-01' + interval '1' second * ({0}))" %}
    {# Two appends to a Parquet table share a folder of temporary files, and one would delete the other's.
       With these options each file goes straight to its place. #}
    {% set parquet = "using parquet options ('mapreduce.fileoutputcommitter.algorithm.version' = '2', 'mapreduce.fileoutputcommitter.cleanup.skipped' = 'true', 'mapreduce.fileoutputcommitter.marksuccessfuljobs' = 'false')" %}
    {% set sql = {
        "adapters": ["spark", "databricks"],
        "string": "string",
        "double": "double",
        "datetime": "timestamp_ntz",
        "zoned": "timestamp",
        "type_synonyms": {
            "float": "real",
            "short": "smallint",
            "byte": "tinyint",
            "timestamp_ltz": "timestamp",
        },
        "quote": "`",
        "escapes": {"\\": "\\\\", "'": "\\'", "${": "$\\{"},
        "inline_rows": "(select inline(array({0}))) as {1}",
        "inline_row": "struct({1})",
        "now": "(unix_micros(current_timestamp()) / 1e6)",
        "epoch": epoch,
        "bucket": "floor(" ~ epoch ~ " / {1})",
        "few_groups": "{0}",
        "is_date": "typeof({0}) = 'date'",
        "is_zoned": "typeof({0}) = 'timestamp'",
        "timestamp": timestamp,
        "to_local": "(unix_micros(from_utc_timestamp(timestamp_seconds({0}), {1})) / 1e6)",
        "to_utc": "(unix_micros(to_utc_timestamp(timestamp_seconds({0}), {1})) / 1e6)",
        "month_start": "(unix_date(add_months(date '1970-01-01', cast(({0}) - 1970 * 12 as int))) * 86400e0)",
        "series": "(select explode(sequence(0, {0})) as n) as series",
        "find_zone": "select {0} where try_cast('2000-01-01 12:00:00 ' || {0} as timestamp) is not null",
        "matches": "regexp_like({0}, {1})",
        "matches_whole": "regexp_like({0}, r'\\A({1})\\z')",
        "trim_end": "trim(trailing {1} from {0})",
        "grouped": "format_number({0}, 0)",
        "decimals": "cast(cast({0} as decimal(9, {1})) as string)",
        "json_object": "to_json(named_struct({0}), map('ignoreNullFields', 'false'))",
        "join_ordered": "array_join(sort_array(collect_list(case when {0} is not null then struct({1} as place, {0} as piece) end)).piece, ',')",
        "json_rows": "(select inline(from_json({0}, 'array<struct<{1}>>'))) as listed",
        "refuse": "cast(raise_error({0}) as boolean)",
        "type_name": "typeof({0})",
        "as_text": {"array|map|struct|variant": "to_json({0})", "binary": "hex({0})"},
        "apart": "select apart.* from (select 1) as one_row, lateral ({0}) as apart",
        "skips_needless_scans": false,
        "gather": "collect_list({0}) over {1}",
        "percentile_of": "get(sort_array({0}), cast(ceil({1} * {2}) as int) - 1)",
        "gather_largest": "collect_list({0}) over {1}",
        "nth_largest": "get(sort_array({0}, false), {1} - 1)",
        "percentile": "percentile({0}, {1})",
        "as_number": "case when regexp_like(typeof({0}), '^([a-z]*int|float|double|decimal.*)$') then cast(cast({0} as string) as double) end",
        "fence": "",
        "detector_fence": "limit 2147483647",
        "array": "array({0})",
        "row_hash": "xxhash64(to_json({0}), to_json({1}))",
        "unpivot": "select period, inline(arrays_zip({0}, {1}, {2})) as (column_id, word, number) from {3}",
        "samples": false,
        "split_entries": "select period, explode(split(profile, ',')) as entry from ({0}) as texts",
        "zoned_types": "time",
        "in_utc": timestamp.format(epoch),
        "newline": "'\\n'",
        "past_the_end": "limit 1 offset 2000000000",
        "plain_epoch": "cast(cast({0} - timestamp_ntz '1970-01-01' as decimal(18, 6)) as double)",
        "contains": "instr({0}, {1}) > 0",
        "joined": "array_join(sort_array(collect_set({0})), {1})",
        "stored_columns": none,
        "table_format": parquet if adapter.type() == "spark" else "",
        "add_column": "alter table {0} add columns ({1})",
        "documents_new_views": true,
    } %}
    {{ return(sql) }}
{% endmacro %}

{% macro databricks__pillars_dialect() %}
    {{ return(pillars.spark__pillars_dialect()) }}
{% endmacro %}
