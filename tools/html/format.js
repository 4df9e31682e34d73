// Sizes, times and names, worded as the text report words them.
/* exported ENDINGS, formatSize, formatTime, formatMoment, formatShare, formatCount, joinKnown, baseName, framePlace, frameName,
   processName, roleName, bandName, findingName, refusalName */
"use strict";

const ENDINGS = {
  signal: "ended by a signal",
  dismissed: "ended by its parent",
  exec: "ended by exec",
  killed: "killed",
  running: "still running",
  snapshot: "PyTorch snapshot",
};

function formatSize(bytes) {
  if (bytes === null) return "unknown";
  const units = ["B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"];
  let unit = 0;
  for (; Math.abs(bytes) >= 1023.95 && unit < units.length - 1; unit++) bytes /= 1024;
  return `${bytes.toFixed(unit ? 1 : 0)} ${units[unit]}`;
}

// `resolution` is the smallest difference, in seconds, that has to show; by default, three digits.
function formatTime(seconds, resolution = 10 ** Math.min(0, Math.floor(Math.log10(seconds || 100)) - 2)) {
  const digits = Math.min(7, Math.max(0, Math.ceil(-Math.log10(resolution) - 1e-9)));
  const rounded = Number(seconds.toFixed(digits));
  if (rounded < 3600) return `${rounded.toFixed(digits)} s`;
  const minutes = String(Math.floor(rounded / 60) % 60).padStart(2, "0");
  const rest = (rounded % 60).toFixed(digits).padStart(digits ? digits + 3 : 2, "0");
  return `${Math.floor(rounded / 3600)}:${minutes}:${rest}`;
}

// Moments lie closer together than a duration needs to show.
const formatMoment = (seconds) => formatTime(seconds, seconds < 1 ? 1e-6 : 1e-3);

function formatShare(part, whole) {
  const percent = whole ? (100 * part) / whole : 0;
  return percent > 0 && percent < 0.5 ? "<1%" : `${Math.round(percent)}%`;
}

const formatCount = (count, noun) =>
  `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : noun.endsWith("s") ? "es" : "s"}`;

const joinKnown = (parts, separator = " \u00b7 ") => parts.filter(Boolean).join(separator);

const baseName = (path) => path.slice(path.lastIndexOf("/") + 1);

const framePlace = ([, file, line, module]) => (file ? joinKnown([file, line], ":") : module || "");

const frameName = (frame) => frame[0] || baseName(framePlace(frame)) || "(unknown)";

function processName(process) {
  if (process.rank !== null) return `rank ${process.rank}`;
  return process.pid === null ? process.command : `pid ${process.pid}`;
}

const roleName = (role) => (role === "unknown" ? "other tensors" : role);
const bandName = ({ owner, part, role }) =>
  roleName(role) || (part === "blocks" || owner === "(pool cache)" ? owner : `${owner}, ${part}`);

// A context or a kernel is refused with no size.
function refusalName({ bytes }) {
  return bytes ? `${formatSize(bytes)} refused` : "out of memory";
}

function findingName(kind) {
  const names = { oom: "Out of memory", gc: "Waiting for gc" };
  return names[kind] || kind.charAt(0).toUpperCase() + kind.slice(1).replace(/_/g, " ");
}
