{% set sql = pillars._view_dialect() %}
{% set log = ref("stg_pillars__run_log").render() %}
{% set has_log = pillars._log_relation("pillars_run_log") %}

with
    states as (select * from {{ ref("stg_pillars__asset_states").render() }} as states),

    runs as (
        {% if has_log %}{{ pillars._with_newer_log_rows(sql, "states", log) }}
        {% else %}select * from states
        {% endif %}
    ),

    judged as (
        select
            *,
            case
                when run_outcome = 'failed' or pipeline_checks_failed > 0
                then 'failed'
                when run_outcome = 'skipped'
                then 'skipped'
                when next_run_due_at < {{ sql.clock }} and not coalesce(is_run_accepted, false)
                then 'overdue'
                when is_run_odd or pipeline_checks_warned > 0
                then 'degraded'
                when is_run_accepted or is_behind
                then 'unknown'
                when run_outcome = 'success'
                then 'healthy'
                else 'unknown'
            end as pipeline_health
        from runs
    )

select
    asset_id,
    asset_name,
    pipeline_health,
    last_run_status,
    last_run_at,
    last_successful_run_at,
    next_run_due_at,
    duration_seconds,
    retries,
    last_run_url as run_url,
    error_class,
    message,
    case when pipeline_health <> 'healthy' then pipeline_detail end as detail,
    case
        when pipeline_health = 'overdue'
        then coalesce(pipeline_broken_since, next_run_due_at)
        when pipeline_health <> 'healthy'
        then pipeline_broken_since
    end as broken_since,
    last_invocation_id as invocation_id,
    {{ sql.as_of }} as as_of
{% if has_log %}
    {# A source has the health of the worst pipeline that loads it. #}
    from
        (
            select
                *,
                row_number() over (
                    partition by asset_id
                    order by
                        pipeline_health <> 'failed',
                        pipeline_health <> 'skipped',
                        pipeline_health <> 'overdue',
                        pipeline_health <> 'degraded',
                        last_run_at is null,
                        coalesce(is_run_accepted, false),
                        pipeline_health <> 'unknown',
                        last_run_at desc
                ) as place
            from judged
        ) as ranked
    where place <= 1
{% else %} from judged
{% endif %}
