// The first page: totals, open incidents, exposures and the list of assets.

function overviewPage(found) {
  if (found.isEmpty) return nothingFound(found);
  const totals = PILLARS.map((pillar) => pillarTotals(pillar, found));
  const hasAssets = found.assets.length > 0;
  const assets = hasAssets && assetSection(found);
  const incidents = incidentSection("Open incidents", found.incidents);
  const exposures = exposureSection(found.exposures);
  // Someone who searches wants the matches, which would be a long way below the cards.
  const matches = found.best?.exposure
    ? [exposures, assets, incidents]
    : [assets, incidents, exposures];
  return el(
    "div.overview",
    found.query ? searchHeadline(found) : headline(found),
    hasAssets && el("div.thirds", totals),
    found.query ? matches : [incidents, exposures, assets],
  );
}

function projectTotal() {
  return `the whole project has ${counted(report.incidents.length, "open incident")}`;
}

function nothingFound({ query }) {
  const help = "Search by name, owner or state, or with +name, tag:, source:, exposure: or owner:.";
  const heading = title(`Nothing matches “${query}”`, projectTotal());
  return el("div", { role: "status" }, heading, el("p.note", help));
}

// A search is headed by what it found, since "No open incidents" would read as an all-clear.
function searchHeadline({ query, assets, incidents, exposures }) {
  const counts = { asset: assets, exposure: exposures, "open incident": incidents };
  const found = Object.entries(counts).filter(([, { length }]) => length);
  if (!found.length) {
    const link = el("a", { href: address({ view: "history", q: query }) }, "Show them");
    return title(`Only ended incidents match “${query}”`, link);
  }
  const words = found.map(([noun, { length }]) => counted(length, noun)).join(", ");
  return title(`“${query}” finds ${words}`, projectTotal());
}

function headline({ assets, incidents }) {
  if (!assets.length && !incidents.length) {
    return title("Nothing is recorded yet: run dbt build, then pillars ingest");
  }
  const total = counted(assets.length, "asset");
  if (!incidents.length) return title("No open incidents", `in ${total}`);
  const affected = number(new Set(assetsWith(incidents.flatMap(membersOf))).size);
  return title(counted(incidents.length, "open incident"), `affecting ${affected} of ${total}`);
}

function pillarTotals(pillar, found) {
  const groups = [...grouped(found.assets, (asset) => stateOf(asset, pillar))];
  groups.sort(([first], [second]) => worstFirst(first, second));
  const links = groups.map(([state, { length }]) =>
    narrowed(
      found,
      `${pillar.name}:${hyphenated(state)}`,
      badge(state, `${number(length)} ${state}`),
    ),
  );
  const bar = shares(groups.map(([state, { length }]) => [toneOf(state), length]));
  return el("div.card.totals", el("h2", pillar.title), bar, el("p", links));
}

function exposureSection(exposures) {
  if (!exposures.length) return null;
  const cells = (exposure) => [
    rowHeading(exposureLink(exposure.exposure_name)),
    el("td", badge(exposure.data_contract_status)),
    el("td.quiet", exposure.owner),
    el("td.long", listed(causesOf(exposure), rootLink)),
    el("td.long.wide", exposure.answer),
  ];
  const headings = ["Exposure", "Contract", "Owner", "Incidents upstream", "Can it be used?"];
  return section("exposures", "Exposures", table(headings, exposures, cells, 10));
}

function assetSection({ assets }) {
  const count = `${number(assets.length)} of ${number(report.assets.length)}`;
  const headings = ["Asset", "Contract", ...PILLARS.map((one) => one.title), "Owner", "Last run"];
  return el(
    "section.assets",
    el("div.heading", el("h2", "Assets"), el("span.count", { role: "status" }, count)),
    table(headings, assets, assetCells),
  );
}

function assetCells(asset) {
  return [
    rowHeading(
      assetLink(asset.asset_id),
      el("small", asset.resource_type),
      asset.is_muted && el("span.tag", "muted"),
    ),
    el("td", badge(asset.data_contract_status)),
    PILLARS.map((pillar) => el("td", badge(stateOf(asset, pillar)))),
    el("td.quiet", asset.owner),
    el("td.quiet.unbroken", asset.last_run_at && timestamp(asset.last_run_at)),
  ];
}
