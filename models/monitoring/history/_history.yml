version: 2

models:
  - name: pillars_history
    # The marker tells the command which target a manifest was written for. In `config` it would
    # make `state:modified` select every view.
    description: >
      Creates the history tables that are missing, and lists the loads that count. Every other
      view finds the history schema through this model.
      <!-- pillars-target v1
      {{ tojson(dict(name=target.name, database=target.database or none, schema=target.schema)) }} -->
    config:
      meta:
        # The stored format, read by this model's pre-hook and by `pillars ingest`.
        # Columns are only ever added. Times are UTC. Lists hold one item a line.
        history:
          format_version: 3
          # Each kind of column, and the dialect's name for its type.
          types:
            {text: string, integer: bigint, double: double, boolean: boolean, date: date, timestamp: datetime}
          tables:
            # The marker, written last. Rows of a load that has no marker do not exist.
            pillars_stored_loads:
              columns:
                load_id: text
                format_version: integer
                invocation_id: text
                kind: text  # run_results, sources, manifest, rebuilds, crash, balance, migration, move or moved
                project_name: text
                dbt_version: text
                command: text  # build, run, test, seed, snapshot or freshness
                is_retry: boolean
                started_at: timestamp
                finished_at: timestamp
                manifest_generated_at: timestamp
                as_of: timestamp  # the var pillars_as_of, when the run was a replay
                exit_code: integer  # known only under `pillars run`
                message: text  # why dbt crashed, or which hook failed
                run_url: text
                labels: text  # a JSON object
                result_count: integer
                loaded_at: timestamp
                git_commit: text
                selection: text  # what dbt was told to select; empty for everything
                ordered_at: timestamp  # when it counts as having ended, if a runner's clock was off
              indexes: [[invocation_id], [load_id]]

            # A row when a node is new, changed or removed. Its newest row is its definition.
            pillars_stored_nodes:
              columns:
                load_id: text
                node_id: text  # dbt's unique id
                defined_at: timestamp  # when the manifest was written
                is_removed: boolean
                definition_hash: text
                resource_type: text  # model, seed, snapshot, source, exposure, test or unit_test
                name: text  # `orders`, `revenue.v2`, `shop.raw_orders`; a test's own name
                relation_database: text
                relation_schema: text
                relation_identifier: text
                materialized: text
                description: text
                tags: text
                parent_ids: text  # of a test: the assets that it is credited to
                exposures: text  # names of the exposures downstream
                owner: text
                pipeline_owner: text
                quality_owner: text
                run_every_seconds: double
                max_duration_seconds: double
                days: text  # ISO weekday digits, such as 12345; null means every day
                holidays: text  # YYYY-MM-DD
                monitoring_required: boolean
                muted_until: timestamp
                mute_reason: text
                config_error: text  # what is wrong in config.meta.pillars
                check_id: text
                pillar: text
                test_name: text
                severity: text
                has_source_freshness: boolean  # of a source; null when the manifest does not say
                has_loaded_at: boolean  # of a source: a column or query tells when it was loaded
                is_disabled: boolean  # by this job's vars or target, so another job may still run it
                check_label: text  # for people: `accepted_values on payment_method`
                column_name: text  # of a test
                other_input_ids: text  # of a test: what else it reads, such as `relationships` does
                rule: text  # of a test: equal for the same kind and arguments, on any table
                period: text  # of a check, or of a microbatch model's batches
                due_after_seconds: double  # of a check
                intended: text
                partition_by: text  # of a check
              indexes: [[node_id]]

            # A row for each node and invocation.
            pillars_stored_results:
              columns:
                load_id: text
                invocation_id: text
                node_id: text
                resource_type: text
                run_at: timestamp  # orders results: the node's end, else the run's
                started_at: timestamp
                duration_seconds: double
                status: text  # dbt's own word, in lower case
                # Builds: success, failed or skipped. Checks: pass, warn, fail, learning, error or
                # skipped. Either: unknown, for a status that nobody has heard of.
                outcome: text
                message: text
                error_class: text
                rows_affected: integer
                failures: integer
                is_retry: boolean
                is_full_refresh: boolean
                run_url: text
                asset_id: text
                other_asset_ids: text  # a singular test may read several assets
                pillar: text  # pipeline, quality or freshness
                # When skipped: the node that failed upstream in the same run.
                cause_node_id: text
                cause_asset_id: text
                cause_pillar: text
                # Checks only, from here on.
                check_id: text
                check_name: text
                test_name: text  # `not_null`, `pillars.freshness`, `source_freshness`
                severity: text  # error or warn
                detail: text  # the sentences of the first findings
                failing_findings: integer
                learning_findings: integer
                total_findings: integer
                checked_at: timestamp  # the check's own clock
                max_event_time: timestamp
                max_ingested_at: timestamp
                warn_at: timestamp
                expected_by: timestamp
                sla_minutes: double
                baseline_key: text  # how a check finds its own past
                baseline: text
                window_start: timestamp  # the periods it judged, if it listed every failure
                window_end: timestamp
                # A line for each failing finding, the broadest first, with four fields between tabs:
                # period_start (empty if it has none), symptom, partition_key and its sentence.
                failing_periods: text
                symptoms: text  # the distinct symptoms of those lines, sorted
                charted_from: timestamp  # the first period that it measured, for charts too
                is_new_normal: boolean  # of a pass: the detector has learned a lasting change
                # Of a microbatch model: when each batch begins, one a line.
                failed_batches: text
                built_batches: text
                failing_rows: text  # of a failing check: a JSON object that says where its rows are
                checksum: text  # of a model's file
                # JSON: the failing findings, also of the periods that were only charted.
                bad_findings: text
                period_digests: text  # of what was measured in each period, between spaces
                # Of any node, where the adapter reports them. A check's cover all of its queries.
                bytes_processed: integer
                bytes_billed: integer
                code: text  # JSON: a digest of its SQL, and of each macro, var and hook that it uses
                grade: text  # of a failure without bad_findings: wrong or unusual
                symptom: text  # of the same
                sees: text  # the symptoms and metrics that the check looks for in a period, or *
              indexes: [[load_id], [asset_id, run_at]]

            # A row when a period's finding is new or has changed.
            pillars_stored_findings:
              columns:
                load_id: text
                run_at: timestamp
                check_id: text
                check_name: text
                test_name: text
                asset_id: text
                baseline_key: text
                partition_key: text
                metric: text
                period_start: timestamp
                observed: double
                expected: double
                lower_bound: double
                upper_bound: double
                status: text
                detail: text
                in_window: boolean  # false for earlier periods, which are sent for charts
                loaded_date: date
                days_late: integer
                checked_at: timestamp  # the check's own clock, which a replay sets back
                symptom: text  # of a failing finding, as in a result's failing_periods
              indexes: [[check_id, period_start], [baseline_key], [load_id]]

            # A table that dbt replaced, or may have, or a test that it ran, without a result that counts.
            pillars_stored_rebuilds:
              columns:
                load_id: text
                asset_id: text
                rebuilt_at: timestamp
                reason: text  # empty, sample, clone, killed, missed (its result was overwritten) or lost

            # What people have said with `pillars ack` and `pillars accept`, outside any load.
            pillars_stored_decisions:
              columns:
                decision_id: text
                kind: text  # ack or accept; or undo, under the id of what it takes back
                decided_at: timestamp
                decided_by: text
                note: text
                asset_id: text
                check_id: text  # with dates, null means every check
                first_date: date
                last_date: date
                # Without dates: the fault, as it was.
                fault_id: text
                incident_id: text
                status: text
                broken_since: timestamp
                failures: integer
                failing_periods: text
                detail: text
                bad_findings: text
                is_lasting: boolean
                effective_at: timestamp  # just after the last event that the person could see

            # What `pillars alert` has delivered. Each row stands alone, outside any load.
            pillars_stored_alerts:
              columns:
                incident_key: text
                route: text
                event: text  # opened, escalated, joined or resolved; or claimed or released
                sent_at: timestamp
                incident: text  # a JSON object
                incident_id: text  # as in pillars_incidents

            # The rows of the run log, as they were first read. `retired` says that a pipeline's
            # newest rows have left the log.
            pillars_stored_logged_runs:
              columns:
                entry_id: text
                effective_at: timestamp  # its run_at, unless state had gone past that
                asset_id: text
                run_at: timestamp
                started_at: timestamp
                finished_at: timestamp
                batch_date: date
                target_table: text
                status: text
                outcome: text
                message: text
                rows_loaded: integer
                run_url: text

            # The id under which each incident was first shown, which a late file must not change.
            pillars_stored_incident_ids:
              columns:
                incident_id: text
                subject: text  # the asset, check, symptom and period of its first fault
                effective_at: timestamp
                written_at: timestamp

            # A row when the vars that state depends on have changed.
            pillars_stored_variables:
              columns:
                variables: text  # JSON: the vars of the project and of the newest run
                written_at: timestamp

            # The opening balance: what the facts came to that `pillars prune` may delete, or that
            # an earlier format stored. A row for each record, under a load of the kind `balance`.
            pillars_stored_balances:
              columns:
                load_id: text
                kind: text  # assets, checks, builds, verdicts, bad_rows, incidents and so on
                subject: text  # the id of what it is about
                content: text  # JSON

            # The rest is state: a cache, which the command works out from the tables above. This is
            # the marker, written last, of each time that it did. The newest is current.
            pillars_stored_states:
              columns:
                state_id: text
                state_number: integer
                parent_id: text  # the state that it went on from; those in between no longer count
                parent_number: integer
                is_base: boolean  # false since format 3
                events_until: timestamp
                event_count: integer
                written_at: timestamp
                # State is behind unless these three match the facts.
                load_count: integer
                last_loaded_at: timestamp
                decision_count: integer
                inputs: text  # a digest of its settings and of the run log
                log_due_at: timestamp  # when a pipeline's silence next needs another look
                variables: text
                rules_version: integer
                balance_id: text  # the invocation_id of the balance that it goes back to
                # It is worked out again unless these two match its rows.
                row_count: integer
                ended_count: integer

            # All that a state needs to go on from: compressed JSON, in parts.
            pillars_stored_memory:
              columns:
                state_id: text
                part: integer
                part_count: integer
                content: text

            # An asset has a row for now, and one for each deadline that would change it.
            pillars_stored_asset_states:
              columns:
                state_id: text
                valid_from: timestamp
                valid_until: timestamp
                asset_id: text
                asset_name: text
                resource_type: text
                owner: text
                pipeline_owner: text
                quality_owner: text
                tags: text
                exposures: text
                muted_until: timestamp
                mute_reason: text
                loaded_by: text
                upstream_pipeline_ids: text
                run_outcome: text  # failed also while a failed microbatch has not been built
                is_run_odd: boolean
                is_run_accepted: boolean
                pipeline_checks_failed: integer
                pipeline_checks_warned: integer
                last_run_status: text
                last_run_at: timestamp
                attempted_at: timestamp  # when dbt last tried to build it, or may have
                last_successful_run_at: timestamp
                next_run_due_at: timestamp
                duration_seconds: double
                retries: integer
                last_run_url: text
                last_invocation_id: text
                error_class: text
                message: text
                pipeline_detail: text
                pipeline_broken_since: timestamp
                # Of a pipeline in the run log: what its newer rows are judged by.
                logged_until: timestamp
                longest_wait_seconds: double
                slow_after_seconds: double
                awaited_batch: date
                quality_checks: integer
                quality_checks_failed: integer
                quality_checks_warned: integer
                quality_checks_errored: integer
                quality_checks_skipped: integer
                quality_checks_learning: integer
                quality_checks_passed: integer
                quality_was_checked: boolean
                quality_has_pass: boolean
                quality_is_outdated: boolean
                quality_failing_names: text
                quality_detail: text
                quality_next_step: text
                quality_invocation_id: text
                quality_checked_at: timestamp
                quality_broken_since: timestamp
                freshness_checks_failed: integer
                freshness_checks_warned: integer
                freshness_checks_errored: integer
                freshness_checks_passed: integer
                freshness_is_outdated: boolean
                is_freshness_unsure: boolean
                freshness_is_expired: boolean
                max_event_time: timestamp
                max_ingested_at: timestamp
                expected_by: timestamp
                sla_minutes: double
                freshness_detail: text
                freshness_next_step: text
                freshness_checked_at: timestamp
                freshness_broken_since: timestamp
                checks_count: integer
                failed_checks_count: integer
                has_evidence: boolean
                has_untrusted_input: boolean
                is_misconfigured: boolean
                blocks_by_error: boolean
                blocks_by_expiry: boolean
                is_stopped: boolean
                is_fault_in_log: boolean
                incident_id: text
                incident_type: text
                incident_owner: text
                root_pillar: text
                root_cause_asset_id: text
                root_cause_asset_name: text
                upstream_incidents: text
                run_url: text
                summary: text
                next_step: text
                uncertified_reason: text
                certify_step: text
                holds_wrong_rows: boolean
                is_interrupted: boolean
                pending_refresh: text
                mixed_logic_since: timestamp
              indexes: [[state_id]]

            # The same for each check and asset.
            pillars_stored_check_states:
              columns:
                state_id: text
                valid_from: timestamp
                valid_until: timestamp
                asset_id: text
                asset_name: text
                check_id: text
                node_id: text
                check_name: text
                check_label: text
                test_name: text
                pillar: text
                severity: text
                status: text
                is_severe: boolean
                last_outcome: text
                detail: text
                failing_since: timestamp
                checked_at: timestamp
                speaks_of: timestamp
                invocation_id: text
                run_url: text
                expected_by: timestamp
                max_event_time: timestamp
                sla_minutes: double
                unrepaired_periods: text
                accepted_symptoms: text  # of its present findings
                standing_symptoms: text  # of the others
              indexes: [[state_id]]

            # The bad rows that each table holds.
            pillars_stored_bad_periods:
              columns:
                state_id: text
                valid_from: timestamp
                valid_until: timestamp
                asset_id: text
                asset_name: text
                incident_id: text
                period_start: timestamp
                period_end: timestamp
                grade: text
                is_inherited: boolean
                symptom: text
                detail: text
              indexes: [[state_id]]

            # The same for each open incident, and for each that only the clock will open. One that
            # has ended has one final row, under the state in which it did.
            pillars_stored_incidents:
              columns:
                state_id: text
                valid_from: timestamp
                valid_until: timestamp
                is_final: boolean
                incident_id: text
                pillar: text
                asset_id: text
                asset_name: text
                resource_type: text
                severity: text
                state: text
                owner: text
                opened_at: timestamp
                noticed_at: timestamp
                resolved_at: timestamp
                resolution: text
                unrepaired_periods: text
                merged_into: text
                headline: text
                detail: text
                next_step: text
                affected_assets: text
                affected_asset_ids: text
                affected_exposures: text
                check_id: text
                check_name: text
                check_label: text
                node_id: text
                test_name: text
                error_class: text
                run_url: text
                shared_cause: text
                muted_until: timestamp
                acknowledged_at: timestamp
                acknowledged_by: text
                acknowledged_note: text
                # For alerts.
                revision: integer  # it rises with each piece of news
                rerun_selection: text
                needs_full_refresh: boolean
                fault_ids: text
              indexes: [[state_id]]

            # A run that was slow or loaded an unusual number of rows.
            pillars_stored_odd_runs:
              columns:
                state_id: text
                asset_id: text
                run_at: timestamp
                oddity: text  # duration or volume
                expected: double
    columns:
      - {name: load_id, description: The id that the load's rows carry in every history table.}
      - {name: invocation_id, description: dbt's id of the command that wrote the file.}
      - {name: kind, description: "`run_results`, `sources`, `manifest`, `rebuilds`, `crash`, `balance`, `migration`, `move` or `moved`."}
      - {name: command, description: "The dbt command, such as `build` or `freshness`."}
      - {name: started_at, description: When the command started.}
      - {name: finished_at, description: "When it ended; of a manifest, when it was written."}
      - {name: message, description: "Why dbt crashed, or which hook failed."}
      - {name: run_url, description: The run's page in the scheduler.}
      - {name: project_name, description: "The dbt project's name."}
      - {name: loaded_at, description: "When it was stored."}
