version: 2

# All times are UTC.
models:
  - name: pillars_asset_status
    description: "One row per current asset: its three pillars, what broke, where it started and what to do."
    columns:
      - &asset_id {name: asset_id, description: "dbt's unique id, or `pipeline.<name>` for a pipeline of the run log."}
      - &asset_name {name: asset_name, description: "Its short name, such as `orders` or `shop.raw_orders`."}
      - {name: resource_type, description: "The kind of node, or `pipeline` for one outside dbt."}
      - {name: owner, description: "config.meta.owner, else its group's owner."}
      - &pipeline_health {name: pipeline_health, description: "failed, skipped, overdue, degraded, healthy or unknown."}
      - &data_quality_status {name: data_quality_status, description: "failed, warning, passed or unknown."}
      - &freshness_status {name: freshness_status, description: "stale, delayed, fresh or unknown."}
      - {name: data_contract_status, description: "blocked, warning, certified or unknown."}
      - &quality_certification {name: quality_certification, description: "certified, suspended or uncertified, by its quality checks alone."}
      - {name: incident_type, description: "pipeline, quality or freshness while an incident is open."}
      - {name: incident_key, description: "`<pillar>:<root_cause_asset_id>`, shared by all assets in one incident."}
      - {name: incident_owner, description: "Who must act: the root cause's owner for the broken pillar."}
      - {name: summary, description: "A sentence that says what is wrong with this asset."}
      - {name: next_step, description: "What to do about it."}
      - {name: root_cause_asset_id, description: "Where the incident started, which may be this asset."}
      - {name: root_cause_asset_name, description: "That asset's name."}
      - &broken_since {name: broken_since, description: "When the open incident began."}
      - {name: affected_exposures, description: "During an incident, the exposures downstream, joined by commas."}
      - {name: pipeline_broken_since, description: "When its open pipeline incident began."}
      - {name: quality_broken_since, description: "When its open quality incident began."}
      - {name: freshness_broken_since, description: "When its open freshness incident began."}
      - {name: pipeline_detail, description: "What is wrong with its pipeline."}
      - {name: quality_detail, description: "What its worst quality check found."}
      - {name: freshness_detail, description: "What its worst freshness check found."}
      - {name: quality_next_step, description: "What to do about its quality, if that is broken."}
      - {name: freshness_next_step, description: "What to do about its freshness, if that is broken."}
      - {name: is_freshness_unsure, description: "Whether a freshness measurement has expired or could not be taken."}
      - &error_class {name: error_class, description: "permissions, connection, timeout, resources, missing_relation, missing_column, sql, python or compilation."}
      - &run_url {name: run_url, description: "The run's page."}
      - &last_run_at {name: last_run_at, description: "When the last run ended."}
      - &last_successful_run_at {name: last_successful_run_at, description: "When the last success ended."}
      - &checks_count {name: checks_count, description: "How many current checks there are."}
      - &failed_checks_count {name: failed_checks_count, description: "How many of them fail or warn."}
      - {name: is_muted, description: "Whether alerts and the gate ignore it now."}
      - {name: muted_until, description: "When the mute ends."}
      - {name: mute_reason, description: "Why it is muted."}
      - {name: pipeline_owner, description: "Who answers for pipeline and freshness. The default is the owner."}
      - {name: quality_owner, description: "Who answers for quality. The default is the owner."}
      - {name: materialized, description: "dbt's materialization."}
      - {name: relation_database, description: "The table's database."}
      - {name: relation_schema, description: "The table's schema."}
      - {name: relation_identifier, description: "The table's name."}
      - {name: description, description: "Its description in dbt."}
      - {name: tags, description: "Its tags, one a line."}
      - {name: parent_ids, description: "The ids of its parents, one a line."}
      - {name: exposures, description: "The exposures downstream, one a line."}
      - {name: config_error, description: "What is wrong in its config.meta.pillars."}
      - {name: urgency, description: "For sorting: the higher, the worse."}
      - &as_of {name: as_of, description: "The var pillars_as_of, if the view was built with it. Its clock then stands still."}
      - {name: incident_id, description: "Its most pressing incident, in pillars_open_incidents."}
      - {name: upstream_incidents, description: "The open incidents above it, joined by commas."}
      - {name: uncertified_reason, description: "Why it is not certified."}
      - {name: certify_step, description: "What would certify it."}
      - {name: gate_states, description: "The words of `pillars gate --fail-on` that apply to it, one a line."}
      - {name: loaded_by, description: "The ids of the run log's pipelines that load this source, one a line."}
      - {name: pending_refresh, description: "Of an incremental model: the change of code that its older rows lack, and the command that applies it."}
      - {name: mixed_logic_since, description: "When an `intended` change was made that the older rows of this table, or of one upstream, still lack."}

  - name: pillars_pipeline_health
    description: "One row per current asset: whether it is being built."
    columns:
      - *asset_id
      - *asset_name
      - *pipeline_health
      - {name: last_run_status, description: "dbt's or the run log's own word for the last run."}
      - *last_run_at
      - *last_successful_run_at
      - {name: next_run_due_at, description: "When it turns overdue, by run_every or the learned cadence."}
      - {name: duration_seconds, description: "How long the run took."}
      - {name: retries, description: "How many times in a row the last run was tried again, up to seven."}
      - *run_url
      - *error_class
      - {name: message, description: "What dbt or the run log said of the run."}
      - &detail {name: detail, description: "A sentence that says what was found."}
      - *broken_since
      - &invocation_id {name: invocation_id, description: "dbt's id of the run."}
      - *as_of

  - name: pillars_data_quality
    description: "One row per current asset: the verdict of its quality checks."
    columns:
      - *asset_id
      - *asset_name
      - *data_quality_status
      - *quality_certification
      - *checks_count
      - *failed_checks_count
      - {name: failed_checks, description: "Their names, worst first."}
      - {name: warning_checks_count, description: "How many only warn, errored or were skipped."}
      - {name: learning_checks_count, description: "How many have too little history to judge."}
      - *detail
      - &checked_at {name: checked_at, description: "When the last verdict was reached."}
      - *invocation_id
      - *broken_since
      - *as_of

  - name: pillars_freshness
    description: One row per current asset, with the facts of the freshness check whose deadline is first.
    columns:
      - *asset_id
      - *asset_name
      - *freshness_status
      - {name: max_event_time, description: "The time of the newest row."}
      - {name: max_ingested_at, description: "The newest load time."}
      - &expected_by {name: expected_by, description: "The newest row plus the SLA, at which the measurement expires."}
      - {name: delay_minutes, description: "The age of the newest row now."}
      - {name: sla_minutes, description: "The age that is allowed."}
      - *detail
      - *checked_at
      - *broken_since
      - *as_of

  - name: pillars_checks
    description: One row per current check and asset.
    columns:
      - *asset_id
      - *asset_name
      - {name: check_id, description: "Names the check across changes of its thresholds."}
      - {name: check_name, description: "The test's name in dbt."}
      - {name: test_name, description: "The kind of test, such as `not_null` or `pillars.gaps`."}
      - {name: pillar, description: "pipeline, quality or freshness."}
      - {name: severity, description: "error or warn."}
      - {name: status, description: "fail, warn, expired, error, skipped, accepted, outdated, learning, pass or unknown. A failure stands."}
      - {name: last_outcome, description: "What happened to it in its last run."}
      - *detail
      - {name: failing_since, description: "When it first failed after its last pass."}
      - *checked_at
      - *expected_by
      - *invocation_id
      - *run_url
      - *as_of
      - {name: node_id, description: "dbt's unique id of the test."}
      - {name: check_label, description: "Its name for people, such as `not_null on id`."}
      - {name: is_severe, description: "Whether it makes its pillar failed or stale."}
      - {name: age_minutes, description: "The age of its last verdict."}
      - {name: max_event_time, description: "The time of the newest row that it found."}
      - {name: sla_minutes, description: "The age that it allows."}
      - {name: unrepaired_periods, description: "The periods that no longer count and are still bad, joined by commas."}

  - name: pillars_bad_periods
    description: >
      One row per table, incident and period with rows that should not be relied on, whether a
      check found them there or the table was built from them.
    columns:
      - {name: asset_id, description: "dbt's unique id of the table that holds the rows."}
      - {name: asset_name, description: "That asset's name."}
      - {name: incident_id, description: "As in pillars_open_incidents."}
      - {name: period_start, description: "In UTC. Null where any of the table's rows may be affected."}
      - {name: period_end, description: "In UTC, and not itself part of the period. Null with period_start."}
      - {name: grade, description: "wrong if no business could explain it, or else unusual."}
      - {name: is_inherited, description: "Whether an input is to blame."}
      - {name: detail, description: "What was found."}
      - {name: symptom, description: "Such as no_rows, too_few_rows or nulls:postcode. Null for a test that is not Pillars' own."}
      - {name: as_of, description: "The var pillars_as_of, if the views were built with it."}

  - name: pillars_open_incidents
    description: One row per incident that a person should handle.
    columns:
      - {name: incident_id, description: "Stays the same while the incident is open."}
      - {name: pillar, description: "pipeline, quality or freshness."}
      - {name: severity, description: "error or warn."}
      - {name: state, description: "The root cause's state in that pillar, or unknown once it has recovered and others still wait."}
      - {name: root_cause_asset_id, description: "Where it started."}
      - {name: root_cause_asset_name, description: "That asset's name."}
      - {name: resource_type, description: "Its kind of node, or pipeline, datasource, dbt or removed."}
      - {name: owner, description: "Who must act: the root cause's owner for the pillar, else that of an asset whose fault it explains."}
      - {name: opened_at, description: "When it broke."}
      - {name: noticed_at, description: "The run that found it. Null if only the clock did."}
      - {name: detail, description: "What was found, the broadest finding first."}
      - {name: next_step, description: "What to do about it."}
      - {name: affected_assets, description: "The assets whose faults it explains or whose trust it limits, joined by commas."}
      - {name: affected_asset_ids, description: "Their ids, one a line."}
      - {name: affected_exposures, description: "The exposures downstream, joined by commas."}
      - {name: check_id, description: "The check that found it, if one did."}
      - {name: check_name, description: "That check's name in dbt."}
      - {name: check_label, description: "Its name for people."}
      - {name: node_id, description: "Its unique id in dbt."}
      - {name: test_name, description: "Its kind of test."}
      - *error_class
      - *run_url
      - {name: shared_cause, description: "overdue, skipped or connection, where dbt or the warehouse may have struck unrelated tables together."}
      - {name: is_muted, description: "Whether its root cause is muted."}
      - {name: acknowledged_at, description: "When somebody ran `pillars ack`."}
      - {name: acknowledged_by, description: "Who did."}
      - {name: acknowledged_note, description: "What they said."}
      - *as_of

  - name: pillars_exposure_status
    description: One row per dbt exposure, with the worst of all that it reads.
    columns:
      - {name: exposure_id, description: "dbt's unique id."}
      - {name: exposure_name, description: "Its name."}
      - {name: owner, description: "Its owner in dbt."}
      - {name: description, description: "Its description in dbt."}
      - {name: data_contract_status, description: "The worst of its ancestors: blocked, warning, unknown or certified."}
      - {name: parent_ids, description: "The ids of the assets that it reads, one a line."}
      - {name: upstream_assets_count, description: "How many ancestors it has."}
      - {name: incident_ids, description: "Their open incidents, one a line."}
      - {name: incidents, description: "Those incidents in words, joined by commas."}
      - *as_of
