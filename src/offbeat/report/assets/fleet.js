"use strict";
// A fleet's overview: the tiles, the timeline and the search narrow the list of series.

const ROWS_AT_A_TIME = 60;
const GROUPS = {
  all: () => true,
  troubled: (row) => row.incidents > 0,
  calm: (row) => row.incidents === 0,
  failed: (row) => row.incidents === undefined,
};
let fleet, matching, group = "all";

function seriesRow(row) {
  const element = byId("row").content.firstElementChild.cloneNode(true);
  const part = (selector) => element.querySelector(selector);
  const failed = GROUPS.failed(row);
  part(".name").textContent = row.name || "(no id)";
  part(".state").textContent = failed ? "not checked" : row.incidents ? counted(row.incidents, "incident") : "no incidents";
  part(".severity").textContent = failed ? "?" : (row.severity ?? "");
  part(".severity").classList.add(failed ? "unchecked" : `grade-${row.grade}`);
  part(".why").textContent = row.why ?? (row.sketch ? "" : "not plotted");
  if (row.sketch) {
    element.href = `#series-${row.drawn + 1}`;
    for (const name of ["line", "marks"]) part(`.${name}`).setAttribute("d", row.sketch[name]);
  } else part("svg").remove();
  return element;
}

function addRows() {
  const shown = byId("rows").childElementCount;
  byId("rows").append(...matching.slice(shown, shown + ROWS_AT_A_TIME).map(seriesRow));
}

function arrangeSeries() {
  const wanted = byId("find").value.toLowerCase();
  const inTime = (row) => chosenStretch === null || row.stretches?.some(isDuringChoice);
  matching = fleet.rows.filter((row) => GROUPS[group](row) && inTime(row) && row.name.toLowerCase().includes(wanted));
  const narrowed = matching.length < fleet.rows.length;
  byId("matching").textContent = narrowed ? `${matching.length.toLocaleString("en")} of ${fleet.rows.length.toLocaleString("en")}` : "worst first";
  for (const tile of document.querySelectorAll("[data-group]")) tile.setAttribute("aria-pressed", group !== "all" && tile.dataset.group === group);
  byId("rows").replaceChildren();
  addRows();
}

function drawTimeline() {
  const { start, width, counts } = fleet;
  byId("any-time").hidden = chosenStretch === null;
  const bars = {
    type: "bar", x: counts.map((_, i) => toAxis(fleet, start + i * width)), y: counts, offset: 0, width: width * 0.9,
    marker: { color: counts.map((_, i) => (chosenStretch === null || i === chosenStretch ? colours.incident : colours.missing)) },
    hovertemplate: "%{y:,} series<extra></extra>",
  };
  const layout = {
    height: 170, margin: { l: 50, r: 14, t: 6, b: 40 }, font, hovermode: "x", dragmode: false,
    xaxis: { ...timeAxis(fleet, [start, start + counts.length * width]), fixedrange: true },
    yaxis: { ...axisStyle, fixedrange: true, ticklabelstandoff: 4, ...(Math.max(...counts) < 5 ? { dtick: 1 } : { nticks: 4 }) },
  };
  return Plotly.react("timeline", [bars], layout, { responsive: true, displayModeBar: false });
}

function choose(newGroup, stretch) {
  [group, chosenStretch] = [newGroup, stretch];
  arrangeList();
  arrangeSeries();
  if (byId("timeline")) drawTimeline();
}

async function startOverview() {
  fleet = await unpack(report.fleet);
  arrangeSeries();
  byId("find").oninput = arrangeSeries;
  byId("rows").onscroll = ({ target }) => target.scrollTop + 2 * target.clientHeight > target.scrollHeight && addRows();
  for (const tile of document.querySelectorAll("[data-group]")) {
    tile.onclick = () => choose(tile.dataset.group === group ? "all" : tile.dataset.group, null);
  }
  if (!byId("timeline")) return;
  byId("any-time").onclick = () => choose(group, null);
  const timeline = await drawTimeline();
  timeline.on("plotly_click", ({ points: [{ pointNumber }] }) => choose("all", pointNumber === chosenStretch ? null : pointNumber));
}
