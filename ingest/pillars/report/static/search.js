// What a search finds. Selectors add assets, as on the command line, and other terms narrow them.

const SELECTOR = /^(\+.|(tag|source|exposure|owner):.)/;
const hyphenated = (state) => state.replace(" ", "-");
// What the page prints in several words, as the one term that finds it.
const PHRASES = [
  [/\b(pipeline|quality|freshness|contract|checks|tag|source|exposure): +/g, "$1:"],
  [/\btable: */g, ""],
  [/\bno owner\b/g, "unowned"],
  [/\bwith a verdict\b/g, "checks:judged"],
  [/\b(no (checks|runs|verdict)|not applicable|new normal)\b/g, hyphenated],
];
const OWNERS_WITH_SPACES = [...new Set([...report.assets, ...report.exposures].flatMap(ownersOf))]
  .map((owner) => owner.toLowerCase())
  .filter((owner) => owner.includes(" "))
  .sort((first, second) => second.length - first.length);

// The terms that an asset answers to only in full, so that `fresh` does not find `freshness:stale`.
function keywordsOf(asset) {
  const states = PILLARS.flatMap((pillar) => {
    const words = [asset[pillar.state], hyphenated(stateOf(asset, pillar))];
    return [words[1], ...words.map((word) => `${pillar.name}:${word}`)];
  });
  return new Set([
    ...states,
    asset.data_contract_status,
    `contract:${asset.data_contract_status}`,
    `checks:${coverageOf(asset)}`,
    ...(asset.checks ?? []).map((check) => `checks:${check.status}`),
    { none: "no-checks", "no-verdict": "no-verdict" }[coverageOf(asset)],
    asset.resource_type,
    asset.is_muted && "muted",
    !ownersOf(asset).length && "unowned",
  ]);
}

// Anything that can be searched for: an asset, an exposure, or the root of an incident.
function entryOf(item, name, keywords) {
  const labels = [name, relationOf(item), ownersOf(item), item.tags, item.exposures];
  const text = labels.flat().join("\n").toLowerCase();
  // A source answers to its table's name too, and a model to its name without the version.
  const alias = name.replace(item.resource_type === "source" ? /^[^.]*\./ : /\.v[^.]+$/, "");
  const spellings = [name, item.asset_id, alias, relationOf(item)];
  const names = spellings.filter(Boolean).map((one) => one.toLowerCase());
  const sentences = PILLARS.map((pillar) => item[`${pillar.name}_detail`]);
  const checks = (item.checks ?? []).flatMap((one) => [one.check_label, one.check_name, one.status]);
  const prose = [item.description, item.check_label, item.detail, sentences, checks].flat();
  return { item, name, names, text, prose, keywords: new Set(keywords) };
}

const assetEntries = report.assets.map((one) => entryOf(one, one.asset_name, keywordsOf(one)));
const exposureEntries = report.exposures.map((one) => {
  const state = one.data_contract_status;
  const item = { ...one, exposures: [one.exposure_name] };
  return entryOf(item, one.exposure_name, ["exposure", state, `contract:${state}`]);
});

function isSelected({ item, name, names }, selector) {
  const [, method, value] = selector.match(/^(tag|source|exposure|owner):(.+)/s) ?? [];
  if (!method) return names.includes(selector);
  if (method === "source") {
    return item.resource_type === "source" && `${name.toLowerCase()}.`.startsWith(`${value}.`);
  }
  const labels = { tag: item.tags, exposure: item.exposures, owner: ownersOf(item) }[method];
  return (labels ?? []).some((label) => label.toLowerCase() === value);
}

// Splits at spaces, except in a known owner's name or between double quotes.
function termsOf(query) {
  const quoted = OWNERS_WITH_SPACES.reduce(
    (text, owner) => text.replaceAll(`owner:${owner}`, () => `owner:"${owner}"`),
    query.toLowerCase().replace(/\bowner: +/g, "owner:"),
  );
  const joined = (words) => PHRASES.reduce((text, phrase) => text.replace(...phrase), words);
  const text = quoted.replace(/(?<=:)"[^"]*"?|[^"]+/g, (part) => {
    return part.startsWith('"') ? part : joined(part);
  });
  const terms = text.match(/(?:[^\s"]+|"[^"]*"?)+/g) ?? [];
  return terms.map((term) => term.replaceAll('"', "")).filter(Boolean);
}

// Sentences mention other tables, so they are searched only when names and states find nothing.
function search(query) {
  const found = searchIn(query, (entry) => entry.text);
  const withProse = (entry) => `${entry.text}\n${entry.prose.join("\n").toLowerCase()}`;
  return found.isEmpty ? searchIn(query, withProse) : found;
}

function searchIn(query, textOf) {
  const terms = termsOf(query);
  const isName = (term) => assetEntries.some(({ names }) => names.includes(term));
  const isKeyword = (term) => assetEntries.some(({ keywords }) => keywords.has(term));
  // One name alone is also the start of longer ones. Beside a selector or a name, it is a selector.
  const choosing = terms.filter(
    (term) => SELECTOR.test(term) || (isName(term) && !isKeyword(term)),
  );
  const selectors = choosing.length > 1 ? choosing : choosing.filter((term) => SELECTOR.test(term));
  const words = terms.filter((term) => !selectors.includes(term));

  const withAncestors = reachable(
    selectors
      .filter((selector) => selector.startsWith("+"))
      .flatMap((selector) => assetEntries.filter((entry) => isSelected(entry, selector.slice(1))))
      .map(({ item }) => item),
    (asset) => assetsWith(asset.parent_ids),
  );
  const matches = (entry) =>
    (!selectors.length ||
      withAncestors.has(entry.item) ||
      selectors.some((selector) => isSelected(entry, selector.replace(/^\+/, "")))) &&
    words.every(
      (word) =>
        entry.keywords.has(word) || entry.names.includes(word) || textOf(entry).includes(word),
    );
  const isExact = ({ names }) => terms.some((term) => names.includes(term.replace(/^\+/, "")));

  const entries = assetEntries.filter(matches).sort((a, b) => isExact(b) - isExact(a));
  const assets = entries.map(({ item }) => item);
  const ids = new Set(assets.map((asset) => asset.asset_id));
  // An exposure is also found through what it reads, unless the search names exposures.
  const namesExposures = selectors.some((selector) => selector.includes("exposure:"));
  const downstream = new Set(namesExposures ? [] : assets.flatMap((one) => one.exposures ?? []));
  const nearness = ({ names: [name] }) =>
    terms.length > 0 &&
    terms.every((term) => name.includes(term.replace(/^exposure:/, ""))) +
      (name === terms[0].replace(/^exposure:/, ""));
  const exposures = exposureEntries
    .filter((entry) => matches(entry) || downstream.has(entry.name))
    .sort((first, second) => nearness(second) - nearness(first));
  const isAboutAssets = (entries[0] && isExact(entries[0])) || words.some(isKeyword);
  const named = !isAboutAssets && exposures.find(nearness);

  function isFound(incident) {
    if (membersOf(incident).some((id) => ids.has(id))) return true;
    const { state, pillar, root_cause_asset_name: name } = incident;
    const marks = [endingOf(incident).replace("_", "-"), incident.acknowledged_at && "acknowledged"];
    return matches(entryOf(incident, name, [state, `${pillar}:${state}`, ...marks]));
  }
  const past = recentIncidents.filter(isFound);

  return {
    query: query.trim(),
    assets,
    exposures: exposures.map(({ item }) => item),
    incidents: report.incidents.filter(isFound),
    past,
    isEmpty: Boolean(query.trim()) && !assets.length && !exposures.length && !past.length,
    // Where Enter leads.
    best: named ? { exposure: named.name } : assets[0] && { asset: assets[0].asset_id },
  };
}

// A link to the list of the assets that a search finds, narrowed by one more term.
function narrowed(found, term, ...children) {
  const isThere = termsOf(found.query).includes(term);
  const q = isThere ? found.query : `${found.query} ${term}`.trim();
  return el("a.narrow", { href: address({ q }) }, children);
}

function ownerLink(owner) {
  const q = `owner:${/\s/.test(owner) ? `"${owner}"` : owner}`;
  return el("a", { href: address({ q }) }, owner);
}
