"use strict";
// Draws a view of one series: {series, channels, incident, range, unfolded}.

const plot = byId("plot");

// Plotly would fit the whole line, and one large value would flatten every close-up.
function verticalRange(line, [from, to], peak) {
  const inView = (y, i) => !isNaN(y) && (line.x[i + 1] ?? line.x[i]) >= from && (line.x[i - 1] ?? line.x[i]) <= to;
  const seen = [line.y, line.expected ?? []].flatMap((values) => values.filter(inView));
  if (peak && peak.x >= from && peak.x <= to) seen.push(peak.expected);
  if (!seen.length) return [0, 1];
  const low = seen.reduce((a, b) => Math.min(a, b));
  const high = seen.reduce((a, b) => Math.max(a, b));
  const margin = (high - low) * 0.1 || Math.abs(high) * 0.05 || 1;
  return [low - margin, high + margin];
}

function shade(view, incident, yref) {
  const faded = view.incident && incident !== view.incident;
  const [x0, x1] = incident.shade.map((x) => toAxis(view.series, x));
  return {
    type: "rect", layer: "below", xref: "x", x0, x1, yref, y0: 0, y1: 1, opacity: faded ? 0.09 : 0.18,
    fillcolor: colours.incident, line: { width: 2, color: colours.incident },
  };
}

function peakMarks(series, peak, yaxis) {
  const [x, rose] = [toAxis(series, peak.x), peak.observed > peak.expected];
  return {
    x: [x, x], y: [peak.observed, peak.expected], yaxis, mode: "lines+markers+text", hoverinfo: "skip", cliponaxis: false,
    text: ["observed", "expected"], textposition: rose ? ["top center", "bottom center"] : ["bottom center", "top center"],
    textfont: { color: [colours.incident, "#9a6700"], size: 11 }, line: { color: colours.incident, width: 1, dash: "dot" },
    marker: { size: 8, color: [colours.incident, "white"], line: { color: [colours.incident, colours.expected], width: 1.5 } },
  };
}

function pointers(series, incidents, yaxis, top) {
  return {
    x: incidents.map(({ shade }) => toAxis(series, (shade[0] + shade[1]) / 2)), y: incidents.map(() => top), yaxis,
    mode: "markers", hoverinfo: "skip", cliponaxis: false,
    marker: { symbol: "triangle-down", size: 9, color: colours.incident },
  };
}

function blankAreas(series, blanks, yaxis, [low, high]) {
  return {
    x: blanks.flatMap(([from, to]) => [...[from, to, to, from].map((x) => toAxis(series, x)), null]),
    y: blanks.flatMap(() => [low, low, high, high, null]), yaxis, mode: "lines", hoverinfo: "skip",
    fill: "toself", fillcolor: colours.missing, opacity: 0.7, line: { width: 1, color: colours.missing },
  };
}

// A line that is broken on both sides of a value would not show it.
function lonePoints(line, yaxis, color) {
  const rows = [...line.y.keys()].filter((i) => !isNaN(line.y[i]) && isNaN(line.y[i - 1]) && isNaN(line.y[i + 1]));
  const [x, y] = [line.onAxis, line.y].map((values) => rows.map((row) => values[row]));
  return { x, y, yaxis, mode: "markers", hoverinfo: "skip", marker: { size: 4, color } };
}

// One channel's plot, or the score's where `channel` is null.
function panel(view, channel, number, visible, height) {
  const { series, incident, range } = view;
  const isScore = channel === null;
  const line = loadLine(series, isScore ? series.score : series.channels[channel]);
  const yaxis = `y${number > 1 ? number : ""}`;
  const peak = incident?.channels[0] === channel && incident.peak;
  const limits = verticalRange(line, range, peak);
  const curve = (name, y, width, color) => ({
    name, x: line.onAxis, y, yaxis, mode: "lines", line: { width, color }, hovertemplate: `%{y}<extra>${name}</extra>`,
  });
  const colour = isScore ? colours.score : colours.line;
  const marked = visible.filter((one) => isScore || [...one.channels, ...one.otherChannels].includes(channel) || one === incident);
  const traces = [
    blankAreas(series, line.blanks, yaxis, limits),
    line.expected && curve("expected", line.expected, 1.6, colours.expected),
    curve(isScore ? "score" : "observed", line.y, 1.1, colour),
    lonePoints(line, yaxis, colour),
    peak && peakMarks(series, peak, yaxis),
    !incident && pointers(series, marked, yaxis, limits[1]),
  ];
  // Plotly is slow with many shapes, and a very narrow one adds nothing to its pointer.
  const isWide = ({ shade }) => shade[1] - shade[0] > (range[1] - range[0]) / 500;
  const shaded = marked.length > 30 ? marked.filter((one) => one === incident || isWide(one)) : marked;
  return {
    height, traces: traces.filter((trace) => trace?.x?.length),
    shapes: shaded.map((one) => shade(view, one, `${yaxis} domain`)),
    hasBlanks: line.blanks.some(([from, to]) => to > range[0] && from < range[1]),
    axis: { ...axisStyle, fixedrange: true, nticks: Math.min(9, Math.ceil(height / 18)), ticklabelstandoff: 4, exponentformat: "SI", range: limits },
    title: {
      text: line.label + line.remark, xref: "paper", x: 0, xanchor: "left", yref: `${yaxis} domain`,
      y: 1, yanchor: "bottom", showarrow: false, font: { size: 12, weight: 600, color: isScore ? colours.score : colours.text },
    },
  };
}

function legend(panels) {
  const entry = (mark, colour, words) => `<span style="color:${colour}"><b>${mark}</b></span> ${words}`;
  const entries = [entry("━", colours.line, "observed"), entry("━", colours.expected, "expected")];
  if (panels.some((one) => one.hasBlanks)) entries.push(entry("■", colours.missing, "no data"));
  return { ...panels[0].title, text: entries.join(" \u2002"), x: 1, xanchor: "right", yshift: 2, font: { size: 11, color: colours.score } };
}

// Returns the map, if there is one, for telling what a click on it means.
async function draw(view) {
  const { series, range } = view;
  const visible = series.incidents.filter(({ shade }) => shade[1] >= range[0] && shade[0] <= range[1]);
  const map = series.map && channelMap(view, visible, plot.clientWidth - 110);
  const channels = [...view.channels, null];
  const [gap, top, bottom, scoreShare] = [30, map ? 10 : 34, series.axisTitle ? 62 : 46, 0.55];
  const taken = top + bottom + gap * (channels.length - 1) + (map ? map.height + gap + 45 : 0);
  const room = Math.min(window.innerHeight, 1000) - 215 - taken;
  const unit = Math.max(90, Math.min(340, room / (channels.length - 1 + scoreShare)));
  const panels = channels.map((channel, i) =>
    panel(view, channel, i + (map ? 2 : 1), visible, unit * (channel === null ? scoreShare : 1)),
  );
  const stack = map ? [map, ...panels] : panels;
  const inner = stack.reduce((total, { height }) => total + height + gap, -gap);
  const layout = {
    height: inner + top + bottom, margin: { l: 60, r: 20, t: top, b: bottom }, font, showlegend: false, hovermode: "x",
    shapes: panels.flatMap((one) => one.shapes), annotations: [...panels.map((one) => one.title), legend(panels)],
    xaxis: { ...timeAxis(series, range), anchor: stack.length > 1 ? `y${stack.length}` : "y" },
    // Over a map, one label for every plot would hide what is pointed at.
    hoversubplots: map ? "single" : "axis",
  };
  let above = 0;
  stack.forEach(({ axis, height }, i) => {
    layout[`yaxis${i ? i + 1 : ""}`] = { ...axis, domain: [Math.max(0, 1 - (above + height) / inner), 1 - above / inner] };
    above += height + gap;
  });
  plot.classList.toggle("mapped", Boolean(map));
  plot.style.height = `${layout.height}px`;
  await Plotly.react(plot, stack.flatMap((one) => one.traces), layout, {
    responsive: true, displaylogo: false, showTips: false, doubleClick: false,
    modeBarButtons: [["zoom2d", "pan2d", "zoomIn2d", "zoomOut2d", "toImage"]],
  });
  return map;
}
