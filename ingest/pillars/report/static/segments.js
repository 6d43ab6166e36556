// The rows of a segment that a table has lost.

// The series itself is the share that all of a column's segments have lost. Only the sentence of a
// failing period names one segment, with the rows that it has and usually has.
const LOST_SEGMENT =
  / has (no|few or no|[\d,]+) rows with (.+) (?:on|in|in the .+ from) \d{4}-.*; expected about ([\d,]+)(?:$|\. )/s;
const PERIODS_SHOWN = 5;

function lostSegmentChart({ metric, points }) {
  if (!metric?.startsWith("missing_segment_pct")) return null;
  const count = (words) => Number(words.replace(/\D/g, ""));
  const losses = points.detail.flatMap((sentence, index) => {
    const [, found, segment, usual] = sentence?.match(LOST_SEGMENT) ?? [];
    return segment ? { segment, found, usual: count(usual), moment: points.moment[index] } : [];
  });
  if (!losses.length) return null;
  const own = losses.filter(({ segment }) => segment === losses.at(-1).segment);
  const [{ segment, usual }] = own;
  const row = ({ moment, found }) => [periodName(moment), `${found} rows`, ["missing", count(found)]];
  const usually = ["Usually", `${number(usual)} rows`, ["present", usual]];
  return meter(`Rows with ${segment}`, [usually, ...own.slice(-PERIODS_SHOWN).map(row)], usual);
}
