{% set sql = pillars._view_dialect() %}

select
    asset_id,
    asset_name,
    case
        when freshness_checks_failed > 0
        then 'stale'
        {# A source, a view or a rebuilt table may have newer rows that nobody has measured. #}
        when freshness_is_expired
        then 'unknown'
        when freshness_checks_warned > 0
        then 'delayed'
        when freshness_checks_errored > 0 or freshness_is_outdated or is_behind
        then 'unknown'
        when freshness_checks_passed > 0
        then 'fresh'
        else 'unknown'
    end as freshness_status,
    max_event_time,
    max_ingested_at,
    expected_by,
    {{ pillars._minutes_since(sql, "max_event_time") }} as delay_minutes,
    sla_minutes,
    freshness_detail as detail,
    freshness_checked_at as checked_at,
    freshness_broken_since as broken_since,
    {{ sql.as_of }} as as_of
from {{ ref("stg_pillars__asset_states").render() }} as states
