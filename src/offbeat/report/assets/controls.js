"use strict";
// The address, the menus and the map choose the view.

let view = { unfolded: false };
let drawnMap, overviewStarted, listening;

async function show(change) {
  view = { ...view, ...change };
  const { series, incident, channels } = view;
  const when = markIncident(incident?.number)?.querySelector(".when").textContent.replace(/^./, (first) => first.toUpperCase());
  byId("heading").textContent = byId("heading").title = [series.id, when].filter(Boolean).join(" · ") || "Overview";
  byId("thinned").hidden = !series.thinned;
  byId("map-key").hidden = byId("map-hint").hidden = !series.map;
  byId("narrowed").textContent =
    series.channels.length < series.channelCount
      ? `The page holds the ${series.channels.length} of ${series.channelCount} channels that matter most.`
      : "";
  byId("channels").hidden = series.channelCount === 1;
  byId("channels").replaceChildren(
    new Option(`${channels.length} of ${series.channelCount} channels`, ""),
    ...series.channels.map((line, i) => new Option(`${channels.includes(i) ? "✓" : "\u2003"} ${line.name}`, i)),
  );
  drawnMap = await draw(view);
  byId("unfold").hidden = !drawnMap?.foldable;
  byId("unfold").textContent = view.unfolded ? "Fold the map" : `Map all ${series.channels.length}`;
  if (!listening) listenToPlot();
}

function markIncident(number) {
  const current = links.find((link) => Number(link.dataset.number) === number);
  for (const link of links) link.setAttribute("aria-current", link === current);
  const list = byId("list");
  if (current) list.scrollTop = Math.min(current.offsetTop, Math.max(list.scrollTop, current.offsetTop + current.offsetHeight - list.clientHeight));
  return current;
}

async function followAddress() {
  const address = location.hash;
  const link = links.find((one) => address && one.hash === address);
  const index = link ? Number(link.dataset.series) : address.match(/^#series-(\d+)$/)?.[1] - 1;
  const onOverview = Boolean(report.fleet) && !report.series[index];
  const series = onOverview ? null : await loadSeries(report.series[index] ? index : 0);
  if (address !== location.hash) return; // a later choice overtook this one
  byId("view").hidden = onOverview;
  if (report.fleet) byId("overview").hidden = !onOverview;
  if (onOverview) {
    markIncident(null);
    await (overviewStarted ??= startOverview());
    return byId("timeline") && Plotly.Plots.resize("timeline");
  }
  const incident = series.incidents.find((one) => one.number === Number(link?.dataset.number)) ?? null;
  const channels = incident?.channels.length ? incident.channels : series.firstChannels;
  return show({ series, incident, channels, range: incident?.view ?? series.range });
}

function go(address) {
  if (location.hash === address) followAddress();
  else location.hash = address;
}

function toggled(channel) {
  const others = view.channels.filter((shown) => shown !== channel);
  return others.length < view.channels.length ? others : [...others, channel];
}

async function pick(channel, event) {
  await show({ channels: event.shiftKey ? toggled(channel) : [channel] });
  plot.querySelector(".subplot.xy2").scrollIntoView({ block: "nearest", behavior: "smooth" });
}

function openIncidentNear(x) {
  const distance = ({ shade }) => Math.max(shade[0] - x, x - shade[1]);
  const [nearest] = view.series.incidents.filter(({ number }) => number).sort((a, b) => distance(a) - distance(b));
  if (nearest && distance(nearest) < (view.range[1] - view.range[0]) / 100) go(`#incident-${nearest.number}`);
}

function listenToPlot() {
  listening = true;
  plot.on("plotly_doubleclick", () => show({ range: view.series.range }));
  plot.on("plotly_relayout", (change) => {
    if (!Object.keys(change).some((key) => key.startsWith("xaxis.range"))) return;
    show({ range: plot.layout.xaxis.range.map((value) => fromAxis(view.series, value)) });
  });
  plot.on("plotly_click", ({ points: [point], event }) => {
    if (point.data.type === "heatmap") pick(drawnMap.channelAt(...point.pointNumber), event);
    else if (view.range === view.series.range) openIncidentNear(fromAxis(view.series, point.x));
  });
  plot.addEventListener("click", (event) => {
    const row = [...plot.querySelectorAll(".ytick")].indexOf(event.target.closest(".ytick"));
    const channels = drawnMap?.rows[row];
    if (channels) channels.length > 1 ? show({ unfolded: true }) : pick(channels[0], event);
  });
}

for (const link of links.filter((one) => one.hash)) {
  link.onclick = (event) => {
    event.preventDefault();
    go(link.hash);
    byId(byId("view").hidden ? "overview" : "view").firstElementChild.scrollIntoView({ block: "nearest" });
  };
}
byId("whole").onclick = () => go(`#series-${view.series.index + 1}`);
byId("unfold").onclick = () => show({ unfolded: !view.unfolded });
byId("channels").onchange = (event) => show({ channels: toggled(Number(event.target.value)) });
window.addEventListener("hashchange", followAddress);
followAddress();
