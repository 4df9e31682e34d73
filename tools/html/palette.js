// How memory is divided and coloured: by role, or by owner.
/* global report */
/* exported colouring, hasRoles, lookOf, stackingOrder */
"use strict";

const colouring = { byRole: false };
const COLOURS = 7; // beyond those, owners share grey
const ROLE_COLOURS = new Map([
  ["weights", "--owner0"],
  ["activations", "--owner1"],
  ["optimizer", "--owner2"],
  ["gradients", "--owner3"],
  ["temporaries", "--owner4"],
  ["kv_cache", "--owner6"],
]);

const hasRoles = (device) => Boolean(device.roles && device.roles.length);

// An owner has one colour on every rank, the largest first. Beside roles, those that they leave.
const [ownerColours, coloursBesideRoles] = (() => {
  const devices = report.processes.flatMap((process) => process.devices);
  const assign = (isCounted, taken) => {
    const peaks = new Map();
    for (const device of devices) {
      const peak = device.moments[device.peakMoment];
      device.bands.forEach((band, at) => {
        if (isCounted(band)) peaks.set(band.owner, (peaks.get(band.owner) || 0) + (peak ? peak.bands[at] : 0));
      });
    }
    peaks.delete("other libraries");
    const ranked = [...peaks].sort((a, b) => b[1] - a[1]);
    const free = Array.from({ length: COLOURS }, (_, place) => `--owner${place}`).filter((colour) => !taken.has(colour));
    return new Map(ranked.map(([owner], place) => [owner, free[place]]));
  };
  const ofRoles = new Set(devices.flatMap((device) => device.roles || []).map((role) => ROLE_COLOURS.get(role)));
  return [assign(() => true, new Set()), assign((band) => band.part === "blocks", ofRoles)];
})();

// Of a band, a site or a line.
function lookOf({ owner, part, role }) {
  const isCached = part === "cached";
  if (!colouring.byRole) return { colour: ownerColours.get(owner) || "--owner7", isCached };
  if (role) return { colour: ROLE_COLOURS.get(role) || "--unknown" };
  if (isCached) return { colour: "--muted", isCached };
  return { colour: (part !== "tensors" && coloursBesideRoles.get(owner)) || "--owner7" };
}

// The timeline's bands, each with `at(moment)`. Cache goes on top, so that the edge of the solid
// colours is what is in use. Roles take the place of the bands of tensors.
function stackingOrder(device) {
  const bands = device.bands.map((band, index) => ({ ...band, at: (moment) => device.moments[moment].bands[index] }));
  const cached = bands.filter((band) => band.part === "cached");
  if (!colouring.byRole) return [...bands.filter((band) => band.part !== "cached"), ...cached];
  const roles = device.roles.map((role, index) => ({ role, at: (moment) => device.moments[moment].roles[index] }));
  return [...bands.filter((band) => band.part === "blocks"), ...roles, ...cached];
}
