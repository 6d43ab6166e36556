// The last weeks: incidents, how they ended and how long they took, and slow runs.

const ENDINGS = new Map([
  ["fixed", "what failed was measured again, and passed"],
  ["unrepaired", "the bad period left the check's window, and is still bad"],
  ["new_normal", "the detector learned a lasting change"],
  ["accepted", "someone said that it was expected"],
  ["removed", "the check or the asset is gone"],
  ["merged", "it turned out to be part of another incident"],
  ["open", "it has not ended"],
]);
const PAST_PER_PAGE = 25;

// The open ones are those of the first page, so that the two pages count them alike.
const recentIncidents = [...report.incidents, ...report.ended].sort(
  (first, second) => startOf(second) - startOf(first),
);

const endingOf = (incident) => (incident.resolved_at ? (incident.resolution ?? "ended") : "open");
const lengthOf = (incident) => Math.max(incident.resolved_at - startOf(incident), 0);

function endingBadge(ending, label = ending) {
  const mark = badge(ending === "open" ? "fail" : ending, label.replace("_", " "));
  mark.title = ENDINGS.get(ending) ?? "";
  return mark;
}

function pastPage(found) {
  const incidents = found.past;
  if (found.query && !incidents.length) return nothingFound(found);
  const slow = incidents.filter(({ state }) => state === "degraded");
  const span = `in the last ${counted(report.days, "day")}${found.query && ", for this search"}`;
  const cut = `Only the latest ${number(report.ended.length)} ended incidents are in this file.`;
  return el(
    "div.past",
    title(incidents.length ? counted(incidents.length, "incident") : "No incidents", span),
    report.is_past_cut && el("p.note", cut),
    incidents.length > 0 && [
      el("div.thirds", endingTotals(incidents), timeToMend(incidents), mostAffected(incidents)),
      el("section.card", openingsChart(incidents)),
      pastSection(
        incidents.filter((incident) => !slow.includes(incident)),
        "Incidents",
      ),
      pastSection(slow, "Slow and unusual runs"),
    ],
  );
}

function endingTotals(incidents) {
  const order = [...ENDINGS.keys()];
  const groups = [...grouped(incidents, endingOf)];
  groups.sort(([first], [second]) => order.indexOf(first) - order.indexOf(second));
  const tone = (ending) => (ending === "open" ? "bad" : toneOf(ending));
  return el(
    "div.card.totals",
    el("h2", "How they ended"),
    shares(groups.map(([ending, { length }]) => [tone(ending), length])),
    el(
      "p",
      groups.map(([ending, { length }]) => endingBadge(ending, `${number(length)} ${ending}`)),
    ),
  );
}

// Only what was fixed counts: any other ending would make a fault that nobody mended look quick.
function timeToMend(incidents) {
  const lengths = incidents.filter((one) => endingOf(one) === "fixed").map(lengthOf);
  if (!lengths.length) return tile("Time to mend", "–", "None was fixed.");
  lengths.sort((first, second) => first - second);
  const middle = (lengths.length - 1) / 2;
  const median = (lengths[Math.floor(middle)] + lengths[Math.ceil(middle)]) / 2;
  const remark = `Median of ${number(lengths.length)} fixed. The longest: ${duration(lengths.at(-1))}.`;
  return tile("Time to mend", duration(median), remark);
}

function mostAffected(incidents) {
  const roots = [...grouped(incidents, (incident) => incident.root_cause_asset_id).values()];
  roots.sort((first, second) => second.length - first.length);
  const lines = roots.slice(0, 3).map((own) => el("p", rootLink(own[0]), ` ${number(own.length)}`));
  return el("div.card.tile", el("h2", "Most frequent causes"), lines);
}

function openingsChart(incidents) {
  const dayOf = (moment) => Math.floor(moment / DAY) * DAY;
  const first = dayOf(reportClock) - report.days * DAY;
  const moment = Array.from({ length: report.days + 1 }, (_, index) => first + index * DAY);
  const byDay = grouped(incidents, (incident) => `${dayOf(startOf(incident))} ${incident.pillar}`);
  const counts = PILLARS.map(({ name }) =>
    moment.map((at) => byDay.get(`${at} ${name}`)?.length ?? 0),
  );
  const stacked = PILLARS.map((_, top) =>
    moment.map((_, day) => counts.slice(0, top + 1).reduce((sum, own) => sum + own[day], 0)),
  );
  const said = (day) =>
    PILLARS.map(({ name }, index) => `${counts[index][day]} ${name}`).join(", ");
  const earlier = incidents.filter((incident) => startOf(incident) < first).length;
  return plot(
    { kind: "openings", points: { moment, is_fault: [] } },
    {
      title: `Incidents opened per day${earlier ? `, and ${number(earlier)} before these days` : ""}`,
      legend: { "late-3": "pipeline", "late-2": "quality", "late-1": "freshness" },
      describe: (day) => `${periodName(moment[day])}: ${said(day)}`,
      configure: () => ({
        ...barLayout(moment),
        yAxis: { incrs: [1, 2, 5, 10, 20, 50, 100, 200, 500, 1000, 2000, 5000] },
        data: [[...moment.keys()], ...[...stacked].reverse()],
        series: [{}, bars("late-1"), bars("late-2"), bars("late-3")],
      }),
    },
  );
}

function pastSection(incidents, heading) {
  if (!incidents.length) return null;
  const cells = (incident) => [
    rowHeading(rootLink(incident), el("small", incident.check_label ?? incident.pillar)),
    el("td", endingBadge(endingOf(incident))),
    el("td.unbroken", timestamp(startOf(incident))),
    el(
      "td.quiet.unbroken",
      incident.resolved_at ? duration(lengthOf(incident)) : ticking("soFar", startOf(incident)),
    ),
    el(
      "td.long.wide",
      el("p.sentence", incident.detail),
      facts({
        "Still bad": incident.unrepaired_periods,
        Affected: listed(incident.affected_asset_ids, (id) => assetLink(id)),
      }),
    ),
  ];
  const headings = ["Cause", "Ending", "Opened", "Lasted", "Finding"];
  return section("history", heading, table(headings, incidents, cells, PAST_PER_PAGE));
}

// The ended incidents that any of these assets had a part in.
function pastOf(assetIds) {
  const ids = new Set(assetIds);
  const own = report.ended.filter((incident) => membersOf(incident).some((id) => ids.has(id)));
  return pastSection(own, `Incidents that ended in the last ${counted(report.days, "day")}`);
}
