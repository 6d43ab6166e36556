{% set checks = [
    "volume_anomalies",
    "metric_anomalies",
    "distribution_shift",
    "table_anomalies",
    "reconciles",
] %}

select {{ pillars._finding_columns() }}
from ({{ pillars._last_findings(ref("pillars_history"), checks) }}) as findings
