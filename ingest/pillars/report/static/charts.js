// One function per kind of chart.

const METRIC_NAMES = new Map([
  ["row_count", "Rows"],
  ["total_rows", "Total rows"],
  ["shift_points", "Shift of the mix, in points"],
  ["null_pct", "Nulls, %"],
  ["empty_pct", "Empty values, %"],
  ["distinct_count", "Distinct values"],
  ["avg", "Average"],
  ["sum", "Sum"],
  ["duplicate_pct", "Duplicate rows, %"],
  ["repeated_pct", "Repeated values, %"],
  ["typical", "Typical value"],
  ["new_value_pct", "Rise of one value's share, in points"],
  ["stuck_pct", "Loss of distinct values, in points"],
  ["missing_segment_pct", "Share lost by segments, in points"],
  ["missing_time_pct", "Share lost by a part of the period, in points"],
]);

function seriesTitle(series) {
  // table_anomalies names the column in the metric: `null_pct(postcode)`.
  const [, word, column] = series.metric?.match(/^(\w+)\((.+)\)$/s) ?? [null, series.metric];
  const metric = [METRIC_NAMES.get(word) ?? word?.replaceAll("_", " "), column]
    .filter(Boolean)
    .join(" · ");
  return series.partition_key == null ? metric : `${metric} · ${series.partition_key}`;
}

// The least and most that the axis must show. A young table's band is 20-fold, and would flatten
// the line, so a bound that is far from every value is left beyond the edge.
function axisExtent({ observed, expected, lower_bound, upper_bound }) {
  const values = [...observed, ...expected].filter((value) => value != null);
  const bounds = [...lower_bound, ...upper_bound].filter((value) => value != null);
  const [least, most] = [Math.min(...values), Math.max(...values)];
  const reach = Math.max(most - least, Math.abs(least) / 2, Math.abs(most) / 2);
  const isNear = (bound) => bound >= least - reach && bound <= most + reach;
  const shown = [...values, ...(values.some(Boolean) ? bounds.filter(isNear) : bounds)];
  return shown.length ? [Math.min(...shown), Math.max(...shown)] : [0, 1];
}

function bandChart(series) {
  const { moment, observed, expected, lower_bound, upper_bound, ...points } = series.points;
  const known = (values) => values.some((value) => value != null);
  const hasBand = known(lower_bound) || known(upper_bound);
  const [least, most] = axisExtent(series.points);
  const [bottom, top] = uPlot.rangeNum(series.metric === "row_count" ? 0 : least, most, 0.1, true);
  const isClipped = [...lower_bound, ...upper_bound].some(
    (bound) => bound != null && (bound > top || bound < bottom),
  );

  function describe(index) {
    if (points.detail[index]) return points.detail[index];
    const [low, high] = [lower_bound[index], upper_bound[index]];
    // A narrow band needs more digits to be told from its value.
    const near = (bound) => bound != null && Math.abs(bound / observed[index] - 1) < 0.02;
    const text = (value) => number(value, near(low) || near(high) ? 7 : 3);
    const value = observed[index] == null ? "no value" : text(observed[index]);
    const limits = [low != null && `from ${text(low)}`, high != null && `up to ${text(high)}`];
    const range = limits.filter(Boolean).join(" ");
    const verdict = points.is_learning[index] ? ", still learning" : range && `, allowed ${range}`;
    return `${periodName(moment[index])}: ${value}${verdict}`;
  }

  function configure() {
    // A band that is one-sided, or wider than the axis, runs to the edge of the chart.
    const edge = (own, other, limit) =>
      own.map((bound, index) =>
        (bound ?? other[index]) == null ? null : Math.min(Math.max(bound ?? limit, bottom), top),
      );
    const margin = (moment.at(-1) - moment[0]) / 100 || DAY;
    const unmarked = { points: { show: false } };
    const dots = { show: moment.length <= 45, size: 4, width: 0, fill: colour("ink-blue") };
    const name = (step) => (at) =>
      step < DAY && at % DAY ? timestamp(at).slice(11) : shortDate(at);
    return {
      data: [
        moment,
        edge(upper_bound, lower_bound, top),
        edge(lower_bound, upper_bound, bottom),
        expected,
        observed,
      ],
      series: [
        {},
        { ...unmarked, stroke: colour("band"), width: 1 },
        { ...unmarked, stroke: colour("band"), width: 1 },
        { ...unmarked, stroke: colour("muted"), width: 1, dash: [3, 4] },
        { stroke: colour("ink-blue"), width: 1.75, points: dots },
      ],
      bands: [{ series: [1, 2], fill: colour("band") }],
      scales: {
        x: { range: [moment[0] - margin, moment.at(-1) + margin] },
        y: { range: [bottom, top] },
      },
      xAxis: { values: (_, ticks, _axis, _space, step) => ticks.map(name(step)) },
    };
  }

  const legend = {
    observed: "observed",
    ...(known(expected) && { usual: "expected" }),
    ...(hasBand && { range: isClipped ? "allowed range, wider than the chart" : "allowed range" }),
    ...(points.is_fault.includes(1) && { fault: "fault" }),
  };
  return plot(series, { title: seriesTitle(series), legend, describe, configure, marks: observed });
}

// One strip per partition of a check, on the same periods.
function gapStrips(partitions) {
  const moments = [...new Set(partitions.flatMap((series) => series.points.moment))];
  moments.sort((first, second) => first - second);

  function strip(series, say) {
    const { moment, observed, is_fault, detail } = series.points;
    const indexOf = new Map(moment.map((at, index) => [at, index]));
    const cells = moments.map((at) => {
      const index = indexOf.get(at);
      return el(`i.${index == null ? "unjudged" : is_fault[index] ? "missing" : "present"}`);
    });
    function show(position) {
      cells.forEach((cell, other) => cell.classList.toggle("current", other === position));
      if (position == null) return say(null);
      const index = indexOf.get(moments[position]);
      const value = index == null ? "not judged" : number(observed[index]);
      say(detail[index] ?? `${periodName(moments[position])}: ${value}`);
    }
    cells.forEach((cell, position) => (cell.onmouseenter = () => show(position)));
    const row = el("div.strip", { onmouseleave: () => show(null) }, cells);
    row.classList.toggle("dense", cells.length > 45);
    const missing = `${is_fault.filter(Boolean).length} missing`;
    steppable(row, `${seriesTitle(series)}, ${missing}`, cells.length, show);
    return [el("span.partition", { title: series.partition_key }, series.partition_key), row];
  }

  const ends = el(
    "div.ends",
    [moments[0], moments.at(-1)].map((at) => el("span", periodName(at))),
  );
  const legend = { present: "present", missing: "missing" };
  return figure(partitions[0], "Periods with data", legend, (say) =>
    el(
      "div.strips",
      partitions.map((series) => strip(series, say)),
      el("span"),
      ends,
    ),
  );
}

function latenessChart(series) {
  const { moment, row_count, one_day, two_days, longer, lookback_days } = series.points;
  const twoOrMore = two_days.map((share, index) => share + longer[index]);
  const late = one_day.map((share, index) => share + twoOrMore[index]);
  // A lookback has to catch the late rows of nearly every day, but one backfill must not set it.
  const longestFirst = [...lookback_days].sort((first, second) => second - first);
  const lookback = longestFirst[moment.length > 2 ? Math.ceil(moment.length / 20) : 0];
  const advice = lookback ? ` · recommended lookback ${counted(lookback, "day")}` : "";
  return plot(series, {
    title: `Rows loaded late${advice}`,
    legend: {
      "late-1": "1 day late",
      "late-2": "2 days",
      "late-3": "3 or more",
      ...(series.points.is_fault.includes(1) && { fault: "over the limit" }),
    },
    tick: (share) => `${number(share)}%`,
    marks: late,
    describe: (index) =>
      `${periodName(moment[index])}: of ${counted(row_count[index], "row")}, ` +
      `${number(one_day[index])}% a day late, ${number(two_days[index])}% two days, ` +
      `${number(longer[index])}% more`,
    configure: () => ({
      ...barLayout(moment),
      data: [[...moment.keys()], late, twoOrMore, longer],
      series: [{}, bars("late-1"), bars("late-2"), bars("late-3")],
    }),
  });
}

function runsChart(series) {
  const { moment, seconds, average, status, rows_loaded, ...points } = series.points;
  const [unit, size] = Math.max(...seconds) >= 180 ? ["min", 60] : ["s", 1];
  const inUnits = (values) => values.map((value) => (value == null ? null : value / size));
  const legend = {
    bar: "run",
    usual: "average of the last 7",
    ...(points.is_fault.includes(1) && { fault: "failed or unusual" }),
  };

  function describe(index) {
    const parts = [
      status[index],
      seconds[index] != null && duration(seconds[index]),
      rows_loaded[index] != null && counted(rows_loaded[index], "row"),
      points.is_slow[index] && "slow",
      points.is_volume_anomaly[index] && "unusual row count",
    ];
    return `${periodName(moment[index])}: ${parts.filter(Boolean).join(", ")}`;
  }

  const usual = () => ({ stroke: colour("text"), width: 1, dash: [3, 4], points: { show: false } });
  return plot(series, {
    title: "Run duration",
    legend,
    describe,
    tick: (value) => `${number(value)} ${unit}`,
    marks: inUnits(seconds),
    configure: () => ({
      ...barLayout(moment),
      data: [[...moment.keys()], inUnits(seconds), inUnits(average)],
      series: [{}, bars("bar"), usual()],
    }),
  });
}

// Labelled bars on one scale. Each row is its label, its words, and its parts as [kind, size].
function meter(caption, rows, fullSize) {
  function bar([kind, size]) {
    const element = el(`i.${kind}`);
    element.style.width = `${Math.min((100 * size) / fullSize, 100)}%`;
    return element;
  }
  const cells = ([label, words, ...parts]) => [
    el("span", label),
    el("div", parts.map(bar)),
    el("b", words),
  ];
  return el("figure.faulty", el("figcaption", caption), el("div.meter", rows.map(cells)));
}

// The newest row's age beside the time that it is allowed.
function ageMeter({ sla_minutes, max_event_time, expected_by }) {
  if (max_event_time == null || !sla_minutes) return null;
  const [age, allowed] = [Math.max(reportClock - max_event_time, 0), sla_minutes * 60];
  // Days off can stretch an SLA, so only the deadline says whether the excess is a fault.
  const excess = expected_by < reportClock ? Math.max(age - allowed, 0) : 0;
  const rows = [
    ["Age", duration(age), ["present", age - excess], ...(excess ? [["missing", excess]] : [])],
    ["SLA", duration(allowed), ["allowed", allowed]],
  ];
  return meter("The newest row, when this report was written", rows, Math.max(age, allowed));
}

// Charts of the given series. Those of a gaps check share one.
function chartsOf(allSeries) {
  const draw = { band: bandChart, lateness: latenessChart, runs: runsChart };
  return allSeries.flatMap((series) => {
    if (series.kind !== "gaps") return lostSegmentChart(series) ?? draw[series.kind](series);
    const siblings = allSeries.filter(
      (other) => other.check_id === series.check_id && other.metric === series.metric,
    );
    return series === siblings[0] ? gapStrips(siblings) : [];
  });
}
