select {{ pillars._finding_columns() }}, status in ('fail', 'warn') as is_missing
from ({{ pillars._last_findings(ref("pillars_history"), ["gaps"]) }}) as findings
