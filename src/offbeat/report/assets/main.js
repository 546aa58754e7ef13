"use strict";
// The page follows its address, the colour scheme, its width and the printer.

const started = Promise.all([loadList(), report.fleet && loadFleet()]);
let shown, plotted;

// Without waiting for anything, since the browser prints as soon as this returns.
function render() {
  if (!shown) return;
  const { choices, item, series } = shown;
  byId("view").hidden = !series;
  if (report.fleet) byId("overview").hidden = Boolean(series);
  showList(choices, item);
  if (!series) return showOverview(choices);
  // Typing in the filter must not wait for the plots.
  const wanted = JSON.stringify([choices.place, PLOT_CHOICES.map((key) => choices[key]), widthOf(plot), colour("card"), onPaper()]);
  if (wanted !== plotted) showView(viewOf(series, choices), item);
  plotted = wanted;
}

async function followAddress() {
  await started;
  const [address, choices] = [location.hash, readAddress()];
  const item = listing.items.find((one) => one.place === choices.place && one.series !== null);
  const index = item?.series ?? choices.place.match(/^series-(\d+)$/)?.[1] - 1;
  const series = report.series[index] ? await loadSeries(index) : report.fleet ? null : await loadSeries(0);
  if (address !== location.hash) return; // a later choice overtook this one
  const [focused, left] = [document.activeElement, shown?.series];
  shown = { choices, item, series };
  render();
  // The focus must not stay behind in the card that was just hidden.
  if (focused.closest("section[hidden]")) series ? byId("heading").focus() : focusSeries(left?.index);
}

function usePaper(isPaper) {
  document.documentElement.classList.toggle("paper", isPaper);
  render();
}

let lastWidth = document.body.clientWidth;
new ResizeObserver(() => {
  if (lastWidth !== (lastWidth = document.body.clientWidth) && !onPaper()) requestAnimationFrame(render);
}).observe(document.body);
matchMedia("(prefers-color-scheme: dark)").onchange = render;
window.addEventListener("beforeprint", () => usePaper(true));
window.addEventListener("afterprint", () => usePaper(false));
window.addEventListener("hashchange", followAddress);
followAddress().then(() => shown?.item && revealPlot());
