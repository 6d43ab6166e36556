{% set sql = pillars._view_dialect() %}

select
    asset_id,
    asset_name,
    incident_id,
    period_start,
    period_end,
    grade,
    is_inherited,
    detail,
    symptom,
    {{ sql.as_of }} as as_of
from ({{ pillars._current_rows(sql, ref("pillars_history"), "bad_periods") }}) as bad_periods
