// The report's data, and the questions that the views ask of it. Nothing here touches the page's look.
/* global byId, framePlace, joinKnown */
/* exported report, sum, largest, clamp, isFramework, reservedAt, inUseAt, fullestDevice, highestMoment, liveSites,
   hasFailed, momentName, openingMoment, ranOut, stepsName, stepAt, framesOf, siteMatcher */
"use strict";

const report = JSON.parse(byId("data").textContent);

const sum = (values) => values.reduce((total, value) => total + value, 0);
const largest = (values) => values.reduce((most, value) => Math.max(most, value), 0);
const clamp = (value, low, high) => Math.max(low, Math.min(high, value));

// An installed package's inner functions are its decorators' wrappers, which say nothing either.
const isFramework = ([name, file, , , isMachinery]) => isMachinery || (/<locals>/.test(name) && /-packages\//.test(file));

const reservedAt = (device, index) => sum(device.moments[index].bands);

function inUseAt(device, index) {
  const { bands } = device.moments[index];
  return sum(bands.filter((_, band) => device.bands[band].part !== "cached"));
}

const fullestDevice = (process) =>
  process.devices.reduce((a, b) => (b.reservedPeak > a.reservedPeak ? b : a), process.devices[0]);

// These two mean a failure that the job never got past.
const hasFailed = (device) => device.failureMoment !== undefined;
const ranOut = (process) => Boolean(process.heading) || process.findings.some((each) => each.kind === "oom" && !each.survived);

const openingMoment = (device) => (hasFailed(device) ? device.failureMoment : device.peakMoment);
const momentName = (device, index) => (index === device.failureMoment ? "failure" : index === device.peakMoment ? "peak" : "");

// The index of the last item whose time is at most `time`, or -1.
function lastUpTo(items, time, timeOf) {
  let low = 0;
  let high = items.length;
  while (low < high) {
    const middle = (low + high) >> 1;
    if (timeOf(items[middle]) <= time) low = middle + 1;
    else high = middle;
  }
  return low - 1;
}

const momentAt = (device, time) => lastUpTo(device.moments, time, (moment) => moment.time);

// A mark is [the time at which a step ended, its number]. A long run keeps only some.
function stepsName(process, after, upTo) {
  return upTo - after > 1 ? `${process.stepWord} ${after + 1}\u2013${upTo}` : `${process.stepWord} ${upTo}`;
}

function stepAt(process, time) {
  const last = lastUpTo(process.stepMarks, time, (mark) => mark[0]);
  const next = process.stepMarks[last + 1];
  return next && stepsName(process, last < 0 ? 0 : process.stepMarks[last][1], next[1]);
}

// Of the moments in force between two times, the one that measures most, or -1.
function highestMoment(device, start, end, measure) {
  const last = momentAt(device, end);
  let best = -1;
  let most = -1;
  for (let index = Math.max(0, momentAt(device, start)); index <= last; index++) {
    const value = measure(device, index);
    if (value > most || (value === most && momentName(device, index))) [best, most] = [index, value];
  }
  return best;
}

// [{site, bytes, blocks}], largest first.
function liveSites(device, index) {
  const bytes = new Float64Array(report.sites.length);
  const blocks = new Float64Array(report.sites.length);
  for (const { changes } of device.moments.slice(0, index + 1)) {
    for (let at = 0; at < changes.length; at += 3) {
      bytes[changes[at]] = changes[at + 1];
      blocks[changes[at]] = changes[at + 2];
    }
  }
  return report.sites
    .map((site, at) => ({ site, bytes: bytes[at], blocks: blocks[at] }))
    .filter((live) => live.bytes > 0)
    .sort((a, b) => b.bytes - a.bytes);
}

const framesOf = (site) => site.frames.map((index) => report.frames[index]);

// A test of whether a site has every word of the query, in its names or anywhere in its stack.
function siteMatcher(query) {
  const tests = query.toLowerCase().split(/\s+/).filter(Boolean).map((word) => {
    const has = (text) => text.toLowerCase().includes(word);
    const inFrame = report.frames.map((frame) => has(joinKnown([frame[0], framePlace(frame), frame[3]])));
    return (site) => has(joinKnown([site.what, site.place, site.owner, site.role])) || site.frames.some((at) => inFrame[at]);
  });
  return (site) => tests.every((test) => test(site));
}
