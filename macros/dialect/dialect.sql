{#
    The SQL that differs between databases, as format strings: `sql.epoch.format("created_at")`.
    A database's dialect is one dict of those that differ from the defaults below, which are Postgres's.

    adapters           the adapters that it is for. dbt would also dispatch those that descend from
                       them, such as Redshift from Postgres, whose SQL is not the same
    string, double, bigint, integer, boolean, date, datetime
                       names of types, for `cast(x as {{ sql.double }})`. A datetime has no zone
    decimal(precision, scale)   the same
    type_synonyms      the database's own names of types, each with the name that `_is_same_type` knows
    quote              the character around a quoted name
    folds_to_upper     whether a name without quotes stands for its upper case
    escapes            what to replace in a literal, in order
    inline_rows(rows, alias, columns)   a small table, from `inline_row(values, values with their
                       aliases)`s that are joined by `between_rows`. BigQuery refuses a long UNION
    floor(number)      rounded down, as a bigint
    mod(a, b)          the remainder of two integers, with the sign of the first
    log10(number)      its logarithm
    any(condition)     an aggregate or window function: whether it holds for some row
    every(condition)   the same, for all rows
    nulls_last(value)  the ORDER BY of an aggregate's window
    window_key(double) what a window may be partitioned by in its place

    Time is a number of seconds since 1970, so that arithmetic on it is the same everywhere. A wall
    clock's reading is counted as if it were UTC. No fragment depends on the session's time zone.

    day(text)                a literal of a date, which compares with a column of any type of time
    epoch(value)             a TIMESTAMPTZ's instant, or the reading of a DATE or TIMESTAMP
    bucket(value, seconds)   a cheap key that is equal within each stretch of so many seconds
    few_groups(query)        the rows of a query that ends in a filter, about to be bucketed. Postgres
                             would expect as many buckets as timestamps, and not count in parallel:
                             a union with nothing hides the column's statistics
    is_date, is_zoned        what type a value has. Postgres's `coalesce` looks through a domain
    zoned                    the name of the type TIMESTAMPTZ
    timestamp(seconds)       back to a TIMESTAMP
    to_local, to_utc         (seconds, zone): between an instant and that zone's wall clock
    month_start(months)      the reading at which the month `year * 12 + month - 1` begins
    series(last)             a table of the integers n from 0 to last
    find_zone(name)          a query for the zone's proper name, with no row if it is unknown

    uncollated(text)             without a column's collation, under which searches may be refused
    matches(text, pattern)       whether a regular expression is found in the text
    matches_whole(text, form)    whether all of the text has a form, which is given without quotes
    trim_padding(text)           without the spaces, tabs and line ends that a cast would refuse
    trim_end(text, characters)   without those characters at its end
    grouped(integer)             1234567 as 1,234,567
    decimals(number, digits)     a number below 1,000 as text, with so many digits after the point
    digest(text)                 the first six characters of its MD5, in lower case
    json_object(pairs)           a JSON object as text, from `json_pair(name, value)`s
    join_ordered(text, order)    an aggregate: the texts that are not null, joined by commas
    json_rows(json, ...)         a table from a JSON array of objects. It takes the columns as a list of
                                 `json_column(name, type)`s, as a list of names, and as JSON
    refuse(message)              a boolean that stops the query with this message. The message must
                                 depend on a row, or Postgres would stop while planning
    type_name(value)             the name of a value's type
    find_type(word)              a query that has a row if a type's name can begin with this word; none
                                 where the usual synonyms are all that there is
    as_text                      for the types that cannot be cast, grouped or tested for null as they
                                 are: a pattern of their names, and a fragment that turns them into text,
                                 or none if nothing can
    list_columns(relation)       a query for a relation's column names and types, given as a literal;
                                 none where dbt's own list is complete
    before_check                 a statement to send ahead of a check's query
    apart(query)             the same rows, from a SELECT that the database analyzes by itself
    longest_query                in characters
    longest_frame                the most rows that a window may look back
    skips_needless_scans         whether a scan under a NOT EXISTS that is false reads nothing
    stops_at_limit               whether a scan under LIMIT costs only what it needs

    gather(value, window, fraction), percentile_of(gathered, fraction, count)
                                   an exact percentile over a window, in two CTEs: the smallest of
                                   the `count` values that this fraction of them do not exceed
    gather_largest(value, window, n), nth_largest(gathered, n)
                                   likewise the nth largest value; null if there are fewer
    percentile(value, fraction)    an aggregate; approximate on Trino and BigQuery
    as_number(value)               a double if the value's type is numeric, else null
    fence                          ends a CTE whose expressions must be computed only once
    detector_fence                 ends the detector's SELECT, and keeps later filters out of it

    array(items)                 an array of at most 100 items
    join_arrays(first, second)   the items of both
    row_hash(texts, numbers)     a bigint from two arrays. The last number is never null, which
                                 Postgres needs: its hash of an array of nulls ignores the seed
    unpivot(ids, texts, numbers, source)
                                 a SELECT of `period`, `column_id`, `word` and `number`, with a row for
                                 each place in three arrays of one length
    samples                      whether to count the values of a large period in a sample
    split_entries(query)         from `period` and `profile`, a SELECT of `period` and each `entry` between
                                 the commas. None where history cannot be kept, and so no profile is recalled
    part(text, n)                the nth of its words, from 1

    The rest is for history and the monitoring views, which a project's own dialect can leave out.

    plain_epoch(value)        a quicker `epoch` for a TIMESTAMP, if there is one
    plus(time, count, unit)   a TIMESTAMP so many hours or days later
    zoned_types               a pattern for the types of time that `in_utc(value)` puts on UTC's wall clock
    newline                   that character, in a form that `joined` takes as a separator
    contains(text, part)      whether one text has the other in it
    joined(text, separator)   an aggregate: the distinct texts, in order
    md5(text)                 in hexadecimal
    past_the_end              ends a query so that all of its rows are computed, and none is sent
    stored_columns            (catalog, its name, schema's name): the columns of the history tables; none
                              to ask the adapter
    table_format              what follows a history table's columns
    partition_by(time), cluster_by(columns)   what follows that, where they spare the reading of rows
    add_column                (table, name and type)
    create_index              (name, table, columns), or none
    unless_raced(ddl)         runs it, unless another session has just made the same table
    is_unfit                  (catalog's name): a query that has a row if it cannot hold history
    view_comments             (catalog's name, schema's name): each view's name and comment; none if every
                              build replaces the views
    replace_view              (name, query), or none if dbt's own statement replaces a view in place
    documents_new_views       whether that statement also does the work of `persist_docs`
#}
{% macro default__pillars_dialect() %}
    {% set sql = {
        "adapters": [],
        "string": "varchar",
        "double": "double precision",
        "bigint": "bigint",
        "integer": "integer",
        "boolean": "boolean",
        "date": "date",
        "datetime": "timestamp(6)",
        "decimal": "decimal({0}, {1})",
        "type_synonyms": {},
        "quote": '"',
        "folds_to_upper": false,
        "escapes": {"'": "''"},
        "inline_rows": "(values {0}) as {1} ({2})",
        "inline_row": "({0})",
        "between_rows": ", ",
        "floor": "cast(floor({0}) as bigint)",
        "mod": "(({0}) % ({1}))",
        "log10": "log10({0})",
        "any": "bool_or({0})",
        "every": "bool_and({0})",
        "nulls_last": "{0} nulls last",
        "window_key": "{0}",
        "day": "date '{0}'",
        "now": "date_part('epoch', now())",
        "zoned": "timestamp with time zone",
        "epoch": "date_part('epoch', {0})",
        "bucket": "floor(date_part('epoch', {0}) / {1})",
        "few_groups": "{0} union all {0} and false",
        "is_date": "pg_typeof(coalesce({0}, null)) = cast('date' as regtype)",
        "is_zoned": "pg_typeof(coalesce({0}, null)) = cast('timestamptz' as regtype)",
        "timestamp": "timezone('UTC', to_timestamp({0}))",
        "to_local": "date_part('epoch', timezone({1}, to_timestamp({0})))",
        "to_utc": "date_part('epoch', timezone({1}, timezone('UTC', to_timestamp({0}))))",
        "month_start": "date_part('epoch', make_date(cast(floor(({0}) / 12e0) as integer), cast(({0}) % 12 + 1 as integer), 1))",
        "series": "generate_series(0, {0}) as series (n)",
        "find_zone": "select name from pg_timezone_names() where lower(name) = lower({0})",
        "uncollated": "{0}",
        "matches": "({0} ~ {1})",
        "matches_whole": "({0} ~ '^({1})$')",
        "trim_padding": "trim({0})",
        "trim_end": "rtrim({0}, {1})",
        "grouped": "to_char({0}, 'FM999,999,999,999,999,990')",
        "decimals": "cast(cast({0} as decimal(9, {1})) as varchar)",
        "digest": "substr(md5({0}), 1, 6)",
        "json_object": "cast(json_build_object({0}) as varchar)",
        "json_pair": "'{0}', {1}",
        "join_ordered": "string_agg({0}, ',' order by {1})",
        "json_column": "{0} {1}",
        "json_rows": "json_to_recordset({0}) as listed ({1})",
        "refuse": "cast({0} as boolean)",
        "type_name": "cast(pg_typeof(coalesce({0}, null)) as varchar)",
        "find_type": none,
        "as_text": {},
        "list_columns": none,
        "before_check": "",
        "apart": "{0}",
        "longest_query": 50000000,
        "longest_frame": 1000000,
        "skips_needless_scans": true,
        "stops_at_limit": true,
        "gather": "array_agg({0}) filter (where {0} is not null) over {1}",
        "percentile_of": "(select percentile_disc({1}) within group (order by e) from unnest({0}) as e)",
        "gather_largest": "array_agg({0}) filter (where {0} is not null) over {1}",
        "nth_largest": "(select e from unnest({0}) as e order by e desc offset {1} - 1 limit 1)",
        "percentile": "percentile_cont({1}) within group (order by {0})",
        "as_number": "case when pg_typeof(coalesce({0}, null)) = any (cast(array['int2', 'int4', 'int8', 'numeric', 'float4', 'float8'] as regtype[])) then cast(cast({0} as varchar) as double precision) end",
        "fence": "offset 0",
        "detector_fence": "",
        "array": "array[{0}]",
        "join_arrays": "{0} || {1}",
        "row_hash": "hash_array_extended({1}, hash_array_extended({0}, 0))",
        "unpivot": "select period, unnest({0}) as column_id, unnest({1}) as word, unnest({2}) as number from {3}",
        "samples": true,
        "split_entries": none,
        "part": "split_part({0}, ' ', {1})",
        "plain_epoch": none,
        "plus": "({0} + interval '{1}' {2})",
        "zoned_types": "tz|with time zone",
        "in_utc": "({0} at time zone 'UTC')",
        "newline": "chr(10)",
        "contains": "strpos({0}, {1}) > 0",
        "joined": "string_agg(distinct {0}, {1} order by {0})",
        "md5": "md5({0})",
        "past_the_end": "offset 1000000000000",
        "stored_columns": "select table_name, column_name from information_schema.columns where table_catalog = {1} and table_schema = {2} and table_name like 'pillars_stored_%'",
        "table_format": "",
        "partition_by": "",
        "cluster_by": "",
        "add_column": "alter table {0} add column if not exists {1}",
        "create_index": none,
        "unless_raced": "{0}",
        "is_unfit": none,
        "view_comments": none,
        "replace_view": none,
        "documents_new_views": false,
    } %}
    {{ return(sql) }}
{% endmacro %}

{% macro _dialect() %}
    {% set sql = dict(
        pillars.default__pillars_dialect(),
        **adapter.dispatch("pillars_dialect", "pillars")()
    ) %}
    {% if adapter.type() not in sql.adapters and execute %}
        {% do exceptions.raise_compiler_error(
            "Pillars has no SQL dialect for the adapter {0}; add the macro {0}__pillars_dialect to your project, as Pillars' docs/databases.md describes.".format(
                adapter.type()
            )
        ) %}
    {% endif %}
    {{ return(sql) }}
{% endmacro %}
