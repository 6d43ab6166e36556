name: pillars
version: 0.4.0
config-version: 2
require-dbt-version: [">=1.10.8", "<3.0.0"]

models:
  pillars:
    # Otherwise history is kept apart, where the command builds these views.
    +enabled: >-
      {{ (
        target.type in ('duckdb', 'postgres', 'trino')
        or target.type in ('spark', 'databricks', 'bigquery', 'snowflake')
        and not (env_var('PILLARS_HISTORY_FILE', '') or env_var('PILLARS_HISTORY_TARGET', ''))
      ) | as_bool }}
    +materialized: pillars_view
    +pre-hook: "{{ pillars._before_view() }}"
    +post-hook: "{{ pillars._restore_view() }}"
    +schema: pillars
