{# The defaults are Postgres's. On a large table its JIT would spend seconds compiling expressions that
   see only a few rows. dbt's list of columns leaves out materialized views, and calls every array ARRAY.
   JSON cannot be grouped, and a composite with one null field fails `is not null`. #}
{% macro postgres__pillars_dialect() %}
    {# Postgres replaces a view only if its columns keep their order and types, and dropping it would drop
       the user's views on top. So where they differ, the new query is fitted to the columns that exist. #}
    {% set replace_view %}
        -- fmt: off
        do $pillars$
        declare
            query text := $view$ {1} $view$;
            view text := $view$ {0} $view$;
            fitted text;
        begin
            execute 'create or replace view ' || view || ' as ' || query;
        exception when invalid_table_definition then
            execute 'create view pg_temp.pillars_new as ' || query;
            select string_agg(
                format(
                    'cast(%s as %s) as %I',
                    coalesce(quote_ident(wanted.attname), 'null'),
                    coalesce(format_type(kept.atttypid, kept.atttypmod), format_type(wanted.atttypid, wanted.atttypmod)),
                    attname
                ),
                ', ' order by kept.attnum, wanted.attnum
            )
            into fitted
            from (select * from pg_attribute where attrelid = to_regclass(view)) as kept
            full join (select * from pg_attribute where attrelid = to_regclass('pg_temp.pillars_new')) as wanted using (attname);
            drop view pg_temp.pillars_new;
            execute 'create or replace view ' || view || ' as select ' || fitted || ' from (' || query || ') as fitted';
        end $pillars$
        -- fmt: on
    {% endset %}
    {% set sql = {
        "adapters": ["postgres"],
        "list_columns": "select attname, case when typtype = 'd' then format_type(typbasetype, typtypmod) else format_type(atttypid, atttypmod) end from pg_attribute join pg_type on pg_type.oid = atttypid where attrelid = to_regclass({0}) and attnum > 0 order by attnum",
        "find_type": "select 1 from pg_type where {0} in (typname, format_type(oid, null), 'int', 'float', 'dec')",
        "as_text": {
            "money": "cast({0} as numeric)",
            "(?!money$|date$|timestamp|(small|big)?int(eger)?$|numeric|real|double|text$|character|boolean$)": "cast({0} as varchar)",
        },
        "split_entries": "select period, unnest(string_to_array(profile, ',')) as entry from ({0}) as texts",
        "uncollated": '({0} collate "default")',
        "before_check": "set local jit = off;",
        "create_index": "create index if not exists {0} on {1} ({2})",
        "unless_raced": "do $pillars$ begin {0}; exception when unique_violation or duplicate_table or duplicate_object then null; end $pillars$",
        "view_comments": "select relname, obj_description(pg_class.oid, 'pg_class') from pg_class join pg_namespace on pg_namespace.oid = relnamespace where nspname = {1} and relkind = 'v'",
        "replace_view": replace_view,
    } %}
    {{ return(sql) }}
{% endmacro %}
