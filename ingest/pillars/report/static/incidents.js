// Open incidents, each as a card with its evidence.

const INCIDENTS_PER_PAGE = 8;

function incidentSection(heading, incidents, options) {
  if (!incidents.length) return null;
  const cards = el("div.grid");
  const more = paged(cards, incidents, INCIDENTS_PER_PAGE, (one) => incidentCard(one, options));
  return section("incidents", heading, cards, more);
}

function rootLink(incident) {
  const { root_cause_asset_id: id, root_cause_asset_name: name, resource_type: kind } = incident;
  return assetLink(id, name, kind);
}

// On an asset's own page the charts are further down, so that asset is named as `withoutEvidence`.
function incidentCard(incident, { withoutEvidence } = {}) {
  const root = assetsById.get(incident.root_cause_asset_id);
  const { noticed_at, acknowledged_at, acknowledged_by, acknowledged_note } = incident;
  return el(
    "article.card.incident",
    el(
      "div.heading",
      el("h3", rootLink(incident)),
      badge(incident.state, `${incident.pillar}: ${incident.state}`),
      incident.is_muted && el("span.tag", "muted"),
      acknowledged_at && el("span.tag", "acknowledged"),
      el("span.when", incident.check_label),
    ),
    el("p.sentence", incident.detail),
    root && root !== withoutEvidence && evidence(root, checkOf(incident), incident),
    maskNote(incident.detail, incident.pillar === "pipeline" ? root?.error : null),
    facts({
      Broke: dated(brokeAt(incident)),
      Noticed: dated(noticed_at),
      Owner: incident.owner && ownerLink(incident.owner),
      Affects: listed(incident.affected_asset_ids, (id) => assetLink(id)),
      Exposures: listed(incident.exposures, exposureLink),
      Log: runLink(incident.run_url),
      Acknowledged: acknowledged_at && [
        timestamp(acknowledged_at),
        acknowledged_by && ` by ${acknowledged_by}`,
        acknowledged_note && `: ${acknowledged_note}`,
      ],
    }),
    nextSteps(incident),
  );
}

// Of most faults, all that is known is when a run noticed them.
function brokeAt(incident) {
  return (incident.noticed_at ?? Infinity) - startOf(incident) >= 60 ? startOf(incident) : null;
}

function commandLine([label, command]) {
  // An option is a box, so that no line breaks after its hyphens.
  const words = command.split(/( +)/).map((one) => (one.startsWith("--") ? el("span", one) : one));
  const code = el("code", words);
  // navigator.clipboard is missing from a page that is served over plain HTTP.
  function copy() {
    getSelection().selectAllChildren(code);
    button.textContent = document.execCommand("copy") ? "Copied" : "Selected";
  }
  const onblur = () => (button.textContent = "Copy");
  const button = el("button.plain", { onclick: copy, onblur, title: `Copy: ${label}` }, "Copy");
  return el("div", el("dt", label), el("dd", code, button));
}

function nextSteps({ next_step, commands = {} }) {
  const lines = Object.entries(commands).map(commandLine);
  if (!next_step && !lines.length) return null;
  const step = next_step && el("p", el("b", "Next "), next_step);
  return el("div.next", step, lines.length > 0 && el("dl.commands", lines));
}

// The one picture of what the card's sentence says. No picture is better than one of something else.
function evidence(asset, check, incident) {
  const series = asset.series ?? [];
  if (!check) {
    if (incident.pillar !== "pipeline") return null;
    if (asset.error) return el("pre", asset.error);
    return chartsOf(
      series.filter((one) => one.kind === "runs" && one.points.moment.length >= 5),
    )[0];
  }
  const ofCheck = series.filter(({ check_id }) => check_id === check.check_id);
  if (!ofCheck.length) return ageMeter(check);
  if (ofCheck[0].kind === "lateness") return latenessChart(ofCheck[0]);
  const quoted = quotedSeries(ofCheck, incident.detail ?? "");
  if (quoted?.kind !== "gaps") return quoted && chartsOf([quoted])[0];
  return gapStrips(ofCheck.filter(({ metric }) => metric === quoted.metric));
}

// The series whose finding comes first in a text, which has each finding on one line.
function quotedSeries(allSeries, text) {
  const oneLine = (words) => words.replace(/\s+/g, " ").trim();
  const placeOf = (sentence) => oneLine(text).indexOf(oneLine(sentence));
  const places = allSeries.map(({ points }) => {
    const found = points.detail.filter(Boolean).map(placeOf);
    return Math.min(...found.filter((place) => place >= 0));
  });
  const first = Math.min(...places);
  return first === Infinity ? null : allSeries[places.indexOf(first)];
}
