"use strict";
// What is drawn behind and over a line: its band, incidents, near misses, and stretches of other sorts.

const isNearMiss = (incident) => incident.severity < 1;
const blames = (incident, channel) => incident.channels.includes(channel) || incident.otherChannels.includes(channel);
const overlaps = ([start, end], [from, to]) => end >= from && start <= to;
const silent = { mode: "lines", hoverinfo: "skip" };

// One outline for each unbroken stretch, with a corner for each pixel at most. It reaches past the view, for panning.
function band(line, [from, to], pixels) {
  const stretches = [[]];
  line.x.forEach((x, i) => {
    if (!overlaps([line.x[i - 1] ?? x, line.x[i + 1] ?? x], [2 * from - to, 2 * to - from])) return;
    if (isNaN(line.lower[i] + line.upper[i])) return stretches.push([]);
    const [pixel, corners] = [Math.round(((x - from) / (to - from)) * pixels), stretches.at(-1)];
    if (corners.at(-1)?.pixel !== pixel) corners.push({ pixel, x: line.onAxis[i], low: Infinity, high: -Infinity });
    const corner = corners.at(-1);
    [corner.low, corner.high] = [Math.min(corner.low, line.lower[i]), Math.max(corner.high, line.upper[i])];
  });
  const around = (there, back) => stretches.flatMap((one) => [...one.map((c) => c[there]), ...one.map((c) => c[back]).reverse(), null]);
  return { ...silent, name: "band", x: around("x", "x"), y: around("low", "high"), fill: "toself", fillcolor: colour("band"), line: { width: 0 } };
}

// Plotly is slow with many shapes, so these share a trace.
function areas(series, name, stretches, [low, high]) {
  return {
    ...silent, name, x: stretches.flatMap(([from, to]) => [...[from, to, to, from].map((x) => toAxis(series, x)), null]),
    y: stretches.flatMap(() => [low, low, high, high, null]),
    fill: "toself", fillcolor: colour(name), opacity: 0.7, line: { width: 1, color: colour(name) },
  };
}

// Red means that the channel is blamed. Any other span that matters to the view is only outlined.
function shade(view, incident, channel, yref) {
  const [x0, x1] = incident.shade.map((x) => toAxis(view.series, x));
  const place = { type: "rect", layer: "below", xref: "x", x0, x1, yref, y0: 0, y1: 1 };
  if (isNearMiss(incident) || !blames(incident, channel)) {
    return { ...place, name: "outline", opacity: incident === view.incident ? 0.9 : 0.45, line: { width: 1, dash: "2px,3px", color: colour("faint") } };
  }
  const opacity = view.incident && incident !== view.incident ? 0.11 : 0.22;
  return { ...place, name: "blamed", opacity, fillcolor: colour("incident"), line: { width: 2, color: colour("incident") } };
}

// Incidents with their numbers, or else near misses with their severities, unless a label would run into a neighbour.
function pointers({ series, range: [from, to] }, incidents, top, pixels) {
  const middle = ({ shade }) => (Math.max(shade[0], from) + Math.min(shade[1], to)) / 2;
  const sorted = incidents.toSorted((a, b) => middle(a) - middle(b));
  const at = [-Infinity, ...sorted.map((one) => ((middle(one) - from) / (to - from)) * pixels), pixels + 16];
  const sides = sorted.map((_, i) => (at[i + 2] - at[i + 1] > 38 ? "right" : at[i + 1] - Math.max(at[i], -38) > 70 ? "left" : null));
  const areNear = sorted.some(isNearMiss);
  const ink = colour(areNear ? "faint" : "incident");
  return {
    ...silent, name: "pointers", mode: "markers+text", cliponaxis: false,
    x: sorted.map((one) => toAxis(series, middle(one))), y: sorted.map(() => top),
    text: sorted.map((one, i) => (!sides[i] ? "" : areNear ? one.severity.toFixed(2) : one.number ? `#${one.number}` : "")),
    textposition: sides.map((side) => `middle ${side ?? "right"}`), textfont: { size: 10, color: ink },
    marker: { symbol: areNear ? "triangle-down-open" : "triangle-down", size: 9, color: ink },
  };
}

function peakMarks(series, { peak, severity }) {
  const [x, rose] = [toAxis(series, peak.x), peak.observed > peak.expected];
  const ink = colour(severity < 1 ? "faint" : "incident");
  return {
    ...silent, x: [x, x], y: [peak.observed, peak.expected], mode: "lines+markers+text", cliponaxis: false,
    text: ["observed", "expected"], textposition: rose ? ["top center", "bottom center"] : ["bottom center", "top center"],
    textfont: { color: [ink, colour("amber")], size: 11, shadow: Array(4).fill(`0 0 3px ${colour("card")}`).join() },
    line: { color: ink, width: 1, dash: "dot" },
    marker: { size: 8, color: [ink, colour("card")], line: { color: [ink, colour("expected")], width: 1.5 } },
  };
}

// A line that is broken on both sides of a value would not show it.
function lonePoints(line, color) {
  const rows = [...line.y.keys()].filter((i) => !isNaN(line.y[i]) && isNaN(line.y[i - 1]) && isNaN(line.y[i + 1]));
  const [x, y] = [line.onAxis, line.y].map((values) => rows.map((row) => values[row]));
  return { ...silent, x, y, mode: "markers", marker: { size: 4, color } };
}
