// Joins the views. The files share one scope and run in order of name, so this waits for them all.
/* global Flame, Table, Timeline, byId, colouring, element, formatMoment, formatSize, fullestDevice, hasRoles, inUseAt,
   joinKnown, liveSites, momentName, report, reservedAt, setChildren, showAnswer, showProcess, showRanks, siteMatcher */
"use strict";

function startTheme(onChange) {
  const preference = matchMedia("(prefers-color-scheme: dark)");
  const root = document.documentElement;
  const apply = (isDark) => {
    root.dataset.theme = isDark ? "dark" : "light";
    byId("theme").textContent = isDark ? "Light theme" : "Dark theme";
    onChange();
  };
  preference.addListener(() => apply(preference.matches));
  byId("theme").addEventListener("click", () => apply(root.dataset.theme !== "dark"));
  apply(preference.matches);
}

// Returns a function that shows what was live at a moment.
function startMoment() {
  const [search, unfold] = [byId("search"), byId("unfold")];
  const table = new Table();
  const flame = new Flame(narrow);
  let live = [];

  function narrow() {
    const matches = siteMatcher(search.value);
    flame.draw(matches);
    table.open(flame.zoomed.members.filter((member) => matches(member.site)), flame.root.bytes, unfold.checked);
  }

  function rebuild() {
    flame.open(live, unfold.checked);
    narrow();
  }

  search.addEventListener("input", narrow);
  unfold.addEventListener("change", rebuild);
  document.addEventListener("keydown", (event) => {
    if (event.key !== "/" || event.target === search) return;
    event.preventDefault();
    search.focus();
  });
  return (device, index) => {
    live = liveSites(device, index);
    const name = momentName(device, index);
    const when = index < 0 ? "" : formatMoment(device.moments[index].time);
    byId("moment").textContent = name ? `Live at the ${name}` : `Live at ${when}`;
    byId("moment-detail").textContent = index < 0 ? "" : joinKnown([
      name && when,
      `${formatSize(inUseAt(device, index))} in use`,
      `${formatSize(reservedAt(device, index))} reserved`,
    ]);
    rebuild();
  };
}

function start() {
  const timeline = new Timeline(startMoment());
  let wantsRoles = true;

  function showColouring(process, device) {
    colouring.byRole = wantsRoles && hasRoles(device);
    byId("stacking").hidden = !hasRoles(device);
    byId("by-role").setAttribute("aria-pressed", wantsRoles);
    byId("by-owner").setAttribute("aria-pressed", !wantsRoles);
    showAnswer(process, device);
  }

  for (const id of ["by-role", "by-owner"]) {
    byId(id).addEventListener("click", () => {
      wantsRoles = id === "by-role";
      showColouring(timeline.view.process, timeline.view.device);
      timeline.choose(timeline.view.moment, true);
    });
  }

  function openProcess(process) {
    const buttons = process.devices.map((device) => {
      const button = element("button", { type: "button" }, joinKnown([device.id, formatSize(device.reservedPeak)]));
      button.addEventListener("click", () => openDevice(device));
      return button;
    });

    function openDevice(device) {
      buttons.forEach((button, at) => button.setAttribute("aria-pressed", process.devices[at] === device));
      showColouring(process, device);
      timeline.open(process, device);
    }

    showProcess(process);
    setChildren(byId("devices"), buttons.length > 1 ? buttons : []);
    for (const section of document.querySelectorAll(".device")) section.hidden = !buttons.length;
    if (buttons.length) openDevice(process.devices.find(({ id }) => id === process.failedOn) || fullestDevice(process));
  }

  startTheme(() => timeline.draw());
  byId("version").textContent = `Made by memtrack ${report.version}. This file holds everything, and uses no network.`;
  if (report.processes.length > 1) showRanks(openProcess);
  else openProcess(report.processes[0]);
}

document.addEventListener("DOMContentLoaded", start);
