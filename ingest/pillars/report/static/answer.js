// What an asset's or an exposure's page opens with: the answer in words, and a strip of its days.

const DAYS_SHOWN = 30;
const DAY_TONES = new Map([
  ["good", "good"],
  ["unusual", "warn"],
  ["wrong", "bad"],
  ["not there yet", "absent"],
  ["cannot tell", "unknown"],
]);

const toneOfAnswer = (node) => DAY_TONES.get(node.answer_state);

function answerCard(node) {
  const line = (table) =>
    el("li", icon(toneOfAnswer(table)), el("p", assetLink(table.asset_id), ": ", table.answer));
  return el(
    `div.card.answer.${toneOfAnswer(node)}`,
    el("p.words", node.answer),
    node.resource_type !== "pipeline" && dayStrip(node.days),
    node.tables?.length > 0 && el("ul.tables", assetsWith(node.tables).map(line)),
  );
}

// The first span that holds a day speaks for it. One without dates holds every day.
function dayStrip(spans) {
  const days = Array.from({ length: DAYS_SHOWN }, (_, index) => {
    const day = report.today - (DAYS_SHOWN - 1 - index) * DAY;
    const holds = ({ first_day = day, last_day = day }) => first_day <= day && day <= last_day;
    const { state, reason } = spans.find(holds);
    return { day, state, words: `${longDate(day)}: ${state}${reason ? ` (${reason})` : ""}` };
  });
  const cells = days.map(({ day, state, words }, index) => {
    const tone = DAY_TONES.get(state);
    const events = { "aria-label": words, onmouseenter: () => show(index) };
    return el(`li.${tone}`, events, String(new Date(day * 1000).getUTCDate()), icon(tone));
  });
  const legend = [...DAY_TONES]
    .filter(([state]) => days.some((day) => day.state === state))
    .map(([state, tone]) => el("span", icon(tone), state));
  const readout = el("p.readout", { "aria-live": "polite" }, legend);
  function show(current) {
    cells.forEach((cell, index) => cell.classList.toggle("current", index === current));
    readout.replaceChildren(...(current == null ? legend : [days[current].words]));
  }
  const caption = `${longDate(days[0].day)} to ${longDate(report.today)}`;
  const strip = el("div.days", { onmouseleave: () => show(null) }, el("ol", cells));
  steppable(strip, caption, DAYS_SHOWN, show);
  return el("figure", el("figcaption", caption), strip, readout);
}
