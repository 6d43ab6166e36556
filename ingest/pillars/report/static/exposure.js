// The page of one exposure: whether it can be trusted, and what stands in the way.

function exposurePage(exposure) {
  const { exposure_name: name, data_contract_status: state } = exposure;
  const upstream = [...reachable(inputsOf(exposure), inputsOf)];
  const tables = upstream.filter(coverageOf);
  const unchecked = tables.filter((asset) => coverageOf(asset) === "none");
  const link = (asset) => assetLink(asset.asset_id);
  // Without an incident, the verdict comes from the tables that share it.
  const alike = tables.filter((one) => one.data_contract_status === state);
  const culprits = listed(causesOf(exposure), rootLink) ?? listed(alike, link);
  const list = el(
    "a",
    { href: address({ q: `exposure:${name}` }) },
    counted(upstream.length, "asset"),
  );
  return el(
    "div.exposure",
    title(name, "exposure"),
    answerCard(exposure),
    exposure.description && el("p.description", exposure.description),
    incidentSection("Open incidents behind it", incidentsBehind(exposure)),
    section(
      "details",
      "Details",
      facts({
        Owner: exposure.owner && ownerLink(exposure.owner),
        Reads: listed(inputsOf(exposure), link),
        Upstream: list,
        "Without checks": listed(unchecked, link),
      }),
      verdict(
        state,
        el("p", "This is the worst contract of all the tables upstream."),
        state !== "certified" && culprits && el("p", el("b", "Because of "), culprits),
      ),
    ),
    lineageSection(exposure),
    pastOf(upstream.map((asset) => asset.asset_id)),
  );
}
