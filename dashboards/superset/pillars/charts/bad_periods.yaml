slice_name: Days not to rely on
viz_type: table
params:
  viz_type: table
  query_mode: raw
  all_columns: [asset_name, period_start, period_end, grade, is_inherited, detail]
  order_by_cols: ['["grade", false]', '["asset_name", true]', '["period_start", false]']
  adhoc_filters: []
  row_limit: 5000
  table_timestamp_format: '%Y-%m-%d %H:%M'
  show_cell_bars: false
  allow_render_html: false
uuid: faa7834b-9369-4600-8332-d6686864d9ef
dataset_uuid: d6eb2053-9afa-41ff-a005-4a51972ae7a1
version: 1.0.0
