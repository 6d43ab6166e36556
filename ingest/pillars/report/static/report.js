// The report's content, indexed, and the words for its states.

const report = {
  incidents: [],
  ended: [],
  exposures: [],
  ...JSON.parse(document.getElementById("content").textContent),
};
const assetsById = new Map(report.assets.map((asset) => [asset.asset_id, asset]));
const exposuresByName = new Map(report.exposures.map((one) => [one.exposure_name, one]));

const PILLARS = [
  { name: "pipeline", title: "Pipeline", state: "pipeline_health" },
  { name: "quality", title: "Quality", state: "data_quality_status" },
  { name: "freshness", title: "Freshness", state: "freshness_status" },
];

const TONES = {
  bad: ["failed", "fail", "stale", "overdue", "blocked", "suspended"],
  warn: ["warning", "warn", "degraded", "delayed", "skipped", "error", "expired", "unrepaired"],
  good: ["healthy", "passed", "pass", "fresh", "certified", "fixed"],
};
const TONE_ORDER = ["bad", "warn", "unknown", "good"];

function toneOf(state) {
  return Object.keys(TONES).find((tone) => TONES[tone].includes(state)) ?? "unknown";
}

function worstFirst(first, second) {
  return TONE_ORDER.indexOf(toneOf(first)) - TONE_ORDER.indexOf(toneOf(second));
}

function checksOf(asset, pillar) {
  return (asset.checks ?? []).filter((check) => check.pillar === pillar.name);
}

// A pillar's state, with the reason in place of `unknown`.
function stateOf(asset, pillar) {
  if (asset[pillar.state] !== "unknown") return asset[pillar.state];
  if (pillar.name === "pipeline") return asset.last_run_at ? "no verdict" : "no runs";
  if (!coverageOf(asset)) return "not applicable";
  return checksOf(asset, pillar).length ? "no verdict" : "no checks";
}

// Whether anything watches an asset. An outside pipeline cannot have checks, so it has no answer.
function coverageOf(asset) {
  if (asset.resource_type === "pipeline") return null;
  if (!asset.checks) return "none";
  const verdicts = ["pass", "warn", "fail", "accepted"];
  return asset.checks.some((check) => verdicts.includes(check.status)) ? "judged" : "no-verdict";
}

function relationOf(asset) {
  return [asset.relation_schema, asset.relation_identifier].filter(Boolean).join(".");
}

// Several owners are stored joined by commas, but one owner's name may hold a comma too.
function ownersOf(item) {
  const owners = [item.owner, item.pipeline_owner, item.quality_owner].filter(Boolean);
  return [...new Set(owners.flatMap((owner) => [owner, ...owner.split(", ")]))];
}

function membersOf(incident) {
  return [incident.root_cause_asset_id, ...(incident.affected_asset_ids ?? [])];
}

// The open incidents that hold up an asset or an exposure, worst first.
function incidentsBehind(node) {
  const isBehind = (incident) =>
    node.exposure_name
      ? node.incident_ids?.includes(incident.incident_id)
      : membersOf(incident).includes(node.asset_id);
  return report.incidents.filter(isBehind).sort((one, other) => worstFirst(one.state, other.state));
}

// One incident for each root cause, since a table may have several.
function causesOf(node) {
  const byRoot = grouped(incidentsBehind(node), (incident) => incident.root_cause_asset_id);
  return [...byRoot.values()].map(([worst]) => worst);
}

function checkOf(incident) {
  const checks = assetsById.get(incident.root_cause_asset_id)?.checks;
  return checks?.find(({ check_id }) => check_id === incident.check_id);
}

// A table goes stale at its deadline, however much later a run finds that out.
function startOf(incident) {
  const isStale = incident.state === "stale" && !incident.resolved_at;
  return Math.min(incident.opened_at, (isStale && checkOf(incident)?.expected_by) || Infinity);
}

// The values of each key, in their order.
function grouped(items, keysOf) {
  const groups = new Map();
  for (const item of items) {
    for (const key of [keysOf(item)].flat()) {
      if (!groups.has(key)) groups.set(key, []);
      groups.get(key).push(item);
    }
  }
  return groups;
}

// The items that `next` leads to from `start`, in any number of steps, and `start` itself.
function reachable(start, next) {
  const found = new Set(start);
  for (const item of found) next(item).forEach((other) => found.add(other));
  return found;
}

function assetsWith(ids) {
  return (ids ?? []).map((id) => assetsById.get(id)).filter(Boolean);
}

// Lineage: dbt's parents, and before a source the outside pipelines that load it.
function inputsOf(node) {
  return assetsWith([...(node.parent_ids ?? []), ...(node.loaded_by ?? [])]);
}

const readers = grouped([...report.assets, ...report.exposures], inputsOf);

function readersOf(node) {
  return readers.get(node) ?? [];
}
