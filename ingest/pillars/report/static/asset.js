// The page of one asset: which days can be used, and below that all that an engineer needs.

const FAULTY_CHARTS_FIRST = 2;

function assetPage(asset) {
  const link = (other) => assetLink(other.asset_id);
  const isPipeline = asset.resource_type === "pipeline";
  const pillars = PILLARS.slice(0, isPipeline ? 1 : 3);
  const [faulty, others] = chartCards(asset);
  return el(
    "div.asset",
    title(asset.asset_name, asset.resource_type),
    answerCard(asset),
    asset.description && el("p.description", asset.description),
    faulty.length > 0 && section("faults", "What was found", el("div.grid.charts", faulty)),
    incidentSection("Open incidents", incidentsBehind(asset), { withoutEvidence: asset }),
    section(
      "details",
      "Details",
      facts({
        Owner: asset.owner && ownerLink(asset.owner),
        Table: relationOf(asset),
        Tags: listed(asset.tags),
        "Loaded by": listed(assetsWith(asset.loaded_by), link),
        Loads: isPipeline && listed(readersOf(asset), link),
        Exposures: listed(asset.exposures, exposureLink),
      }),
      codeChange(asset),
      contract(asset),
      notices(asset),
      el(
        "div.thirds",
        pillars.map((pillar) => pillarCard(asset, pillar)),
      ),
      asset.error && el("pre", asset.error),
      maskNote(asset.error, asset.pipeline_detail),
    ),
    lineageSection(asset),
    others.length > 0 && section("series", "Charts", el("div.grid.charts", others)),
    seriesLeftOut(asset),
    !isPipeline && checkSection(asset),
    pastOf([asset.asset_id]),
  );
}

// A link may be older than the report, or come from an incident of something since removed.
function missingPage(kind, id) {
  const own = (incident) => incident.root_cause_asset_id === id;
  const name = recentIncidents.find(own)?.root_cause_asset_name ?? id;
  const q = name.split(".").at(-1);
  const similar = search(q).assets;
  return el(
    "div.gone",
    title(name, "is not in this report"),
    el("p.notice", `The project has no such ${kind} now. It was removed, renamed or disabled.`),
    facts({ "Similar names": q && listed(similar, (asset) => assetLink(asset.asset_id)) }),
    incidentSection("Open incidents", report.incidents.filter(own)),
    pastOf([id]),
  );
}

function verdict(state, ...reasons) {
  const heading = el("div.heading", el("h2", "Contract"), badge(state));
  return el(`div.card.verdict.${toneOf(state)}`, heading, reasons);
}

function contract(asset) {
  if (!coverageOf(asset) && asset.data_contract_status === "unknown") {
    return verdict("unknown", el("p", "An outside pipeline is judged by its runs alone."));
  }
  const isCertified = asset.data_contract_status === "certified";
  const line = (label, text) => text && el("p", el("b", `${label}: `), text);
  return verdict(
    asset.data_contract_status,
    el(
      "p.sentence",
      isCertified ? "A check passed on its present data." : asset.uncertified_reason,
    ),
    line("To certify it", asset.certify_step),
    line("Incidents upstream", asset.upstream_incidents),
  );
}

function codeChange({ code, resource_type }) {
  if (!code) return null;
  const { parts, run_at, git_commit, run_url, runs } = code;
  const own = resource_type === "seed" ? "file" : "SQL";
  const words = parts
    ? [el("b", `Its ${parts} changed`), " in the run of ", dated(run_at)]
    : [`Its ${own} did not change in its ${runs} runs since `, dated(run_at)];
  const commit = parts && git_commit && `, in commit ${git_commit.replace(/(?<=^\w{7})\w+/, "")}`;
  return el("p.code", words, commit, ". ", parts && runLink(run_url));
}

function notices(asset) {
  const until = asset.muted_until ? ` until ${timestamp(asset.muted_until)}` : "";
  return [
    asset.is_muted && el("p.notice", el("b", `Muted${until}. `), asset.mute_reason),
    asset.pending_refresh && el("p.notice", el("b", "Old rows. "), asset.pending_refresh),
    asset.config_error && el("p.notice", el("b", "Wrong setting. "), asset.config_error),
  ];
}

function pillarCard(asset, pillar) {
  const checks = checksOf(asset, pillar);
  const deadlines = checks.filter((check) => check.expected_by);
  const [first = {}] = deadlines.sort((one, other) => one.expected_by - other.expected_by);
  const statuses = [...grouped(checks, (check) => check.status)];
  const tally = statuses.map(([status, { length }]) => `${number(length)} ${status}`).join(", ");
  const hasFailedSince = asset.last_successful_run_at !== asset.last_run_at;
  const details = {
    pipeline: {
      "Last run": dated(asset.last_run_at),
      "Last success": hasFailedSince && dated(asset.last_successful_run_at),
      Log: runLink(asset.run_url),
    },
    freshness: {
      "Newest row": dated(first.max_event_time),
      SLA: first.sla_minutes && duration(first.sla_minutes * 60),
      Deadline: dated(first.expected_by),
    },
  };
  return el(
    "div.card.pillar",
    el("div.heading", el("h2", pillar.title), badge(stateOf(asset, pillar))),
    el("p.sentence", asset[`${pillar.name}_detail`]),
    facts({ ...details[pillar.name], Checks: tally }),
  );
}

// The first few charts that show a present fault, and the others.
function chartCards(asset) {
  const [faulty, others] = [[], []];
  for (const [id, ofCheck] of grouped(asset.series ?? [], (one) => one.check_id)) {
    const check = asset.checks?.find(({ check_id }) => check_id === id);
    const isFailing = ["warn", "fail", "degraded"].includes(check?.status ?? asset.pipeline_health);
    for (const chart of chartsOf(ofCheck)) {
      const showsFault = isFailing && chart.classList.contains("faulty");
      const cards = showsFault && faulty.length < FAULTY_CHARTS_FIRST ? faulty : others;
      cards.push(el("div.card", el("p.source", check?.check_label), chart));
    }
  }
  return [faulty, others];
}

function seriesLeftOut({ series = [] }) {
  const totals = new Map(series.map((one) => [one.kind, one.series_count]));
  const total = [...totals.values()].reduce((sum, count) => sum + count, 0);
  const cut = `Showing ${series.length} of ${number(total)} series, the latest faults first.`;
  return total > series.length && el("p.note", cut);
}

function checkSection(asset) {
  if (!asset.checks) {
    return section("checks", "Checks", el("p.note", "It has none. pillars suggest proposes some."));
  }
  const checks = [...asset.checks].sort((first, second) => worstFirst(first.status, second.status));
  const cells = (check) => [
    rowHeading(check.check_label, el("small", check.check_name)),
    el("td", badge(check.status)),
    el("td.quiet.unbroken", `${check.pillar}, ${check.severity}`),
    el("td.quiet", dated(check.checked_at)),
    el("td.long.wide", el("p.sentence", check.detail)),
  ];
  const headings = ["Check", "Status", "Pillar, severity", "Last verdict", "Finding"];
  return section("checks", "Checks", table(headings, checks, cells));
}
