table_name: pillars_bad_periods
schema: main_pillars
columns:
- {column_name: asset_id, verbose_name: Asset id, type: VARCHAR}
- {column_name: asset_name, verbose_name: Table, type: VARCHAR}
- {column_name: period_start, verbose_name: From (UTC; N/A means every day), type: TIMESTAMP, is_dttm: true}
- {column_name: period_end, verbose_name: Until, type: TIMESTAMP, is_dttm: true}
- {column_name: grade, verbose_name: Wrong or unusual, type: VARCHAR}
- {column_name: is_inherited, verbose_name: Comes from upstream, type: BOOLEAN}
- {column_name: detail, verbose_name: What was found, type: VARCHAR}
metrics:
- {metric_name: periods, verbose_name: Periods, expression: count(*)}
uuid: d6eb2053-9afa-41ff-a005-4a51972ae7a1
database_uuid: a5f679e9-b56e-57b2-9525-58136edf2dde
version: 1.0.0
