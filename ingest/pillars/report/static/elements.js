// The small elements that every page is made of.

// `el("p.note", {title}, ...children)`. A string child is always text; an empty one is left out.
function el(selector, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag);
  if (classes.length) element.classList.add(...classes);
  if (children[0]?.constructor === Object) {
    for (const [name, value] of Object.entries(children.shift())) {
      if (name.startsWith("on")) element[name] = value;
      else if (value != null) element.setAttribute(name, value);
    }
  }
  element.append(...children.flat(Infinity).filter(Boolean));
  return element;
}

function svg(tag, attributes, ...children) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children);
  return element;
}

function icon(name) {
  const attributes = { class: `icon ${name}`, "aria-hidden": true };
  return svg("svg", attributes, svg("use", { href: `#icon-${name}` }));
}

function badge(state, label = state) {
  return el(`span.badge.${toneOf(state)}`, icon(toneOf(state)), label);
}

function title(text, remark) {
  return el("h1", { tabindex: -1 }, text, remark && [" ", el("small", remark)]);
}

function section(name, heading, ...children) {
  return el(`section.${name}`, el("h2", heading), children);
}

// The address of a page: `view` and `q` for a list, and `asset` or `exposure` for one of its rows.
function address(parts) {
  const given = Object.entries(parts).filter(([, value]) => value);
  return `#${String(new URLSearchParams(given)).replaceAll("%3A", ":")}`;
}

// dbt itself and a datasource can have an incident, but they are no assets and have no page.
function assetLink(id, name = assetsById.get(id)?.asset_name ?? id, kind = null) {
  if (["dbt", "datasource"].includes(kind)) return el("span", name);
  const link = el("a", { href: address({ asset: id }) }, name);
  return assetsById.has(id) ? link : el("span", link, " ", el("span.tag", "removed"));
}

function exposureLink(name) {
  return el("a", { href: address({ exposure: name }) }, name);
}

function runLink(url) {
  if (!/^https?:\/\//i.test(url ?? "")) return url;
  return el("a", { href: url, rel: "noreferrer" }, "Open the run");
}

// Pillars stores stars in place of a value that may be private.
function maskNote(...texts) {
  const note = "***** hides a value that may be private. The run's log has it.";
  return texts.some((text) => text?.includes("*****")) && el("p.quiet.mask", note);
}

// A list of labelled facts, without those that have no value.
function facts(pairs) {
  const known = Object.entries(pairs).filter(([, value]) => value && value.length !== 0);
  return el(
    "dl.facts",
    known.map(([label, value]) => el("div", el("dt", label), el("dd", value))),
  );
}

// Items between commas, of which only the first few are built until the rest is asked for.
function listed(items, build = (item) => item, shown = 4) {
  if (!items?.length) return null;
  const joined = (some) => some.flatMap((item, index) => [index ? ", " : "", build(item)]);
  if (items.length <= shown + 1) return el("span", joined(items));
  function showAll() {
    list.replaceChildren(...joined(items));
    list.querySelectorAll("a")[shown]?.focus();
  }
  const more = el("button.plain", { onclick: showAll }, `${number(items.length - shown)} more`);
  const list = el("span", joined(items.slice(0, shown)), " and ", more);
  return list;
}

// One bar split in proportion to counts, given as [tone, count].
function shares(counts) {
  const segments = counts.map(([tone, count]) => {
    const segment = el(`i.${tone}`);
    segment.style.flexGrow = count;
    return count > 0 && segment;
  });
  return el("div.shares", segments);
}

const ROWS_PER_PAGE = 100;

// On a phone each row is stacked, and a cell shows its heading beside its value.
function table(headings, items, cellsOf, pageSize = ROWS_PER_PAGE) {
  function row(item) {
    const cells = cellsOf(item).flat();
    cells.forEach((cell, index) => (cell.dataset.heading = headings[index]));
    return el("tr", cells);
  }
  const head = el(
    "thead",
    el(
      "tr",
      headings.map((text) => el("th", { scope: "col" }, text)),
    ),
  );
  const body = el("tbody");
  return [el("div.card.table", el("table", head, body)), paged(body, items, pageSize, row)];
}

function rowHeading(...children) {
  return el("th", { scope: "row" }, ...children);
}

// Fills a container a page at a time. Returns the button for the next page, to place after it.
function paged(container, items, pageSize, build) {
  const button = el("button.more", { onclick: () => addPage().querySelector("a")?.focus() });
  function addPage() {
    const start = container.children.length;
    container.append(...items.slice(start, start + pageSize).map(build));
    const left = items.length - container.children.length;
    button.hidden = left === 0;
    button.textContent = `Show more (${number(left)} left)`;
    return container.children[start];
  }
  addPage();
  return button;
}
