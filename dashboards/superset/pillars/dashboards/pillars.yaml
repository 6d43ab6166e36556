dashboard_title: Pillars
slug: pillars
published: true
uuid: 85e1f012-7d63-5cac-ab5d-dd20078d071d
version: 1.0.0
metadata:
  label_colors: {healthy: '#4FB3A0', passed: '#4FB3A0', fresh: '#4FB3A0', warning: '#F0B03C', degraded: '#F0B03C',
    delayed: '#F0B03C', skipped: '#C98A2B', failed: '#BD1F36', stale: '#BD1F36', overdue: '#7A1424', unknown: '#C5CBD4',
    pipeline: '#142F66', quality: '#4A7FE0', freshness: '#A9C3F2'}
  cross_filters_enabled: false
  filter_bar_orientation: HORIZONTAL
  native_filter_configuration:
  - id: NATIVE_FILTER-asset_id
    name: Asset
    type: NATIVE_FILTER
    filterType: filter_select
    targets:
    - column: {name: asset_id}
      datasetUuid: e1f4fd30-5f7b-5ee6-b51b-eea0d70e3962
    controlValues: {multiSelect: true, searchAllOptions: true}
    defaultDataMask:
      extraFormData: {}
      filterState: {}
    cascadeParentIds: []
    scope:
      rootPath: [ROOT_ID]
      excluded: [14, 16]
  - id: NATIVE_FILTER-owner
    name: Owner
    type: NATIVE_FILTER
    filterType: filter_select
    targets:
    - column: {name: owner}
      datasetUuid: e1f4fd30-5f7b-5ee6-b51b-eea0d70e3962
    controlValues: {multiSelect: true, searchAllOptions: true}
    defaultDataMask:
      extraFormData: {}
      filterState: {}
    cascadeParentIds: []
    scope:
      rootPath: [ROOT_ID]
      excluded: [9, 10, 11, 12, 13, 14, 17, 18]
position:
  DASHBOARD_VERSION_KEY: v2
  ROOT_ID:
    id: ROOT_ID
    type: ROOT
    children: [GRID_ID]
  GRID_ID:
    id: GRID_ID
    type: GRID
    children: [ROW-1, ROW-9, ROW-2, ROW-3, ROW-8, ROW-4, ROW-5, ROW-6, ROW-7]
    parents: [ROOT_ID]
  ROW-1:
    id: ROW-1
    type: ROW
    children: [CHART-count_open_incidents, CHART-count_blocked, CHART-count_certified, CHART-count_assets]
    parents: [ROOT_ID, GRID_ID]
    meta: {background: BACKGROUND_TRANSPARENT}
  CHART-count_open_incidents:
    id: CHART-count_open_incidents
    type: CHART
    children: []
    parents: [ROOT_ID, GRID_ID, ROW-1]
    meta: {chartId: 1, uuid: cec660c4-28a9-526f-96f5-9380b1cd578e, width: 3, height: 18}
  CHART-count_blocked:
    id: CHART-count_blocked
    type: CHART
    children: []
    parents: [ROOT_ID, GRID_ID, ROW-1]
    meta: {chartId: 2, uuid: 1203a31f-0d27-5f4e-a215-45be5987d0d9, width: 3, height: 18}
  CHART-count_certified:
    id: CHART-count_certified
    type: CHART
    children: []
    parents: [ROOT_ID, GRID_ID, ROW-1]
    meta: {chartId: 3, uuid: dac5b097-1c6c-5174-9c93-23ba0aa284b6, width: 3, height: 18}
  CHART-count_assets:
    id: CHART-count_assets
    type: CHART
    children: []
    parents: [ROOT_ID, GRID_ID, ROW-1]
    meta: {chartId: 4, uuid: 7be2a9c6-42e7-5c3f-ad97-3ad7a0da746f, width: 3, height: 18}
  ROW-2:
    id: ROW-2
    type: ROW
    children: [CHART-pipeline, CHART-quality, CHART-freshness]
    parents: [ROOT_ID, GRID_ID]
    meta: {background: BACKGROUND_TRANSPARENT}
  CHART-pipeline:
    id: CHART-pipeline
    type: CHART
    children: []
    parents: [ROOT_ID, GRID_ID, ROW-2]
    meta: {chartId: 5, uuid: 9a95bbc6-ed91-5695-9c86-1dd1984c9c6d, width: 4, height: 34}
  CHART-quality:
    id: CHART-quality
    type: CHART
    children: []
    parents: [ROOT_ID, GRID_ID, ROW-2]
    meta: {chartId: 6, uuid: 60d5a180-7592-58f7-9aca-6584a4d69cb2, width: 4, height: 34}
  CHART-freshness:
    id: CHART-freshness
    type: CHART
    children: []
    parents: [ROOT_ID, GRID_ID, ROW-2]
    meta: {chartId: 7, uuid: 56a11b59-519d-5c3c-b35a-60837d5ce66a, width: 4, height: 34}
  ROW-3:
    id: ROW-3
    type: ROW
    children: [CHART-root_causes]
    parents: [ROOT_ID, GRID_ID]
    meta: {background: BACKGROUND_TRANSPARENT}
  CHART-root_causes:
    id: CHART-root_causes
    type: CHART
    children: []
    parents: [ROOT_ID, GRID_ID, ROW-3]
    meta: {chartId: 8, uuid: d5148d42-511b-587f-aba3-81c6736fafea, width: 12, height: 42}
  ROW-8:
    id: ROW-8
    type: ROW
    children: [CHART-exposures, CHART-endings]
    parents: [ROOT_ID, GRID_ID]
    meta: {background: BACKGROUND_TRANSPARENT}
  CHART-exposures:
    id: CHART-exposures
    type: CHART
    children: []
    parents: [ROOT_ID, GRID_ID, ROW-8]
    meta: {chartId: 16, uuid: dfa9b82a-3bea-5d5d-b343-169ee05a329e, width: 8, height: 30}
  CHART-endings:
    id: CHART-endings
    type: CHART
    children: []
    parents: [ROOT_ID, GRID_ID, ROW-8]
    meta: {chartId: 17, uuid: 97caa67d-0477-5a27-afd0-f56f37480cc5, width: 4, height: 30}
  ROW-4:
    id: ROW-4
    type: ROW
    children: [CHART-anomalies, CHART-missing_periods]
    parents: [ROOT_ID, GRID_ID]
    meta: {background: BACKGROUND_TRANSPARENT}
  CHART-anomalies:
    id: CHART-anomalies
    type: CHART
    children: []
    parents: [ROOT_ID, GRID_ID, ROW-4]
    meta: {chartId: 9, uuid: 0f608709-6155-5739-8dc7-e33a0a5f1b0e, width: 6, height: 28}
  CHART-missing_periods:
    id: CHART-missing_periods
    type: CHART
    children: []
    parents: [ROOT_ID, GRID_ID, ROW-4]
    meta: {chartId: 10, uuid: 98af93e1-ff3d-5d9b-9e2f-2b8980fe060a, width: 6, height: 28}
  ROW-5:
    id: ROW-5
    type: ROW
    children: [CHART-late_rows, CHART-run_durations]
    parents: [ROOT_ID, GRID_ID]
    meta: {background: BACKGROUND_TRANSPARENT}
  CHART-late_rows:
    id: CHART-late_rows
    type: CHART
    children: []
    parents: [ROOT_ID, GRID_ID, ROW-5]
    meta: {chartId: 11, uuid: 2aee580c-26dc-5247-ab86-84eb023ceb84, width: 6, height: 42}
  CHART-run_durations:
    id: CHART-run_durations
    type: CHART
    children: []
    parents: [ROOT_ID, GRID_ID, ROW-5]
    meta: {chartId: 12, uuid: c504948d-8246-527a-a41e-017af4a63c59, width: 6, height: 42}
  ROW-6:
    id: ROW-6
    type: ROW
    children: [CHART-incidents_opened, CHART-query_latency]
    parents: [ROOT_ID, GRID_ID]
    meta: {background: BACKGROUND_TRANSPARENT}
  CHART-incidents_opened:
    id: CHART-incidents_opened
    type: CHART
    children: []
    parents: [ROOT_ID, GRID_ID, ROW-6]
    meta: {chartId: 13, uuid: c2d42477-9249-5153-8f18-2ea95abd94ea, width: 6, height: 42}
  CHART-query_latency:
    id: CHART-query_latency
    type: CHART
    children: []
    parents: [ROOT_ID, GRID_ID, ROW-6]
    meta: {chartId: 14, uuid: 576a4ef2-326c-51cb-94dc-fced11f3ff45, width: 6, height: 42}
  ROW-7:
    id: ROW-7
    type: ROW
    children: [CHART-assets]
    parents: [ROOT_ID, GRID_ID]
    meta: {background: BACKGROUND_TRANSPARENT}
  CHART-assets:
    id: CHART-assets
    type: CHART
    children: []
    parents: [ROOT_ID, GRID_ID, ROW-7]
    meta: {chartId: 15, uuid: f258ba43-be19-5943-b416-d5806cbdfdbc, width: 12, height: 70}
  ROW-9:
    id: ROW-9
    type: ROW
    children: [CHART-bad_periods]
    parents: [ROOT_ID, GRID_ID]
    meta: {background: BACKGROUND_TRANSPARENT}
  CHART-bad_periods:
    id: CHART-bad_periods
    type: CHART
    children: []
    parents: [ROOT_ID, GRID_ID, ROW-9]
    meta: {chartId: 18, uuid: faa7834b-9369-4600-8332-d6686864d9ef, width: 12, height: 42}
