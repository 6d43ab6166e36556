// What the charts share: drawing with uPlot on demand, and reading one point by mouse or keys.

const plots = new Map();

// A chart is drawn when it first has a width, and again when that changes.
const widthWatcher = new ResizeObserver((entries) => {
  for (const { target, contentRect } of entries) {
    if (!target.isConnected) {
      plots.get(target)?.destroy();
      plots.delete(target);
      widthWatcher.unobserve(target);
    } else if (contentRect.width && plots.get(target)?.width !== Math.floor(contentRect.width)) {
      redraw(target);
    }
  }
});

function redraw(holder) {
  plots.get(holder)?.destroy();
  plots.set(holder, holder.draw(Math.floor(holder.clientWidth), holder.clientHeight));
}

matchMedia("(prefers-color-scheme: dark)").onchange = () => [...plots.keys()].forEach(redraw);

function colour(name) {
  return getComputedStyle(document.documentElement).getPropertyValue(`--${name}`);
}

// Lets the arrow keys step through `count` points. `show` gets an index, or null on leaving.
function steppable(element, label, count, show) {
  let index = count - 1;
  Object.assign(element, { tabIndex: 0, role: "group" });
  element.ariaLabel = `${label}. The arrow keys read each point.`;
  function read() {
    show(index);
    // Its margin makes room for the line of values, which sticks to the bottom of the screen.
    element.scrollIntoView({ block: "nearest" });
  }
  element.onfocus = () => element.matches(":focus-visible") && read();
  element.onblur = () => show(null);
  element.onkeydown = (event) => {
    const moves = { ArrowLeft: index - 1, ArrowRight: index + 1, Home: 0, End: count - 1 };
    if (!Object.hasOwn(moves, event.key) || event.altKey || event.metaKey) return;
    event.preventDefault();
    index = Math.min(Math.max(moves[event.key], 0), count - 1);
    read();
  };
}

// A titled chart over one line of text, which holds the legend until a point is being read.
function figure(series, title, legend, makeBody) {
  const keys = Object.entries(legend).map(([key, text]) => el("span", el(`i.key.${key}`), text));
  const line = el("p.readout", { "aria-live": "polite" }, keys);
  const say = (text) => line.replaceChildren(...(text ? [text] : keys));
  const cut = series.is_cut && `latest ${series.points.moment.length}`;
  const caption = el("figcaption", el("span", title), cut && el("span.cut", cut));
  const kind = series.points.is_fault.includes(1) ? `${series.kind}.faulty` : series.kind;
  return el(`figure.${kind}`, caption, makeBody(say), line);
}

// `configure` gives uPlot's data and options. Faults are marked at the heights in `marks`.
function plot(series, { title, legend, describe, configure, marks, tick = axisFormat.format }) {
  const { is_fault: faults, moment } = series.points;
  return figure(series, title, legend, (say) => {
    const holder = el("div.plot");
    const read = (index) => say(index == null ? null : describe(index));
    holder.draw = (width, height) => {
      const { data, xAxis, yAxis, ...options } = configure();
      const font = `11px ${getComputedStyle(holder).fontFamily}`;
      const axis = { stroke: colour("muted"), font, ticks: { show: false } };
      const grid = { stroke: colour("line"), width: 1 };
      const values = (_, ticks) => ticks.map(tick);
      const size = (_, labels) => 14 + 6.5 * Math.max(3, ...(labels ?? []).map((t) => t.length));
      const shared = {
        width,
        height,
        padding: [10, 14, 0, 0],
        legend: { show: false },
        cursor: { y: false, points: { show: false }, drag: { x: false, y: false } },
        tzDate: (seconds) => uPlot.tzDate(new Date(seconds * 1000), "Etc/UTC"),
        axes: [
          { ...axis, size: 26, space: 70, grid: { show: false }, ...xAxis },
          { ...axis, size, space: 28, grid, values, ...yAxis },
        ],
        hooks: {
          draw: [(chart) => markFaults(chart, faults, marks)],
          setCursor: [(chart) => read(chart.cursor.idx)],
        },
      };
      return new uPlot({ ...shared, ...options }, data, holder);
    };
    const label = `${title}, ${counted(faults.filter(Boolean).length, "fault")}`;
    steppable(holder, label, moment.length, (index) => {
      const chart = plots.get(holder);
      const left = index == null ? -10 : chart.valToPos(chart.data[0][index], "x");
      chart.setCursor({ left, top: Math.min(left, 1) });
      read(index);
    });
    widthWatcher.observe(holder);
    return holder;
  });
}

function markFaults(chart, faults, heights) {
  const { ctx } = chart;
  const arm = 4.5 * devicePixelRatio;
  ctx.save();
  ctx.setLineDash([]);
  ctx.lineCap = "round";
  ctx.beginPath();
  faults.forEach((isFault, index) => {
    if (!isFault) return;
    const x = chart.valToPos(chart.data[0][index], "x", true);
    const y = chart.valToPos(heights[index] ?? chart.scales.y.min, "y", true);
    for (const side of [-arm, arm]) {
      ctx.moveTo(x - arm, y - side);
      ctx.lineTo(x + arm, y + side);
    }
  });
  for (const [name, width] of [
    ["card", 6],
    ["bad", 2.5],
  ]) {
    ctx.strokeStyle = colour(name);
    ctx.lineWidth = width * devicePixelRatio;
    ctx.stroke();
  }
  ctx.restore();
}

// uPlot's options for one bar per point, evenly spaced and labelled with its date.
function barLayout(moments) {
  const last = moments.length - 1;
  const oneDay = moments[last] - moments[0] < DAY && moments[0] % DAY !== 0;
  const name = (moment) => (oneDay ? timestamp(moment).slice(11) : shortDate(moment));
  return {
    scales: {
      x: { time: false, range: [Math.min(-0.6, last - 11), last + 0.6] },
      y: { range: (_, __, max) => [0, max * 1.1 || 1] },
    },
    xAxis: {
      incrs: [1, 2, 3, 7, 14, 28, 56],
      values: (_, ticks) => ticks.map((index) => (index in moments ? name(moments[index]) : "")),
    },
  };
}

function bars(fill) {
  const paths = uPlot.paths.bars({ size: [0.7, 28] });
  return { paths, fill: colour(fill), width: 0, points: { show: false } };
}
