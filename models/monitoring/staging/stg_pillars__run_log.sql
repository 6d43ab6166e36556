{# SQL cannot mask a secret, so an error's text and a run's address come from the masked copy that the
   command stores. Only the command reads them from the log itself. #}
{% set sql = pillars._view_dialect() %}
{% set history = ref("pillars_history") %}
{% set run_at = "coalesce(end_time, start_time, cast(batch_date as " ~ sql.datetime ~ "))" %}
{% set is_unmasked = var("_pillars_unmasked", false) %}

{% set log = pillars._log_columns(
    sql,
    "pillars_run_log",
    {
        "pipeline_name": sql.string,
        "batch_date": sql.date,
        "start_time": sql.datetime,
        "end_time": sql.datetime,
        "status": sql.string,
    },
    {
        "target_table": sql.string,
        "rows_loaded": sql.bigint,
        "bytes_loaded": sql.bigint,
        "error_message": sql.string,
        "run_url": sql.string,
    },
) %}

select
    'pipeline.' || pipeline_name as asset_id,
    pipeline_name,
    lower(replace(target_table, {{ pillars._text('"') }}, '')) as target_table,
    batch_date,
    {{ run_at }} as run_at,
    start_time as started_at,
    end_time as finished_at,
    lower(trim(status)) as status,
    case
        when
            lower(trim(status)) in (
                'failed',
                'partial',
                'failure',
                'fail',
                'error',
                'errored',
                'timeout',
                'timed_out',
                'timed out',
                'cancelled',
                'canceled',
                'killed',
                'aborted',
                'terminated',
                'crashed'
            )
        then 'failed'
        when lower(trim(status)) in ('success', 'succeeded')
        then 'success'
        when lower(trim(status)) in ('skipped', 'running')
        then lower(trim(status))
        else 'unknown'
    end as outcome,
    {{ "error_message" if is_unmasked else "masked_message" }} as message,
    rows_loaded,
    bytes_loaded,
    {{ "run_url" if is_unmasked else "masked_url" }} as run_url
from ({{ log }}) as entries
{% if not is_unmasked %}
    left join
        (
            select
                asset_id as masked_id,
                run_at as masked_at,
                status as masked_status,
                max(message) as masked_message,
                max(run_url) as masked_url
            from {{ pillars._stored_table(history, "logged_runs") }}
            group by asset_id, run_at, status
        ) as masked
        on masked_id = 'pipeline.' || pipeline_name
        and masked_at = {{ run_at }}
        and masked_status = lower(trim(status))
{% endif %}
where
    pipeline_name is not null
    and (start_time is not null or end_time is not null or batch_date is not null)
