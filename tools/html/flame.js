// The flame graph of one moment: callers on top, and widths in bytes.
/* global baseName, byId, colouring, cssPercent, element, formatShare, formatSize, frameName, framePlace, framesOf,
   isFramework, joinKnown, largest, lookOf, onKeys, paint, setChildren, sum */
/* exported Flame */
"use strict";

const FLAME_ROW = 22; // pixels
const FLAME_THINNEST = 0.002; // of the width; zooming in shows the rest
const FLAME_ALIKE = 0.9;

// A node's children are worked out when it is first drawn, so boxes too thin to see cost nothing.
class FlameNode {
  constructor(parent, frame, name) {
    Object.assign(this, { parent, frame, name, bytes: 0, members: [] });
    this.depth = parent ? parent.depth + 1 : 0;
  }

  // A member is a live site with its path: frames from the outermost in, then perhaps a name.
  add(member) {
    this.members.push(member);
    this.bytes += member.bytes;
  }

  // By role, a box has a colour only if nearly all of it does.
  get look() {
    const look = lookOf(this.members[0].site);
    if (!colouring.byRole) return look;
    const alike = this.members.filter(({ site }) => lookOf(site).colour === look.colour);
    return sum(alike.map(({ bytes }) => bytes)) >= FLAME_ALIKE * this.bytes ? look : { colour: "--neutral" };
  }

  get children() {
    if (this.sorted) return this.sorted;
    const found = new Map();
    for (const member of this.members) {
      const step = member.path[this.depth];
      if (step === undefined) continue;
      const frame = typeof step === "string" ? null : step;
      if (!found.has(step)) found.set(step, new FlameNode(this, frame, frame ? frameName(frame) : step));
      found.get(step).add(member);
    }
    return (this.sorted = [...found.values()].sort((a, b) => b.bytes - a.bytes));
  }
}

function flameTree(live, isUnfolded) {
  const root = new FlameNode(null, null, "All in use");
  for (const each of live) {
    const path = framesOf(each.site).filter((frame) => isUnfolded || !isFramework(frame)).reverse();
    const what = each.site.what || each.site.owner || "(unknown)";
    if (!path.length || frameName(path[path.length - 1]) !== what) path.push(what);
    root.add({ ...each, path });
  }
  return root;
}

class Flame {
  // Calls onZoom() when the reader zooms; `zoomed.members` are then the sites in view.
  constructor(onZoom) {
    this.onZoom = onZoom;
    this.area = byId("flame");
    const drawn = (nodes) => nodes.filter((node) => this.boxes.has(node));
    const beside = (direction) => {
      const row = [...this.boxes.keys()].filter((node) => node.depth === this.current.depth);
      return row[row.indexOf(this.current) + direction];
    };
    onKeys(this.area, {
      ArrowUp: () => this.focus(this.current.parent),
      ArrowDown: () => this.focus(drawn(this.current.children)[0]),
      ArrowLeft: () => this.focus(beside(-1)),
      ArrowRight: () => this.focus(beside(1)),
      Escape: () => this.zoom(this.root),
    });
    this.area.addEventListener("pointerleave", () => this.describe(null));
  }

  open(live, isUnfolded) {
    this.root = this.zoomed = flameTree(live, isUnfolded);
  }

  zoom(node) {
    this.zoomed = node;
    this.onZoom();
    this.focus(node);
  }

  focus(node) {
    if (!node) return;
    this.boxes.get(this.current).tabIndex = -1;
    this.current = node;
    this.boxes.get(node).tabIndex = 0;
    this.boxes.get(node).focus();
  }

  description(node) {
    const size = `${formatSize(node.bytes)} (${formatShare(node.bytes, this.root.bytes)})`;
    return joinKnown([size, node.name, node.frame && framePlace(node.frame)]);
  }

  describe(node) {
    const hint = "Click a box to zoom in on it and narrow the table; click the top one to go back.";
    byId("flame-detail").textContent = node ? this.description(node) : hint;
  }

  addBox(node, start, bytes, matches) {
    const place = node.frame && node.frame[1] ? ` ${baseName(framePlace(node.frame))}` : "";
    const box = element("button", { type: "button", tabindex: -1, "aria-label": this.description(node) });
    if (bytes > this.zoomed.bytes / 50) box.append(node.name, element("span", {}, place));
    if (node.members.length) paint(box, node.look);
    box.classList.toggle("framework", Boolean(node.frame) && isFramework(node.frame));
    box.classList.toggle("leaf", !node.children.length);
    box.classList.toggle("unmatched", !node.members.some((member) => matches(member.site)));
    box.style.top = `${node.depth * FLAME_ROW}px`;
    box.style.left = cssPercent(start, this.zoomed.bytes);
    box.style.width = cssPercent(bytes, this.zoomed.bytes);
    box.addEventListener("click", () => this.zoom(node));
    for (const type of ["pointerenter", "focus"]) box.addEventListener(type, () => this.describe(node));
    this.boxes.set(node, box);
  }

  draw(matches) {
    const whole = this.zoomed.bytes;
    const addTree = (node, start) => {
      this.addBox(node, start, node.bytes, matches);
      for (const child of node.children) {
        if (child.bytes < whole * FLAME_THINNEST) break;
        addTree(child, start);
        start += child.bytes;
      }
    };
    this.boxes = new Map();
    for (let node = this.zoomed.parent; node; node = node.parent) this.addBox(node, 0, whole, matches);
    addTree(this.zoomed, 0);
    this.current = this.zoomed;
    this.boxes.get(this.current).tabIndex = 0;
    this.area.hidden = !whole;
    this.area.style.height = `${largest([...this.boxes.keys()].map((node) => node.depth + 1)) * FLAME_ROW}px`;
    setChildren(this.area, this.boxes.values());
    this.describe(null);
  }
}
