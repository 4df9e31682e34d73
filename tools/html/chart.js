// Draws the timeline. A view is {process, device, start, end, moment}.
/* global clamp, element, formatSize, formatTime, highestMoment, inUseAt, largest, lookOf, refusalName, reservedAt,
   stackingOrder, stepsName */
/* exported PLOT, Chart */
"use strict";

const PLOT = { left: 66, right: 8, top: 24, height: 200, axis: 24, lane: 19, mostLanes: 4 };

function timeTick(least) {
  const clock = [20, 50, 100, 200, 300, 600, 1800, 3600, 7200, 21600, 43200, 86400];
  const power = 10 ** Math.floor(Math.log10(least));
  if (least <= 10) return power * [1, 2, 5, 10].find((factor) => power * factor >= least);
  return clock.find((tick) => tick >= least) || 86400 * Math.ceil(least / 86400);
}

class Chart {
  constructor(canvas, view) {
    const { process, device } = view;
    this.stepLanes = process.stepMarks.length ? 1 : 0;
    this.scopeLanes = Math.min(PLOT.mostLanes, largest(process.scopes.map((scope) => scope.depth + 1)));
    const height = this.laneTop(this.stepLanes + this.scopeLanes);
    canvas.style.height = `${height}px`;
    canvas.width = Math.round(canvas.clientWidth * devicePixelRatio);
    canvas.height = Math.round(height * devicePixelRatio);
    this.view = view;
    this.style = getComputedStyle(canvas);
    this.right = canvas.clientWidth - PLOT.right;
    this.width = Math.max(1, this.right - PLOT.left);
    this.bottom = PLOT.top + PLOT.height;
    const room = device.limit || device.capacity;
    this.ceiling = room < 1.5 * device.reservedPeak ? room : 0;
    this.most = 1.06 * Math.max(1, device.reservedPeak, device.allocatedPeak, this.ceiling);
    this.pen = canvas.getContext("2d");
    this.pen.scale(devicePixelRatio, devicePixelRatio);
    this.pen.font = `11px ${this.style.fontFamily}`;
    this.pen.textBaseline = "middle";
  }

  x(time) {
    return PLOT.left + (this.width * (time - this.view.start)) / (this.view.end - this.view.start);
  }

  y(bytes) {
    return this.bottom - (PLOT.height * bytes) / this.most;
  }

  laneTop(lane) {
    return PLOT.top + PLOT.height + PLOT.axis + lane * PLOT.lane;
  }

  timeAt(x) {
    return this.view.start + ((x - PLOT.left) / this.width) * (this.view.end - this.view.start);
  }

  shows(time) {
    return time >= this.view.start && time <= this.view.end;
  }

  colour(name) {
    return this.style.getPropertyValue(name).trim();
  }

  box(colour, x, y, width, height) {
    this.pen.fillStyle = this.colour(colour);
    this.pen.fillRect(Math.round(x), Math.round(y), width, height);
  }

  text(colour, words, x, y, align) {
    this.pen.fillStyle = this.colour(colour);
    this.pen.textAlign = align;
    this.pen.fillText(words, x, y);
  }

  // A label on a solid ground, kept inside the plot.
  flag(colour, words, x, y) {
    const width = this.pen.measureText(words).width + 12;
    const left = clamp(x - width / 2, PLOT.left, this.right - width);
    this.box(colour, left, y - 9, width, 18);
    this.text("--card", words, left + 6, y + 0.5, "left");
  }

  brush({ colour, isCached }) {
    if (!isCached) return this.colour(colour);
    const tile = element("canvas", { width: 6, height: 6 });
    const pen = tile.getContext("2d");
    pen.fillStyle = this.colour(colour);
    pen.globalAlpha = 0.14;
    pen.fillRect(0, 0, 6, 6);
    pen.globalAlpha = 0.55;
    for (let at = 0; at < 6; at++) pen.fillRect(at, 5 - at, 1, 1);
    return this.pen.createPattern(tile, "repeat");
  }

  drawAxes() {
    const sizeTick = 2 ** Math.max(0, Math.ceil(Math.log2(this.most / 6)));
    for (let bytes = 0; bytes <= this.most; bytes += sizeTick) {
      this.box("--line", PLOT.left, this.y(bytes), this.width, 1);
      this.text("--muted", formatSize(bytes).replace(".0 ", " "), PLOT.left - 8, this.y(bytes), "right");
    }
    const { start, end } = this.view;
    const tick = timeTick(((end - start) * 100) / this.width);
    for (let count = Math.ceil(start / tick); count * tick <= end; count++) {
      const x = this.x(count * tick);
      this.box("--neutral", x, this.bottom, 1, 4);
      if (x < this.right - 20) this.text("--muted", formatTime(count * tick, tick), x, this.bottom + 13, "center");
    }
  }

  // A column of pixels shows the most that was in use within it, under the cache of the moment
  // when most was reserved. However brief a peak is, it is drawn at its full height.
  drawBands() {
    const { device } = this.view;
    const bands = stackingOrder(device).map((band) => ({ ...band, brush: this.brush(lookOf(band)) }));
    for (let x = PLOT.left; x < this.right; x++) {
      const span = [this.timeAt(x), x + 1 < this.right ? this.timeAt(x + 1) : this.view.end];
      const busiest = highestMoment(device, ...span, inUseAt);
      if (busiest < 0) continue;
      const fullest = highestMoment(device, ...span, reservedAt);
      let drawn = 0;
      const rise = (band, to) => {
        if (to <= drawn) return;
        const top = Math.round(this.y(to));
        this.pen.fillStyle = band.brush;
        this.pen.fillRect(x, top, 1, Math.round(this.y(drawn)) - top);
        drawn = to;
      };
      let reserved = inUseAt(device, fullest);
      for (const band of bands) {
        if (band.part === "cached") rise(band, (reserved += band.at(fullest)));
        else rise(band, drawn + band.at(busiest));
      }
    }
  }

  // A stretch of time in a lane under the axis, with as much of its name as fits.
  span(lane, name, start, end) {
    if (end < this.view.start || start > this.view.end) return;
    const left = Math.round(Math.max(PLOT.left, this.x(start)));
    const width = Math.max(1, Math.round(Math.min(this.right, this.x(end))) - left - 1);
    const top = this.laneTop(lane);
    this.box(width < 4 ? "--neutral" : "--line", left, top, width, PLOT.lane - 2);
    let words = name.slice(0, Math.ceil(width / 3));
    while (words.length > 2 && this.pen.measureText(words).width > width - 8) words = `${words.slice(0, -2)}\u2026`;
    if (words.length > 2 || (words === name && width > 24)) this.text("--ink", words, left + 4, top + 9, "left");
  }

  // Steps too short to name are joined, and keep a tick each.
  drawSteps() {
    const { process, device } = this.view;
    let [start, after] = [device.moments.length ? device.moments[0].time : 0, 0];
    this.text("--muted", "steps", PLOT.left - 8, this.laneTop(0) + 9, "right");
    for (const [time, number] of process.stepMarks) {
      const name = stepsName(process, after, number);
      const isLast = time === process.stepMarks[process.stepMarks.length - 1][0] || !this.shows(time);
      if (this.shows(time)) this.box("--neutral", this.x(time) - 1, this.laneTop(0) - 3, 1, 3);
      if (!isLast && this.x(time) - this.x(start) < this.pen.measureText(name).width + 10) continue;
      if (this.shows(time)) this.box("--line", this.x(time) - 1, PLOT.top, 1, PLOT.height);
      this.span(0, name, Math.min(start, time), time);
      [start, after] = [time, number];
    }
  }

  drawScopes() {
    this.text("--muted", "scopes", PLOT.left - 8, this.laneTop(this.stepLanes) + 9, "right");
    for (const { name, start, end, depth } of this.view.process.scopes) {
      if (depth < this.scopeLanes) this.span(this.stepLanes + depth, name, start, end);
    }
  }

  drawFailures() {
    const { process, device } = this.view;
    let free = Infinity;
    const failures = process.failures.filter((each) => each.device === device.id && this.shows(each.time));
    for (const failure of failures) this.box("--danger", this.x(failure.time) - 1, PLOT.top, 2, PLOT.height);
    // Where flags would overlap, the later failure matters more.
    for (const failure of failures.sort((a, b) => b.time - a.time)) {
      const x = this.x(failure.time);
      if (x > free) continue;
      this.flag("--danger", `\u00d7 ${refusalName(failure)}`, x, this.bottom - 16);
      free = Math.min(x, this.right - 75) - 150;
    }
  }

  drawCeiling() {
    const name = this.view.device.limit ? "limit" : "capacity";
    const y = this.y(this.ceiling);
    for (let x = PLOT.left; x < this.right - 4; x += 8) this.box("--danger", x, y, 4, 1);
    this.text("--danger", `${name} ${formatSize(this.ceiling)}`, PLOT.left + 4, y + 9, "left");
  }

  drawCursor() {
    const { device, moment } = this.view;
    if (!device.moments[moment] || !this.shows(device.moments[moment].time)) return;
    const x = this.x(device.moments[moment].time);
    const inUse = inUseAt(device, moment);
    // Above and beside the data, so that a peak one pixel wide stays in sight.
    this.box("--ink", x, 18, 1, this.y(inUse) - 18);
    this.box("--ink", x - 3, this.y(inUse) - 1, 7, 1);
    this.flag("--ink", `${moment === device.peakMoment ? "peak " : ""}${formatSize(inUse)} in use`, x, 11);
  }

  draw() {
    this.drawAxes();
    if (this.stepLanes) this.drawSteps();
    this.drawBands();
    if (this.scopeLanes) this.drawScopes();
    if (this.ceiling) this.drawCeiling();
    this.drawFailures();
    this.drawCursor();
  }
}
