// Numbers and times as text. Times are epoch seconds, and are shown in UTC.

const DAY = 86400;
const reportClock = report.as_of ?? report.written_at;

const axisFormat = new Intl.NumberFormat("en", {
  notation: "compact",
  maximumSignificantDigits: 6,
});

function number(value, digits = 3) {
  const isLarge = Math.abs(value) >= 10 ** (digits - 1);
  const options = isLarge ? { maximumFractionDigits: 0 } : { maximumSignificantDigits: digits };
  return value.toLocaleString("en", options);
}

function counted(count, noun) {
  return `${number(count)} ${noun}${count === 1 ? "" : "s"}`;
}

function duration(seconds) {
  if (seconds < 90) return `${Number(seconds.toPrecision(2))} s`;
  if (seconds < 90 * 60) return `${Math.round(seconds / 60)} min`;
  if (seconds < 2 * DAY) return `${Number((seconds / 3600).toFixed(1))} h`;
  if (seconds < 730 * DAY) return `${Math.round(seconds / DAY)} days`;
  return `${Number((seconds / DAY / 365.25).toFixed(1))} years`;
}

function shortDate(moment) {
  const options = { timeZone: "UTC", month: "short", day: "numeric" };
  return new Date(moment * 1000).toLocaleDateString("en", options);
}

function longDate(moment) {
  const options = { timeZone: "UTC", month: "long", day: "numeric" };
  return new Date(moment * 1000).toLocaleDateString("en-GB", options);
}

function timestamp(moment) {
  return new Date(moment * 1000).toISOString().slice(0, 16).replace("T", " ");
}

function periodName(moment) {
  const options = { timeZone: "UTC", weekday: "short" };
  const weekday = new Date(moment * 1000).toLocaleDateString("en", options);
  return `${weekday} ${timestamp(moment).replace(" 00:00", "")}`;
}

// Words for how many seconds ago something was.
const AGES = {
  soFar: (age) => `${duration(Math.max(age, 0))} so far`,
  ago(age) {
    const span = Math.abs(age) < 90 ? "1 min" : duration(Math.abs(age));
    return age >= 0 ? `(${span} ago)` : `(in ${span})`;
  },
};

// An age by the reader's clock, so that it is true whenever the file is read.
function ticking(words, moment) {
  return refreshAge(el("span.age", { "data-words": words, "data-moment": moment }));
}

function refreshAge(element) {
  const { words, moment } = element.dataset;
  element.textContent = AGES[words]((report.as_of ?? Date.now() / 1000) - moment);
  return element;
}

function dated(moment) {
  if (moment == null) return null;
  return el("span", el("time", timestamp(moment)), " ", ticking("ago", moment));
}
