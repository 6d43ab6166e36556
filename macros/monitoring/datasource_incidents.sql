{# A datasource's incident lasts from its first slow day until a day whose queries were fine, or until
   it has had no query for a week. #}
{% macro _datasource_incidents(sql, queries) %}
    {% set p95 = sql.percentile.format("duration_ms", 0.95) %}
    {% set place = pillars._text(":" ~ (this.database or "") ~ "." ~ this.schema) %}
    {% set name = "datasource || cast(min(query_date) as {}) || lower({})".format(
        sql.string, place
    ) %}
    {% set silent_at = sql.plus.format("max(last_query_at)", 7, "day") %}
    with
        query_days as (
            select
                datasource,
                query_date,
                min(started_at) as began_at,
                max(started_at) as last_query_at,
                min(case when is_long or is_timeout then started_at end) as slowed_at,
                count(case when is_timeout then 1 end) as timeouts,
                {{ p95 }} as p95,
                {{ sql.any.format("is_timeout") }}
                or coalesce({{ p95 }} > {{ pillars._slow_query_ms() }}, false) as is_slow
            from {{ queries }} as queries
            group by datasource, query_date
        ),

        with_recoveries as (
            select
                *,
                min(case when not is_slow then began_at end) over (
                    partition by datasource order by began_at desc
                ) as recovered_at
            from query_days
        )

    select
        'datasource.' || datasource as asset_id,
        datasource as asset_name,
        {{ sql.md5.format(name) }} as incident_id,
        min(slowed_at) as opened_at,
        coalesce(
            recovered_at, case when {{ silent_at }} < {{ sql.clock }} then {{ silent_at }} end
        ) as resolved_at,
        case when recovered_at is null then 'removed' else 'fixed' end as resolution,
        'Queries timed out or ran slowly (timeouts: '
        || cast(sum(timeouts) as {{ sql.string }})
        || coalesce(
            '; worst daily p95: '
            || cast(cast(round(max(p95)) as {{ sql.bigint }}) as {{ sql.string }})
            || ' ms',
            ''
        )
        || ').' as detail
    from with_recoveries
    where is_slow
    group by datasource, recovered_at
{% endmacro %}
