version: 2

# dbt refuses a model without columns under a project-wide `+contract`, so each names its key.
models:
  - name: stg_pillars__asset_states
    description: What the command last stored of each asset, as it holds on the views' clock.
    columns: [{name: asset_id}]
  - name: stg_pillars__settings
    description: The vars that the views were built with, so that the command uses the same.
    columns: [{name: variables}]
  - name: stg_pillars__run_log
    description: The table in the var pillars_run_log, with times in UTC, each status as an outcome, and errors masked.
    columns: [{name: asset_id}]
  - name: stg_pillars__query_log
    description: The table in the var pillars_query_log, with times in UTC.
    columns: [{name: started_at}]
