// The table of one moment: a row for each line of the program, which opens to show its stacks.
/* global byId, element, fill, formatCount, formatShare, formatSize, frameName, framePlace, framesOf, isFramework,
   joinKnown, largest, lookOf, report, roleName, setChildren, sum, track */
/* exported Table */
"use strict";

const ROWS_AT_FIRST = 15;
const STACKS_SHOWN = 3;
const SHOWS_ROLES = report.sites.some((site) => site.role);
const COLUMNS = [
  { key: "bytes", title: "Size", width: "100px", isNumber: true },
  { key: "bytes", title: "Share", width: "140px", isEcho: true, isMinor: true },
  { key: "what", title: "What", width: "auto" },
  { key: "place", title: "Where", width: "auto" },
  ...(SHOWS_ROLES ? [{ key: "role", title: "Role", width: "max(110px, 16vw)" }] : []),
  { key: "owner", title: "Owner", width: "120px", isMinor: true },
  { key: "blocks", title: "Blocks", width: "84px", isNumber: true, isMinor: true },
];

// A line's bytes by role, largest first. Those that are no tensor's have none.
function partsOf({ stacks, owner }) {
  const sizes = new Map();
  for (const { site, bytes } of stacks) sizes.set(site.role, (sizes.get(site.role) || 0) + bytes);
  return [...sizes].map(([role, bytes]) => ({ role, owner, bytes })).sort((a, b) => b.bytes - a.bytes);
}

function withRoles(line) {
  const parts = partsOf(line);
  const shown = parts.filter(({ bytes }) => bytes >= line.bytes / 200);
  const name = ({ role, bytes }) => role && joinKnown([roleName(role), shown.length > 1 && formatShare(bytes, line.bytes)], " ");
  return Object.assign(line, { parts, role: joinKnown(shown.map(name), ", ") });
}

function linesOf(live) {
  const lines = new Map();
  for (const each of live) {
    const [what, place, owner] = [each.site.what, each.site.place, each.site.owner].map((text) => text || "");
    const key = JSON.stringify([what, place, owner]);
    if (!lines.has(key)) lines.set(key, { what, place, owner, bytes: 0, blocks: 0, stacks: [] });
    const line = lines.get(key);
    line.bytes += each.bytes;
    line.blocks += each.blocks;
    line.stacks.push(each);
  }
  return [...lines.values()].map(withRoles);
}

function frameItem(frame) {
  const kind = isFramework(frame) ? "muted" : "";
  return element("li", { class: kind }, frameName(frame), " ", element("span", { class: "muted" }, framePlace(frame)));
}

function foldedItem(frames) {
  const button = element("button", { type: "button", class: "plain" }, `+ ${formatCount(frames.length, "framework frame")}`);
  const item = element("li", {}, button);
  button.addEventListener("click", () => {
    const items = frames.map(frameItem);
    item.replaceWith(...items);
    items[0].tabIndex = -1;
    items[0].focus();
  });
  return item;
}

function stackList(site, isUnfolded) {
  const runs = [];
  for (const frame of framesOf(site)) {
    const isFolded = !isUnfolded && isFramework(frame);
    const last = runs[runs.length - 1];
    if (isFolded && last && last.isFolded) last.frames.push(frame);
    else runs.push({ isFolded, frames: [frame] });
  }
  const items = runs.map(({ isFolded, frames }) => (isFolded ? foldedItem(frames) : frameItem(frames[0])));
  return element("ol", { class: "code" }, ...(items.length ? items : [element("li", {}, "No stack was kept.")]));
}

function stackRow({ stacks }, isUnfolded) {
  const cell = element("td", { colspan: COLUMNS.length });
  for (const { site, bytes, blocks } of stacks.slice(0, STACKS_SHOWN)) {
    const title = joinKnown([`${formatSize(bytes)} in ${formatCount(blocks, "block")}`, roleName(site.role)]);
    cell.append(element("b", {}, title), stackList(site, isUnfolded));
  }
  const rest = stacks.length - STACKS_SHOWN;
  if (rest > 0) cell.append(`${formatCount(rest, "smaller stack")} not shown: narrow by search or in the flame graph.`);
  return element("tr", { class: "stack" }, cell);
}

class Table {
  constructor() {
    this.column = COLUMNS[0];
    this.isDescending = true;
    this.headings = COLUMNS.map((column) => {
      const button = element("button", { type: "button", class: "plain" }, column.title);
      const heading = element("th", { scope: "col", class: column.isNumber ? "number" : "" });
      heading.classList.toggle("minor", Boolean(column.isMinor));
      heading.append(column.isEcho ? column.title : button);
      heading.style.width = column.width;
      button.addEventListener("click", () => {
        this.isDescending = column === this.column ? !this.isDescending : Boolean(column.isNumber);
        this.column = column;
        this.draw();
      });
      return heading;
    });
    setChildren(byId("columns"), this.headings);
    byId("more").addEventListener("click", () => {
      const first = this.limit;
      this.limit *= 4;
      this.draw();
      byId("rows").children[first].querySelector("button").focus();
    });
  }

  open(live, whole, isUnfolded) {
    Object.assign(this, { lines: linesOf(live), whole, isUnfolded, limit: ROWS_AT_FIRST });
    this.draw();
  }

  row(line, most) {
    const opener = element("button", { type: "button", class: "plain", "aria-expanded": false }, line.what || "(unknown)");
    let filled = 0;
    const share = track(...line.parts.map((part) => fill((filled += part.bytes) - part.bytes, part.bytes, most, lookOf(part))));
    const exactly = ({ role, bytes }) => role && `${roleName(role)}: ${formatCount(bytes, "byte")}`;
    const exactRoles = joinKnown(line.parts.map(exactly), "\n");
    const row = element(
      "tr",
      { class: "line" },
      element("td", { class: "number", title: formatCount(line.bytes, "byte") }, formatSize(line.bytes)),
      element("td", { class: "share muted minor" }, element("span", {}, formatShare(line.bytes, this.whole)), share),
      element("td", { class: "code", title: line.what }, opener),
      element("td", { class: "code muted", title: line.place }, line.place),
      ...(SHOWS_ROLES ? [element("td", { class: "role", title: exactRoles }, line.role)] : []),
      element("td", { class: "minor", title: line.owner }, line.owner),
      element("td", { class: "number minor" }, line.blocks.toLocaleString("en"))
    );
    row.addEventListener("click", () => {
      const wasOpen = opener.getAttribute("aria-expanded") === "true";
      opener.setAttribute("aria-expanded", !wasOpen);
      if (wasOpen) row.nextSibling.remove();
      else row.after(stackRow(line, this.isUnfolded));
    });
    return row;
  }

  draw() {
    const { lines, limit, column, isDescending } = this;
    const { key } = column;
    const collator = new Intl.Collator("en", { numeric: true });
    const compare = (a, b) => (column.isNumber ? a[key] - b[key] : collator.compare(a[key], b[key]));
    lines.sort((a, b) => (isDescending ? compare(b, a) : compare(a, b)) || b.bytes - a.bytes);
    COLUMNS.forEach((each, at) => {
      this.headings[at].setAttribute("aria-sort", each !== column ? "none" : isDescending ? "descending" : "ascending");
    });
    const sizes = lines.map((line) => line.bytes);
    const most = largest(sizes);
    setChildren(byId("rows"), lines.slice(0, limit).map((line) => this.row(line, most)));
    const count = `${lines.length > limit ? `${limit} of ` : ""}${formatCount(lines.length, "line")}`;
    const none = this.whole ? "No line matches." : "Nothing was in use.";
    byId("shown").textContent = lines.length ? `${count}, ${formatSize(sum(sizes))} in all` : none;
    byId("more").hidden = lines.length <= limit;
  }
}
