"use strict";
// One series' card: the view that the address asks for, and the controls around its plots.

const picker = byId("channels");
let view, drawnMap;

function viewOf(series, choices) {
  const incident = series.incidents.find((one) => one.place === choices.place) ?? null;
  const named = choices.channel.map((name) => series.channels.findIndex((line) => line.name === name));
  const zoom = [choices.from, choices.to].map((value) => (value ? fromAxis(series, value) : NaN));
  const isZoomed = zoom[0] < zoom[1] && zoom.every((x) => Math.abs(x) < 8e15);
  const usual = incident?.channels.length ? incident.channels : series.firstChannels;
  return {
    series, incident, isZoomed, unfolded: choices.map === "all",
    channels: named.length ? [...new Set(named.filter((channel) => channel >= 0))] : usual,
    range: isZoomed ? zoom : (incident?.view ?? series.range),
  };
}

function showView(wanted, item) {
  const isFirst = !view;
  if (wanted.series !== view?.series) fillPicker(wanted.series);
  view = wanted;
  const { series, incident, channels } = view;
  byId("heading").textContent = series.id || (item ? "Close-up" : "Overview");
  showDetails(item);
  byId("thinned").hidden = !series.thinned || incident?.isWhole === false;
  byId("too-long").hidden = !series.thinned || incident?.isWhole !== false;
  byId("map-key").hidden = byId("map-hint").hidden = !series.map;
  byId("narrowed").textContent =
    series.channels.length < series.channelCount
      ? `The page holds the ${series.channels.length} of ${series.channelCount} channels that matter most.`
      : "";
  picker.hidden = series.channelCount === 1;
  picker.querySelector("summary").textContent = `${channels.length} of ${series.channelCount} channels`;
  picker.querySelectorAll("input").forEach((box, channel) => (box.checked = channels.includes(channel)));
  drawnMap = draw(view);
  byId("unfold").hidden = !drawnMap?.foldable;
  byId("unfold").textContent = view.unfolded ? "Fold the map" : `Map all ${series.channels.length}`;
  if (isFirst) listenToPlot();
}

// The list may be out of sight, on a phone or on paper, so its entry is repeated here with what it has no room for.
function showDetails(item) {
  byId("details").hidden = !item;
  if (!item) return;
  byId("details").replaceChildren(...item.link.cloneNode(true).querySelectorAll(":scope > :not(.series)"));
  const onclick = () => narrowTo({ together: item.together, filter: null }).then(() => byId("listed").focus());
  byId("details").querySelector("[data-together]")?.append(". ", element("button", { className: "link", textContent: "List them", onclick }));
  if (item.channels.length < 2) return;
  const names = [...item.channels.slice(0, 12), ...(item.channels.length > 12 ? [`and ${item.channels.length - 12} more`] : [])];
  byId("details").append(element("span", { className: "more", textContent: `Channels: ${names.join(", ")}` }));
}

function fillPicker(series) {
  const labels = series.channels.map((line, channel) => {
    const label = element("label");
    const onchange = () => showChannels(toggled(channel));
    label.append(element("input", { type: "checkbox", tabIndex: channel ? -1 : 0, onchange }), line.label);
    return label;
  });
  byId("choices").replaceChildren(...labels);
}

function toggled(channel) {
  const others = view.channels.filter((shown) => shown !== channel);
  return others.length < view.channels.length ? others : [...others, channel];
}

// An empty name says that no channel is wanted, where no name at all would ask for the usual ones.
const showChannels = (channels) => choose({ channel: channels.length ? channels.map((i) => view.series.channels[i].name) : "" });

async function pick(channel, event) {
  await showChannels(event.shiftKey ? toggled(channel) : [channel]);
  plot.querySelector(".subplot.xy2").scrollIntoView({ block: "nearest" });
}

// Kept within the series, and never narrower than the axis can show.
function zoomTo([from, to]) {
  const [first, last] = view.series.range;
  const width = Math.min(Math.max(to - from, 2), last - first);
  const start = Math.max(first, Math.min((from + to - width) / 2, last - width));
  const isUsual = !view.incident && width === last - first;
  [from, to] = [start, start + width].map((x) => (isUsual ? null : toAxis(view.series, Math.round(x))));
  return choose({ from, to });
}

function openIncidentNear(x) {
  const distance = ({ shade }) => Math.max(shade[0] - x, x - shade[1]);
  const [nearest] = view.series.incidents.filter(({ place }) => place).sort((a, b) => distance(a) - distance(b));
  if (nearest && distance(nearest) < ((view.range[1] - view.range[0]) * 12) / plot.clientWidth) go(nearest.place);
}

function listenToPlot() {
  plot.on("plotly_doubleclick", () => zoomTo(view.series.range));
  plot.on("plotly_relayout", (change) => {
    if (!Object.keys(change).some((key) => key.startsWith("xaxis.range"))) return;
    plotted = null; // a pan past the end must be undone, though the address stays the same
    zoomTo(plot.layout.xaxis.range.map((x) => fromAxis(view.series, x)));
  });
  plot.on("plotly_click", ({ points: [point], event }) => {
    if (point.data.type === "heatmap") pick(drawnMap.channelAt(...point.pointNumber), event);
    else if (!view.incident && !view.isZoomed) openIncidentNear(fromAxis(view.series, point.x));
  });
}

plot.addEventListener("click", (event) => {
  const channels = drawnMap?.rows[[...plot.querySelectorAll(".ytick")].indexOf(event.target.closest(".ytick"))];
  if (channels) channels.length > 1 ? choose({ map: "all" }) : pick(channels[0], event);
});
// Plotly would take a swipe for a zoom. It still hears a tap, which the browser repeats as a click.
plot.addEventListener("touchstart", (event) => event.stopPropagation(), { capture: true, passive: true });

// A button gives the new view's ends as shares of the present one.
for (const button of document.querySelectorAll("[data-zoom]")) {
  button.onclick = () => zoomTo(button.dataset.zoom.split(" ").map((share) => view.range[0] + share * (view.range[1] - view.range[0])));
}
byId("whole").onclick = () => goToSeries(view.series.index);
byId("unfold").onclick = () => choose({ map: view.unfolded ? null : "all" });
byId("picture").onclick = savePicture;

useArrowKeys(byId("choices"));
picker.onkeydown = (event) => {
  if (event.key !== "Escape") return;
  picker.open = false;
  picker.querySelector("summary").focus();
};
for (const type of ["pointerdown", "keyup"]) document.addEventListener(type, (event) => (picker.open &&= picker.contains(event.target)), true);
