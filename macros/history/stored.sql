{# A history table, which lies beside the model that creates it. #}
{% macro _stored_table(history, name) %}
    {{ return(history.replace_path(identifier="pillars_stored_" ~ name).render()) }}
{% endmacro %}

{# Its rows, without those of loads that do not count. `coalesce` makes Postgres hash the ids, where a
   join could rescan the table. #}
{% macro _counted_rows(history, name) %}
    select *
    from {{ pillars._stored_table(history, name) }}
    where coalesce(load_id in (select load_id from {{ history.render() }} as loads), false)
{% endmacro %}

{# The rows of a table of state that each state adds to, without those that were worked out again. #}
{% macro _final_rows(history, name) %}
    select *
    from {{ pillars._stored_table(history, name) }}
    where
        state_id in (
            select state_id
            from
                ({{ pillars._counted_states(pillars._stored_table(history, "states")) }}) as counted
        )
{% endmacro %}

{# The rows of the current state that hold on the views' clock. `is_behind` says that history has
   facts which that state has not seen, as after a kill or an upgrade. #}
{% macro _current_rows(sql, history, name) %}
    select
        stored.*,
        load_count <> loads.total
        or last_loaded_at is distinct from loads.latest
        or decision_count <> decisions.total as is_behind
    from {{ pillars._stored_table(history, name) }} as stored
    join
        (
            select state_id, load_count, last_loaded_at, decision_count
            from {{ pillars._stored_table(history, "states") }}
            where not is_base
            order by state_number desc, state_id desc
            limit 1
        ) as newest
        on newest.state_id = stored.state_id
    cross join
        (
            select count(*) as total, max(loaded_at) as latest
            from {{ pillars._stored_table(history, "loads") }}
        ) as loads
    cross join
        (
            select count(*) as total from {{ pillars._stored_table(history, "decisions") }}
        ) as decisions
    where
        coalesce(valid_from < {{ sql.clock }}, true)
        and coalesce(valid_until >= {{ sql.clock }}, true)
{% endmacro %}

{# The newest definition of each node of these types, also if that says it was removed. #}
{% macro _definitions(history, types) %}
    select *
    from
        (
            select
                *,
                row_number() over (
                    partition by node_id order by defined_at desc, load_id desc
                ) as age
            from ({{ pillars._counted_rows(history, "nodes") }}) as nodes
            where resource_type in ('{{ types | join("', '") }}')
        ) as definitions
    {# Postgres takes `age = 1` to leave almost no rows, and then plans nested loops. #}
    where age <= 1
{% endmacro %}

{# Each period of these checks as it was last measured. #}
{% macro _last_findings(history, checks) %}
    select *, run_at as measured_at
    from
        (
            select
                *,
                row_number() over (
                    partition by asset_id, check_id, partition_key, metric, period_start
                    order by run_at desc, load_id
                ) as age
            from ({{ pillars._counted_rows(history, "findings") }}) as stored
            where test_name in ('pillars.{{ checks | join("', 'pillars.") }}')
        ) as findings
    where age <= 1
{% endmacro %}

{# Those of `_last_findings` that the views show. #}
{% macro _finding_columns() %}
    asset_id,
    check_id,
    check_name,
    test_name,
    partition_key,
    metric,
    period_start,
    observed,
    expected,
    lower_bound,
    upper_bound,
    status,
    detail,
    in_window,
    measured_at
{% endmacro %}
