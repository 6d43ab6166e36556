{% set sql = pillars._view_dialect() %}
{% set has_log = pillars._log_relation("pillars_run_log") %}
{% set of_the_incident = "incident_id incident_type incident_owner root_pillar root_cause_asset_id root_cause_asset_name is_stopped" %}
{% set as_stored = "owner pipeline_owner quality_owner tags exposures muted_until mute_reason loaded_by quality_broken_since freshness_broken_since quality_detail freshness_detail quality_next_step freshness_next_step is_freshness_unsure checks_count failed_checks_count has_evidence has_untrusted_input is_misconfigured blocks_by_error blocks_by_expiry holds_wrong_rows is_interrupted upstream_incidents summary next_step uncertified_reason certify_step pending_refresh mixed_logic_since" %}
{# Whoever will not take a warning or a delay will not take worse. #}
{% set gate_states = {
    "blocked": "data_contract_status = 'blocked'",
    "stale": "freshness_status = 'stale'",
    "overdue": "pipeline_health = 'overdue'",
    "skipped": "pipeline_health = 'skipped'",
    "degraded": "pipeline_health = 'degraded'",
    "errored": "blocks_by_error",
    "expired": "blocks_by_expiry",
    "wrong": "holds_wrong_rows",
    "interrupted": "is_interrupted",
    "warning": "data_contract_status in ('warning', 'blocked')",
    "unknown": "data_contract_status = 'unknown' and materialized is distinct from 'ephemeral'",
    "delayed": "freshness_status in ('delayed', 'stale')",
    "suspended": "quality_certification = 'suspended'",
    "uncertified": "quality_certification = 'uncertified'",
} %}

with
    states as (select * from {{ ref("stg_pillars__asset_states").render() }} as states),

    health as (select * from {{ ref("pillars_pipeline_health").render() }} as health),

    nodes as (
        {{ pillars._definitions(ref("pillars_history"), ["model", "seed", "snapshot", "source"]) }}
    ),

    {# The run log may say that a pipeline has stopped before any command has read it. #}
    {% if has_log %}
        starved as (
            select distinct states.asset_id
            from states
            join
                health as pipelines
                on {{ sql.has_line.format("upstream_pipeline_ids", "pipelines.asset_id") }}
            where
                {{ pillars._seldom("upstream_pipeline_ids is not null") }}
                and pipelines.asset_id like 'pipeline.%'
                and pipelines.pipeline_health in ('failed', 'skipped', 'overdue')
        ),
    {% endif %}

    {# An asset that state has yet to hear of is listed too, as unknown. #}
    assets as (
        select
            coalesce(health.asset_id, node_id) as asset_id,
            coalesce(health.asset_name, name) as asset_name,
            coalesce(states.resource_type, nodes.resource_type, 'pipeline') as resource_type,
            coalesce(pipeline_health, 'unknown') as pipeline_health,
            coalesce(data_quality_status, 'unknown') as data_quality_status,
            coalesce(freshness_status, 'unknown') as freshness_status,
            coalesce(quality_certification, 'uncertified') as quality_certification,
            health.broken_since as pipeline_broken_since,
            health.detail as pipeline_detail,
            health.error_class,
            coalesce(states.run_url, health.run_url) as run_url,
            health.last_run_at,
            health.last_successful_run_at,
            materialized,
            relation_database,
            relation_schema,
            relation_identifier,
            description,
            parent_ids,
            config_error,
            {{ "starved.asset_id is not null" if has_log else "false" }} as is_starved,
            coalesce(is_behind, true) as is_behind,
            {# The run log's newest row may say that the stored fault is over. #}
            {% for column in of_the_incident.split() %}
                case
                    when not (is_fault_in_log and pipeline_health in ('healthy', 'unknown'))
                    then states.{{ column }}
                end as {{ column }},
            {% endfor %}
            states.{{ as_stored.split() | join(", states.") }}
        from health
        full join nodes on node_id = health.asset_id
        left join states on states.asset_id = health.asset_id
        left join
            {{ ref("pillars_data_quality").render() }} as quality
            on quality.asset_id = health.asset_id
        left join
            {{ ref("pillars_freshness").render() }} as freshness
            on freshness.asset_id = health.asset_id
        {% if has_log %} left join starved on starved.asset_id = health.asset_id {% endif %}
        where health.asset_id is not null or not (is_removed or coalesce(is_disabled, false))
    ),

    judged as (
        select
            *,
            case
                when pipeline_health = 'failed' or data_quality_status = 'failed'
                then 'blocked'
                when
                    incident_id is not null or pipeline_health in ('skipped', 'overdue', 'degraded')
                then 'warning'
                when data_quality_status = 'warning' or is_freshness_unsure or is_misconfigured
                then 'warning'
                when has_untrusted_input or is_starved
                then 'warning'
                when has_evidence and not is_behind
                then 'certified'
                else 'unknown'
            end as data_contract_status,
            {# What the stored sentences cannot know. #}
            case
                when incident_id is not null
                then null
                when pipeline_health in ('failed', 'skipped', 'overdue', 'degraded')
                then coalesce(pipeline_detail, 'Its pipeline is ' || pipeline_health || '.')
                when is_starved and not has_untrusted_input
                then 'A pipeline that loads its inputs has stopped.'
                when is_behind
                then 'Its state has not been worked out from the latest runs.'
            end as latest_news
        from assets
    )

select
    asset_id,
    asset_name,
    resource_type,
    owner,
    pipeline_health,
    data_quality_status,
    freshness_status,
    data_contract_status,
    quality_certification,
    incident_type,
    root_pillar || ':' || root_cause_asset_id as incident_key,
    incident_owner,
    coalesce(
        latest_news, case when data_contract_status <> 'certified' then summary end
    ) as summary,
    case
        when latest_news is not null
        then 'Run pillars status, which brings state up to date.'
        when data_contract_status in ('warning', 'blocked')
        then next_step
    end as next_step,
    root_cause_asset_id,
    root_cause_asset_name,
    coalesce(pipeline_broken_since, quality_broken_since, freshness_broken_since) as broken_since,
    case
        when incident_id is not null then replace(exposures, {{ sql.newline }}, ', ')
    end as affected_exposures,
    pipeline_broken_since,
    quality_broken_since,
    freshness_broken_since,
    pipeline_detail,
    quality_detail,
    freshness_detail,
    quality_next_step,
    freshness_next_step,
    coalesce(is_freshness_unsure, false) as is_freshness_unsure,
    error_class,
    run_url,
    last_run_at,
    last_successful_run_at,
    coalesce(checks_count, 0) as checks_count,
    coalesce(failed_checks_count, 0) as failed_checks_count,
    coalesce(muted_until > {{ sql.clock }}, false) as is_muted,
    muted_until,
    mute_reason,
    coalesce(pipeline_owner, owner) as pipeline_owner,
    coalesce(quality_owner, owner) as quality_owner,
    materialized,
    relation_database,
    relation_schema,
    relation_identifier,
    description,
    tags,
    parent_ids,
    exposures,
    config_error,
    case
        when pipeline_health = 'failed'
        then 9
        when data_quality_status = 'failed'
        then 8
        when is_stopped and root_cause_asset_id = asset_id
        then 7
        when is_stopped
        then 6
        when incident_id is not null
        then 5
        when data_contract_status = 'warning'
        then 4
        when data_contract_status = 'unknown' and (checks_count > 0 or pipeline_health = 'unknown')
        then 1
        else 0
    end as urgency,
    {{ sql.as_of }} as as_of,
    incident_id,
    upstream_incidents,
    case
        when data_contract_status <> 'certified' then coalesce(latest_news, uncertified_reason)
    end as uncertified_reason,
    case
        when latest_news is not null
        then 'Run pillars status, which brings state up to date.'
        when data_contract_status <> 'certified'
        then certify_step
    end as certify_step,
    nullif(
        substr(
            {% for word, applies in gate_states.items() %}
                {{ "||" if not loop.first }}
                case when {{ applies }} then {{ sql.newline }} || '{{ word }}' else '' end
            {% endfor %},
            2
        ),
        ''
    ) as gate_states,
    loaded_by,
    pending_refresh,
    mixed_logic_since
from judged
