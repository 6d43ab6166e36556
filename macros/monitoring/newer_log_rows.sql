{#
    The facts about each asset's runs, with the rows that the run log has got since the last command.
    A source has one row of its own, and one for each pipeline that loads it.
#}
{% macro _with_newer_log_rows(sql, states, log) %}
    {% set facts %}
        run_outcome, is_run_odd, is_run_accepted, last_run_status, last_run_at, last_successful_run_at,
        next_run_due_at, duration_seconds, retries, last_run_url, last_invocation_id, error_class, message,
        pipeline_detail, pipeline_broken_since, pipeline_checks_failed, pipeline_checks_warned, is_behind
    {% endset %}
    with
        known as (select * from {{ states }} where resource_type = 'pipeline'),

        newer as (
            select
                entries.*,
                outcome <> 'running' as has_ended,
                max(case when outcome = 'success' then run_at end) over (
                    partition by entries.asset_id
                ) as succeeded_at,
                max(case when outcome = 'running' then run_at end) over (
                    partition by entries.asset_id
                ) as running_since,
                row_number() over (
                    partition by entries.asset_id order by outcome = 'running', run_at desc
                ) as age
            from {{ log }} as entries
            left join known on known.asset_id = entries.asset_id
            where {{ pillars._seldom("logged_until is null or run_at > logged_until") }}
        ),

        newest as (
            select *, running_since > coalesce(started_at, run_at) or not has_ended as is_running
            from newer
            where age <= 1
        ),

        pipelines as (
            select
                coalesce(known.asset_id, newest.asset_id) as asset_id,
                coalesce(asset_name, pipeline_name) as asset_name,
                case
                    {# The success may be of another batch or table than the one that failed. #}
                    when
                        outcome = 'success'
                        and run_outcome = 'failed'
                        and batch_date < awaited_batch
                    then 'unknown'
                    when has_ended
                    then outcome
                    else run_outcome
                end as run_outcome,
                case
                    when
                        is_running
                        and {{
                            pillars._seconds_after(
                                sql, "running_since", "coalesce(slow_after_seconds, 86400)"
                            )
                        }} < {{ sql.clock }}
                    then true
                    when has_ended
                    then false
                    else is_run_odd
                end as is_run_odd,
                is_run_accepted and outcome is null as is_run_accepted,
                case
                    when is_running then 'running' else coalesce(status, last_run_status)
                end as last_run_status,
                coalesce(
                    case when is_running then running_since end, run_at, last_run_at
                ) as last_run_at,
                coalesce(succeeded_at, last_successful_run_at) as last_successful_run_at,
                case
                    when succeeded_at is null
                    then next_run_due_at
                    else {{ pillars._seconds_after(sql, "succeeded_at", "longest_wait_seconds") }}
                end as next_run_due_at,
                case
                    when outcome is null
                    then duration_seconds
                    else
                        {{ sql.epoch.format("finished_at") }} - {{ sql.epoch.format("started_at") }}
                end as duration_seconds,
                retries,
                case when outcome is null then last_run_url end as last_run_url,
                last_invocation_id,
                error_class,
                case when outcome is null then known.message end as message,
                case
                    when outcome = 'failed'
                    then 'The last run failed.'
                    when not coalesce(has_ended, false)
                    then pipeline_detail
                end as pipeline_detail,
                case
                    when outcome in ('failed', 'skipped')
                    then least(coalesce(pipeline_broken_since, run_at), run_at)
                    when not coalesce(has_ended, false)
                    then pipeline_broken_since
                end as pipeline_broken_since,
                pipeline_checks_failed,
                pipeline_checks_warned,
                is_behind
            from known
            full join newest on newest.asset_id = known.asset_id
        )

    select asset_id, asset_name, {{ facts }}
    from {{ states }}
    where resource_type <> 'pipeline'
    union all
    {# Trino plans `pipelines` anew each time that it is named, and a query may have only 150 stages. #}
    select coalesce(source_id, asset_id), coalesce(source_name, asset_name), {{ facts }}
    from pipelines
    cross join {{ pillars._inline_rows("copies", ["is_of_source"], [["false"], ["true"]]) }}
    left join
        (
            select
                asset_id as source_id,
                asset_name as source_name,
                loaded_by,
                loaded_by is not null as is_loaded
            from {{ states }}
            where {{ pillars._seldom("loaded_by is not null") }}
        ) as sources
        on is_loaded = is_of_source
        and {{ sql.has_line.format("loaded_by", "asset_id") }}
    where source_id is not null or not is_of_source
{% endmacro %}

{# A condition as an equality, of which Postgres expects few rows. Else it spends seconds compiling the view. #}
{% macro _seldom(condition) %} case when {{ condition }} then 1 else 0 end = 1 {% endmacro %}
