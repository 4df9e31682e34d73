// The timeline's controls: zooming, and choosing a moment, by pointer and by keyboard.
/* global Chart, NARROWEST, PLOT, bandName, busyStretch, byId, clamp, cssPercent, element, formatMoment, formatSize,
   refusalName, formatTime, hasFailed, highestMoment, inUseAt, joinKnown, lookOf, onKeys, openingMoment, outline, runEnd,
   setChildren, stackingOrder, stepAt, swatch */
/* exported Timeline */
"use strict";

const OVERVIEW_COLUMNS = 600;
const DRAG_FROM = 5; // pixels
const SNAP = 3; // pixels within which a click finds a peak

class Timeline {
  // Calls onMoment(device, index) whenever a moment is chosen.
  constructor(onMoment) {
    this.onMoment = onMoment;
    this.plot = byId("plot");
    this.listenToPointer();
    this.listenToOverview();
    this.listenToKeys();
    addEventListener("resize", () => this.draw());
  }

  open(process, device) {
    const [start, end] = busyStretch(process, device);
    this.view = { process, device, start, end, moment: openingMoment(device) };
    byId("to-failure").hidden = !hasFailed(device);
    setChildren(byId("outline"), [outline(device, [0, runEnd(process, device)], OVERVIEW_COLUMNS, device.allocatedPeak)]);
    this.choose(this.view.moment);
  }

  draw() {
    if (!this.view) return;
    const { process, device, start, end } = this.view;
    const whole = runEnd(process, device);
    const format = (time) => formatTime(time, (end - start) / 100);
    this.chart = new Chart(byId("chart"), this.view);
    this.chart.draw();
    byId("range").textContent = `${format(start)} to ${format(end)}, of ${formatTime(whole)}`;
    byId("window").style.left = cssPercent(start, whole);
    byId("window").style.width = cssPercent(end - start, whole);
  }

  show(start, width) {
    const end = runEnd(this.view.process, this.view.device);
    width = clamp(width, NARROWEST, end);
    this.view.start = clamp(start, 0, end - width);
    this.view.end = width === end ? end : this.view.start + width;
    this.draw();
  }

  zoom(factor) {
    const { device, moment, start, end } = this.view;
    const chosen = device.moments[moment];
    const pivot = chosen && this.chart.shows(chosen.time) ? chosen.time : (start + end) / 2;
    this.show(pivot - (pivot - start) * factor, (end - start) * factor);
  }

  choose(index, keepsView) {
    const { device, start, end } = this.view;
    this.view.moment = index = Math.min(device.moments.length - 1, Math.max(0, index));
    const time = index < 0 ? start : device.moments[index].time;
    if (!keepsView && (time < start || time > end)) this.show(time - (end - start) / 2, end - start);
    else this.draw();
    this.plot.setAttribute("aria-valuemax", device.moments.length - 1);
    this.plot.setAttribute("aria-valuenow", index);
    this.plot.setAttribute("aria-valuetext", index < 0 ? "" : `${formatMoment(time)}, ${formatSize(inUseAt(device, index))}`);
    setChildren(byId("legend"), this.bandRows("li", index));
    this.onMoment(device, index);
  }

  bandRows(tag, index) {
    const { device } = this.view;
    if (index < 0) return [];
    return stackingOrder(device).map((band) => {
      const size = element("b", {}, formatSize(band.at(index)));
      return element(tag, {}, swatch(lookOf(band)), bandName(band), size);
    });
  }

  momentNear(x) {
    return highestMoment(this.view.device, this.chart.timeAt(x - SNAP), this.chart.timeAt(x + SNAP), inUseAt);
  }

  showTip(x) {
    const { process, device, start, end } = this.view;
    const time = this.chart.timeAt(x);
    const scopes = process.scopes.filter((scope) => scope.start <= time && time <= scope.end);
    const moment = this.momentNear(x);
    const when = joinKnown([formatTime(time, (end - start) / 500), moment >= 0 && stepAt(process, time)]);
    const refused = process.failures.find((each) => each.device === device.id && Math.abs(this.chart.x(each.time) - x) <= SNAP);
    const tip = byId("tip");
    setChildren(tip, [
      element("div", { class: "muted" }, when),
      element("div", { class: "muted" }, scopes.map((scope) => scope.name).join(" / ")),
      element("div", { class: "danger" }, refused ? refusalName(refused) : ""),
      ...this.bandRows("div", moment).reverse(),
    ]);
    tip.hidden = false;
    tip.style.left = `${x + tip.offsetWidth + 16 < this.chart.right ? x + 16 : x - tip.offsetWidth - 16}px`;
  }

  listenToPointer() {
    const selection = byId("selection");
    const xOf = (event) => clamp(event.clientX - this.plot.getBoundingClientRect().left, PLOT.left, this.chart.right);
    let anchor = null;
    const endGesture = () => {
      anchor = null;
      selection.hidden = byId("tip").hidden = true;
    };
    this.plot.addEventListener("pointerdown", (event) => {
      if (event.button !== 0) return;
      anchor = xOf(event);
      this.plot.setPointerCapture(event.pointerId);
    });
    this.plot.addEventListener("pointermove", (event) => {
      const x = xOf(event);
      this.showTip(x);
      selection.hidden = anchor === null || Math.abs(x - anchor) < DRAG_FROM;
      selection.style.left = `${Math.min(x, anchor)}px`;
      selection.style.width = `${Math.abs(x - anchor)}px`;
    });
    this.plot.addEventListener("pointerup", (event) => {
      if (anchor === null) return;
      const x = xOf(event);
      const [from, to] = [Math.min(x, anchor), Math.max(x, anchor)].map((edge) => this.chart.timeAt(edge));
      if (Math.abs(x - anchor) >= DRAG_FROM) this.show(from, to - from);
      else this.choose(this.momentNear(x));
      endGesture();
    });
    this.plot.addEventListener("pointerleave", endGesture);
    this.plot.addEventListener("pointercancel", endGesture);
  }

  // The view follows the pointer along the strip of the whole run.
  listenToOverview() {
    const strip = byId("overview");
    const follow = (event) => {
      const { process, device, start, end } = this.view;
      const { left, width } = strip.getBoundingClientRect();
      this.show(((event.clientX - left) / width) * runEnd(process, device) - (end - start) / 2, end - start);
    };
    strip.addEventListener("pointerdown", (event) => {
      if (event.button !== 0) return;
      strip.setPointerCapture(event.pointerId);
      follow(event);
    });
    strip.addEventListener("pointermove", (event) => strip.hasPointerCapture(event.pointerId) && follow(event));
  }

  // Moves by one moment, or to the highest in the next twentieth of the view.
  move(direction, isFar) {
    const { device, moment, start, end } = this.view;
    const next = device.moments[moment + direction];
    if (!next) return;
    const times = [next.time, next.time + (direction * (end - start)) / 20].sort((a, b) => a - b);
    const far = highestMoment(device, ...times, inUseAt);
    this.choose(isFar && (far - moment) * direction > 0 ? far : moment + direction);
  }

  listenToKeys() {
    const toPeak = () => this.choose(this.view.device.peakMoment);
    const zoomIn = () => this.zoom(0.5);
    const zoomOut = () => this.zoom(2);
    const zoomAll = () => this.show(0, Infinity);
    onKeys(this.plot, {
      ArrowLeft: (event) => this.move(-1, event.shiftKey),
      ArrowRight: (event) => this.move(1, event.shiftKey),
      Home: () => this.choose(0),
      End: () => this.choose(Infinity),
      p: toPeak,
      P: toPeak,
      "+": zoomIn,
      "=": zoomIn,
      "-": zoomOut,
      0: zoomAll,
    });
    byId("to-failure").addEventListener("click", () => this.choose(this.view.device.failureMoment));
    byId("to-peak").addEventListener("click", toPeak);
    byId("zoom-in").addEventListener("click", zoomIn);
    byId("zoom-out").addEventListener("click", zoomOut);
    byId("zoom-all").addEventListener("click", zoomAll);
  }
}
