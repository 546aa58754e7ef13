"use strict";
// The list of incidents, the menus and the address choose the view.

const byId = (id) => document.getElementById(id);
const links = Array.from(document.querySelectorAll(".incident"));
let view;

function show(change) {
  view = { ...view, ...change };
  const { series, incident, channels } = view;
  let heading = "Overview";
  for (const link of links) {
    const current = Number(link.dataset.number) === incident?.number;
    link.setAttribute("aria-current", current);
    if (current) heading = link.querySelector(".when").textContent.replace(/^./, (first) => first.toUpperCase());
  }
  byId("heading").textContent = byId("heading").title = heading;
  byId("series").value = report.series.indexOf(series);
  byId("thinned").hidden = !series.thinned;
  byId("channels").hidden = series.channelCount === 1;
  byId("channels").replaceChildren(
    new Option(`${channels.length} of ${series.channelCount} channels`, ""),
    ...series.channels.map((line, i) => new Option(`${channels.includes(i) ? "✓" : "\u2003"} ${line.name}`, i)),
  );
  return draw(view);
}

function showOverview(series) {
  return show({ series, incident: null, channels: series.firstChannels, range: series.range });
}

function followAddress() {
  for (const series of report.series) {
    const incident = series.incidents.find((one) => location.hash === `#incident-${one.number}`);
    if (incident) return show({ series, incident, channels: incident.channels, range: incident.view });
  }
  return showOverview(report.series[location.hash.match(/^#series-(\d+)$/)?.[1] - 1] ?? report.series[0]);
}

function go(address) {
  if (location.hash === address) followAddress();
  else location.hash = address;
}

function arrangeList() {
  const wanted = byId("filter")?.value.toLowerCase() ?? "";
  const key = (link) => (byId("order").value === "severity" ? -link.dataset.severity : +link.dataset.number);
  links.sort((a, b) => key(a) - key(b));
  for (const link of links) link.hidden = !link.textContent.toLowerCase().includes(wanted);
  byId("list").replaceChildren(...links);
}

if (links.length) {
  arrangeList();
  byId("order").onchange = arrangeList;
  byId("filter")?.addEventListener("input", arrangeList);
  for (const link of links) {
    link.onclick = (event) => {
      event.preventDefault();
      go(link.hash);
      byId("view").scrollIntoView({ block: "nearest" });
    };
  }
  byId("list").onkeydown = (event) => {
    const listed = links.filter((link) => !link.hidden);
    const next = listed[listed.indexOf(event.target) + { ArrowDown: 1, ArrowUp: -1 }[event.key]];
    if (!next) return;
    event.preventDefault();
    next.focus();
    next.click();
  };
}

byId("series").append(
  ...report.series.map(({ id, incidents }, i) => new Option(incidents.length ? `${id} (${incidents.length})` : id, i)),
);
byId("series").onchange = (event) => go(`#series-${Number(event.target.value) + 1}`);
byId("whole").onclick = () => go(`#series-${report.series.indexOf(view.series) + 1}`);
byId("channels").onchange = (event) => {
  const index = Number(event.target.value);
  const others = view.channels.filter((shown) => shown !== index);
  show({ channels: others.length < view.channels.length ? others : [...others, index] });
};
window.addEventListener("hashchange", followAddress);

followAddress().then(() => {
  plot.on("plotly_doubleclick", () => show({ range: view.series.range }));
  plot.on("plotly_relayout", (change) => {
    if (!Object.keys(change).some((key) => key.startsWith("xaxis.range"))) return;
    show({ range: plot.layout.xaxis.range.map((value) => fromAxis(view.series, value)) });
  });
});
