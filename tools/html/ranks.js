// A row for each process, with those that stand out first.
/* global ENDINGS, busyStretch, byId, clamp, cssPercent, element, fill, findingName, formatCount, formatSize, fullestDevice,
   joinKnown, largest, onKeys, outline, processName, ranOut, report, setChildren, track */
/* exported showRanks */
"use strict";

const OUTLIER_MARGIN = 0.1; // of the median
const OUTLINE_COLUMNS = 96;
const STRIP_FROM = 10; // ranks; fewer all fit without scrolling
const STRIP_GAPS_UP_TO = 200;

const median = (values) => [...values].sort((a, b) => a - b)[(values.length - 1) >> 1];

function commonest(values) {
  const count = (value) => values.filter((each) => each === value).length;
  return [...new Set(values)].sort((a, b) => count(b) - count(a) || (b === "exit") - (a === "exit"))[0];
}

function compareRanks() {
  const ranks = report.processes.map((process) => {
    const device = fullestDevice(process);
    return { process, device, inUse: device ? device.allocatedPeak : 0, reserved: device ? device.reservedPeak : 0 };
  });
  const usualInUse = median(ranks.map((rank) => rank.inUse));
  const usualReserved = median(ranks.map((rank) => rank.reserved));
  const outcome = ({ process }) => (["exec", "dismissed", "snapshot"].includes(process.end) ? "exit" : process.end);
  const usualEnd = commonest(ranks.map(outcome));
  const differs = (bytes, usual) => Math.abs(bytes - usual) > usual * OUTLIER_MARGIN;
  for (const rank of ranks) {
    const [bytes, usual, word] = differs(rank.inUse, usualInUse)
      ? [rank.inUse, usualInUse, "in use"]
      : [rank.reserved, usualReserved, "reserved"];
    const difference = `${bytes > usual ? "+" : "\u2212"}${formatSize(Math.abs(bytes - usual))} ${word}`;
    rank.ranOut = ranOut(rank.process);
    rank.isOutlier = rank.ranOut || differs(bytes, usual) || outcome(rank) !== usualEnd;
    rank.remark = joinKnown([
      differs(bytes, usual) && difference,
      ...new Set(rank.process.findings.filter((each) => !each.survived).map((each) => findingName(each.kind).toLowerCase())),
      (rank.process.end !== "snapshot" && ENDINGS[rank.process.end]) || (outcome(rank) !== usualEnd && "exited"),
    ], ", ");
  }
  return { ranks, usualInUse };
}

function rankCells(rank, { top, highest, usualInUse }) {
  const mark = element("i", { class: "median" });
  const shape = rank.device ? outline(rank.device, busyStretch(rank.process, rank.device), OUTLINE_COLUMNS, highest) : "";
  mark.style.left = cssPercent(usualInUse, top);
  return [
    element("span", {}, processName(rank.process)),
    element("span", { class: "muted" }, rank.process.host || ""),
    element("span", {}, shape),
    track(fill(0, rank.reserved, top, { isCached: true }), fill(0, rank.inUse, top, {}), mark),
    element("span", { class: "number" }, formatSize(rank.inUse)),
    element("span", { class: "number" }, formatSize(rank.reserved)),
    element("span", { class: rank.isOutlier ? "danger" : "muted", title: rank.remark }, rank.remark),
  ];
}

function verdict(ordered, usualInUse) {
  const count = ordered.filter((rank) => rank.isOutlier).length;
  const usual = `Of ${ordered.length.toLocaleString("en")}, the median has ${formatSize(usualInUse)} in use at its peak.`;
  if (!count) return `${usual} All are within ${100 * OUTLIER_MARGIN}% of it.`;
  const others = count > 1 ? ` (and ${formatCount(count - 1, "other")})` : "";
  return `${usual} Look at ${processName(ordered[0].process)}${others}: ${ordered[0].remark}.`;
}

// Calls open(process) for the rank that stands out most, or else the highest, and
// then for each that the reader picks.
function showRanks(open) {
  const { ranks, usualInUse } = compareRanks();
  const top = largest(ranks.map((rank) => Math.max(rank.reserved, rank.inUse))) || 1;
  const highest = largest(ranks.map((rank) => rank.inUse));
  const byExcess = (a, b) => (a.isOutlier ? b.inUse - a.inUse : 0); // the others stay in order of rank
  const ordered = [...ranks].sort((a, b) => b.ranOut - a.ranOut || b.isOutlier - a.isOutlier || byExcess(a, b));
  const list = byId("rank-rows");
  const rows = ordered.map((rank) => element("div", { class: rank.isOutlier ? "rank outlier" : "rank", role: "option" }));
  let current = 0;

  function fillRow(place) {
    if (!rows[place].firstChild) rows[place].append(...rankCells(ordered[place], { top, highest, usualInUse }));
  }

  function choose(place) {
    rows[current].removeAttribute("tabindex");
    rows[current].removeAttribute("aria-selected");
    current = clamp(place, 0, rows.length - 1);
    fillRow(current);
    rows[current].tabIndex = 0;
    rows[current].setAttribute("aria-selected", true);
    open(ordered[current].process);
  }

  function pick(place) {
    choose(place);
    rows[current].focus();
  }

  // Rows are filled as they scroll into view, so that a thousand cost no more than ten.
  function fillRowsInView() {
    const first = Math.floor(list.scrollTop / rows[0].offsetHeight);
    for (let place = first; place <= first + STRIP_FROM && place < rows.length; place++) fillRow(place);
  }

  list.addEventListener("scroll", fillRowsInView);
  rows.forEach((row, place) => row.addEventListener("click", () => pick(place)));
  onKeys(list, {
    ArrowDown: () => pick(current + 1),
    ArrowUp: () => pick(current - 1),
    PageDown: () => pick(current + 8),
    PageUp: () => pick(current - 8),
    Home: () => pick(0),
    End: () => pick(rows.length - 1),
  });
  setChildren(list, rows);

  setChildren(byId("rank-strip"), ranks.map((rank) => {
    const title = `${processName(rank.process)}: ${formatSize(rank.inUse)}`;
    const column = element("i", { class: rank.isOutlier ? "outlier" : "", title });
    column.style.height = cssPercent(rank.inUse, highest);
    column.addEventListener("click", () => pick(ordered.indexOf(rank)));
    return column;
  }));
  byId("rank-strip").hidden = ranks.length < STRIP_FROM;
  byId("ranks-verdict").textContent = verdict(ordered, usualInUse);
  byId("ranks").hidden = false;
  byId("rank-strip").classList.toggle("roomy", ranks.length <= STRIP_GAPS_UP_TO);
  const standsOut = ordered[0].ranOut || (ordered[0].isOutlier && ordered[0].device);
  choose(standsOut ? 0 : ordered.findIndex((rank) => rank.inUse === highest));
  list.scrollTop = rows[current].offsetTop - rows[0].offsetTop - list.clientHeight / 2;
  fillRowsInView();
}
