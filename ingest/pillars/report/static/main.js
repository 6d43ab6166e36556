// The header with its search, the page that an address names, and the keyboard's shortcuts.

const LISTS = new Map([
  ["", { label: "Now", page: overviewPage }],
  ["history", { label: `Last ${counted(report.days, "day")}`, page: pastPage }],
  ["coverage", { label: "Coverage", page: coveragePage }],
]);

const listHolder = el("div");
const detailHolder = el("div");
const tabs = el("nav");
const searchBox = el("input", {
  type: "search",
  placeholder: "Search a name, a state, owner: or tag:  ( / )",
  "aria-label": "Search",
  autocapitalize: "off",
  spellcheck: "false",
  oninput: onTyping,
  onkeydown(event) {
    const best = event.key === "Enter" && searchBox.value.trim() && search(searchBox.value).best;
    if (best) location.hash = address(best);
  },
});
// The list that was shown last. It is only hidden by another page, so that it keeps its place.
let list = { view: "", q: "", isBuilt: false, scroll: 0, focus: null };

function header() {
  const age = Date.now() / 1000 - report.written_at;
  const replay = report.as_of && `replay: the views' clock is fixed at ${timestamp(report.as_of)}`;
  const written = report.as_of ? timestamp(report.written_at) : dated(report.written_at);
  return [
    el(
      "div",
      el("a.brand", { href: "#" }, icon("logo"), "Pillars"),
      el("span.project", report.project),
      replay && badge("warning", replay),
      age > DAY && badge("warning", `this report is ${duration(age)} old`),
      el("span.when", "Written ", written, " · all times UTC"),
    ),
    el("div", tabs, searchBox),
  ];
}

function detailPage(parts) {
  const [assetId, name] = [parts.get("asset"), parts.get("exposure")];
  if (assetsById.has(assetId)) return assetPage(assetsById.get(assetId));
  if (exposuresByName.has(name)) return exposurePage(exposuresByName.get(name));
  return assetId ? missingPage("asset", assetId) : name && missingPage("exposure", name);
}

function showList(view, q) {
  const isSame = list.isBuilt && list.view === view && list.q === q;
  if (!isSame) {
    list = { view, q, isBuilt: true, scroll: 0, focus: null };
    listHolder.replaceChildren(LISTS.get(view).page(search(q)));
  }
  if (searchBox.value !== q) searchBox.value = q;
  list.focus?.focus({ preventScroll: true });
  scrollTo(0, list.scroll);
}

// The address of an asset or exposure names the list that led to it, so a reload keeps the search.
function keepList(parts) {
  if (parts.has("q") || parts.has("view")) {
    const [view, q] = listIn(parts);
    if (view !== list.view || q !== list.q) list = { view, q, isBuilt: false };
  }
  const named = { ...Object.fromEntries(parts), view: list.view, q: list.q };
  history.replaceState(null, "", address(named));
  searchBox.value = list.q;
}

function listIn(parts) {
  return [LISTS.has(parts.get("view")) ? parts.get("view") : "", parts.get("q") ?? ""];
}

function showPage() {
  const parts = new URLSearchParams(location.hash.slice(1));
  const detail = detailPage(parts);
  if (!listHolder.hidden) Object.assign(list, { scroll: scrollY, focus: document.activeElement });
  listHolder.hidden = Boolean(detail);
  detailHolder.replaceChildren(detail || "");
  if (detail) {
    keepList(parts);
    detail.querySelector("h1").focus({ preventScroll: true });
    scrollTo(0, 0);
  } else {
    showList(...listIn(parts));
  }
  [...LISTS.keys()].forEach((view, index) => {
    tabs.children[index].href = address({ view, q: list.q });
    tabs.children[index].ariaCurrent = !detail && view === list.view ? "page" : null;
  });
  const name = detail ? detail.querySelector("h1").firstChild.data : report.project;
  document.title = [name, "Pillars"].filter(Boolean).join(" · ");
}

// A search is one step for Back, however many keys it took.
function onTyping() {
  const isNew = listHolder.hidden || !list.q;
  const target = address({ view: listHolder.hidden ? "" : list.view, q: searchBox.value });
  history[isNew ? "pushState" : "replaceState"](null, "", target);
  list.focus = null;
  showPage();
}

function onKey(event) {
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  if (event.key === "Escape" && listHolder.hidden) {
    location.hash = address({ view: list.view, q: list.q });
  }
  if (event.key === "/" && event.target !== searchBox) {
    event.preventDefault();
    searchBox.focus();
    searchBox.select();
  }
}

history.scrollRestoration = "manual";
tabs.append(...[...LISTS.values()].map(({ label }) => el("a", label)));
document.querySelector("header").append(...header());
document.querySelector("main").append(listHolder, detailHolder);
addEventListener("hashchange", showPage);
addEventListener("keydown", onKey);
setInterval(() => document.querySelectorAll(".age").forEach(refreshAge), 60_000);
showPage();
