"use strict";
// A fleet's timeline. Plotly only draws it: a click, a tap or a key chooses one of its bars.

const timeline = byId("timeline");
const BAR_STEPS = { ArrowRight: 1, ArrowUp: 1, ArrowLeft: -1, ArrowDown: -1, End: Infinity, Home: -Infinity };

const chosenBar = (choices) => (fleet?.counts[Number(choices.bar)] ? Number(choices.bar) : null);
const isDuring = (bar, stretch) => Boolean(stretch) && stretch[0] <= bar && bar <= stretch[1];
const filledBars = () => [...fleet.counts.keys()].filter((bar) => fleet.counts[bar]);
const chooseBar = (bar) => narrowTo({ bar });
const timeOfBar = (bar) => fleet.labels[bar].replace(/.*? in /, "");

function describeBar(bar) {
  const peak = fleet.counts.indexOf(Math.max(...fleet.counts));
  byId("bar-words").textContent = bar === null ? `Peak: ${fleet.labels[peak]}` : fleet.labels[bar];
}

function showTimeline(chosen) {
  const { start, width, counts } = fleet;
  const filled = filledBars();
  byId("any-time").hidden = chosen === null;
  describeBar(chosen);
  timeline.setAttribute("aria-valuemax", filled.length);
  timeline.setAttribute("aria-valuenow", filled.indexOf(chosen) + 1);
  timeline.setAttribute("aria-valuetext", fleet.labels[chosen] ?? "All times");
  const [from, to] = [chosen, chosen + 1].map((bar) => toAxis(fleet, start + bar * width));
  const colours = filled.map((bar) => colour(chosen === null || bar === chosen ? "incident" : "map-2"));
  const bars = {
    type: "bar", x: filled.map((bar) => toAxis(fleet, start + bar * width)), y: filled.map((bar) => counts[bar]),
    offset: 0, width: width * 0.9, marker: { color: colours, line: { width: 0 } },
  };
  const halo = { x0: from, x1: to, yref: "paper", y0: 0, y1: 1, layer: "below", opacity: 0.18, fillcolor: colour("blue"), line: { width: 8, color: colour("blue") } };
  const layout = {
    ...pageLayout(timeline), height: 170, margin: { l: 40, r: 14, t: 6, b: 40 }, shapes: chosen === null ? [] : [halo],
    xaxis: timeAxis(fleet, [start, start + counts.length * width]),
    yaxis: { ...axisStyle(), ticklabelstandoff: 4, ...(Math.max(...counts) < 5 ? { dtick: 1 } : { nticks: 4 }) },
  };
  Plotly.react(timeline, [bars], layout, { staticPlot: true });
}

// On a phone a bar is far narrower than a finger, so the nearest one within reach is taken.
function barNear({ clientX, clientY }) {
  const distances = [...timeline.querySelectorAll(".point path")].map((bar) => {
    const { left, right, top } = bar.getBoundingClientRect();
    const across = Math.max(left - clientX, clientX - right, 0);
    return across > 24 ? Infinity : across + Math.max(top - clientY, 0) / 2;
  });
  const least = Math.min(...distances);
  return least < Infinity ? filledBars()[distances.indexOf(least)] : null;
}

function listenToTimeline() {
  const chosen = () => chosenBar(readAddress());
  timeline.onclick = (event) => chooseBar(barNear(event) === chosen() ? null : barNear(event));
  timeline.onmousemove = (event) => describeBar(barNear(event) ?? chosen());
  timeline.onmouseleave = () => describeBar(chosen());
  timeline.onkeydown = (event) => {
    const bar = event.key === "Escape" ? null : itemAfterKey(filledBars(), filledBars().indexOf(chosen()), event, BAR_STEPS);
    if (bar !== undefined) chooseBar(bar);
  };
  for (const button of document.querySelectorAll("[data-step]")) {
    button.onclick = () => chooseBar(filledBars()[filledBars().indexOf(chosen()) + Number(button.dataset.step)] ?? null);
  }
  byId("any-time").onclick = () => chooseBar(null).then(() => timeline.focus());
}
