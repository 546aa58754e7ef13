"use strict";
// A fleet's overview: the tiles, the timeline and the search narrow the list of series.

const ROWS_AT_A_TIME = 60;
const STATES = {
  all: () => true,
  troubled: (row) => row.incidents > 0,
  calm: (row) => row.incidents === 0,
  failed: (row) => row.incidents === undefined,
};
const tiles = [...document.querySelectorAll("[data-state]")];
const groupButtons = [...document.querySelectorAll("#groups button")];
let fleet, matching = [];

// A group of coinciding incidents goes by the number of its worst.
const chosenGroup = (choices) => groupButtons.find((button) => button.value === choices.together);

// A tile, a bar and a group each replace whichever of them was chosen before.
const narrowTo = (change) => choose({ state: null, bar: null, together: null, only: null, ...change });

function seriesRow(row) {
  const element = byId("row").content.firstElementChild.cloneNode(true);
  const part = (selector) => element.querySelector(selector);
  const failed = STATES.failed(row);
  part(".name").textContent = row.name || "(no id)";
  part(".state").textContent = failed ? "not checked" : row.incidents ? counted(row.incidents, "incident") : "no incidents";
  part(".severity").textContent = failed ? "?" : (row.severity ?? "");
  part(".severity").classList.add(failed ? "unchecked" : `grade-${row.grade}`);
  part(".why").textContent = row.why ?? (row.sketch ? "" : "not plotted");
  if (row.sketch) {
    element.href = addressOf({ place: `series-${row.drawn + 1}`, only: row.drawn + 1 });
    onPlainClick(element, () => goToSeries(row.drawn));
    for (const name of ["line", "marks"]) part(`.${name}`).setAttribute("d", row.sketch[name]);
  } else part("svg").remove();
  return element;
}

// Thousands of rows would be slow to lay out, so they are made as they are needed.
function makeRows(count) {
  byId("rows").append(...matching.slice(byId("rows").childElementCount, count).map(seriesRow));
}

function focusSeries(index) {
  const at = matching.findIndex((row) => row.drawn === index);
  makeRows(at + ROWS_AT_A_TIME);
  (byId("rows").children[at] ?? byId("find")).focus();
}

function showOverview(choices) {
  const { find = "" } = choices;
  const [bar, group, tile] = [chosenBar(choices), chosenGroup(choices), tiles.find((one) => one.dataset.state === choices.state)];
  const isWanted = (row) =>
    (!tile || STATES[choices.state](row)) &&
    (!group || row.together?.includes(Number(group.value))) &&
    (bar === null || row.stretches?.some((stretch) => isDuring(bar, stretch))) &&
    row.name.toLowerCase().includes(find.trim().toLowerCase());
  const wanted = fleet.rows.filter(isWanted);
  if (wanted.length !== matching.length || wanted.some((row, i) => row !== matching[i])) byId("rows").replaceChildren();
  matching = wanted;
  makeRows(onPaper() ? Infinity : ROWS_AT_A_TIME);
  setTabStop(byId("rows"), document.activeElement);

  if (byId("find").value !== find) byId("find").value = find;
  for (const one of [...tiles, ...groupButtons]) one.setAttribute("aria-pressed", one === tile || one === group);
  const filters = [(tile ?? group)?.lastChild.textContent, bar !== null && `in ${timeOfBar(bar)}`, find && `named “${find}”`].filter(Boolean);
  byId("matching").textContent = filters.length ? `${number(matching.length)} of ${number(fleet.rows.length)}: ${filters.join(", ")}` : "worst first";
  if (timeline) showTimeline(bar);
}

async function loadFleet() {
  fleet = await unpack(report.fleet);
  const rows = byId("rows");
  rows.onscroll = () => rows.scrollTop + 2 * rows.clientHeight > rows.scrollHeight && makeRows(rows.childElementCount + ROWS_AT_A_TIME);
  useArrowKeys(rows);
  byId("find").oninput = ({ target }) => choose({ find: target.value || null });
  const toggle = (key, value) => () => narrowTo({ [key]: value === readAddress()[key] ? null : value });
  for (const tile of tiles) tile.onclick = toggle("state", tile.dataset.state === "all" ? null : tile.dataset.state);
  for (const button of groupButtons) button.onclick = toggle("together", button.value);
  if (groupButtons.length) useArrowKeys(byId("groups"));
  onPlainClick(byId("all-series"), () => go("fleet", { only: null }));
  if (timeline) listenToTimeline();
}
