"use strict";
// Draws a view: {series, channels, incident, range}. Positions are milliseconds or row numbers.

const report = JSON.parse(document.getElementById("data").textContent);
const colours = report.colours;
const plot = document.getElementById("plot");

// Dates go to plotly as text, because it would shift numbers into the reader's time zone.
const toAxis = (series, x) => (series.dates ? new Date(x).toISOString().slice(0, -1) : x);

function fromAxis(series, value) {
  if (!series.dates) return value;
  const [year, month = 1, day = 1, hour = 0, minute = 0, second = 0] = value.split(/[-T :]/).map(Number);
  return Date.UTC(year, month - 1, day, hour, minute) + second * 1000;
}

function unpack(series, line) {
  if (!line.x) {
    let x = 0;
    line.x = line.steps.map((step) => (x += step));
    line.onAxis = line.x.map((x) => toAxis(series, x));
  }
  return line;
}

// Plotly would fit the whole line, and one large value would flatten every close-up.
function verticalRange(line, [from, to], peak) {
  const seen = line.y.filter(
    (y, i) => y !== null && (line.x[i + 1] ?? line.x[i]) >= from && (line.x[i - 1] ?? line.x[i]) <= to,
  );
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
    x: [x, x], y: [peak.observed, peak.expected], yaxis, mode: "lines+markers+text", hoverinfo: "skip",
    text: ["observed", "expected"], textposition: rose ? ["top right", "bottom right"] : ["bottom right", "top right"],
    textfont: { color: colours.incident, size: 11 }, line: { color: colours.incident, width: 1, dash: "dot" },
    marker: { size: 8, color: [colours.incident, "white"], line: { color: colours.incident, width: 1.5 } },
  };
}

function pointers(series, incidents, yaxis, top) {
  return {
    x: incidents.map(({ shade }) => toAxis(series, (shade[0] + shade[1]) / 2)), y: incidents.map(() => top), yaxis,
    mode: "markers", hoverinfo: "skip", cliponaxis: false,
    marker: { symbol: "triangle-down", size: 9, color: colours.incident },
  };
}

function draw(view) {
  const { series, incident } = view;
  const lines = [...view.channels.map((index) => series.channels[index]), series.score];
  const [gap, top, bottom] = [30, 34, series.axisTitle ? 62 : 46];
  const shares = lines.map((line) => (line === series.score ? 0.55 : 1));
  const total = shares.reduce((a, b) => a + b);
  const room = Math.min(window.innerHeight, 1000) - 215 - top - bottom - gap * (lines.length - 1);
  const unit = Math.max(80, Math.min(340, room / total));
  const inner = unit * total + gap * (lines.length - 1);
  const axisStyle = { gridcolor: colours.grid, zeroline: false, tickfont: { size: 11, color: colours.score } };
  const layout = {
    height: inner + top + bottom, margin: { l: 60, r: 20, t: top, b: bottom },
    font: { family: getComputedStyle(document.body).fontFamily, color: colours.text },
    showlegend: false, hovermode: "x", hoversubplots: "axis", shapes: [], annotations: [],
    xaxis: {
      ...axisStyle, automargin: true, type: series.dates ? "date" : "linear", anchor: lines.length > 1 ? `y${lines.length}` : "y",
      range: view.range.map((x) => toAxis(series, x)), title: { text: series.axisTitle, font: { size: 11 } },
      ...(series.dates ? {} : { tickformat: ",d" }),
    },
  };
  const visible = series.incidents.filter(({ shade }) => shade[1] >= view.range[0] && shade[0] <= view.range[1]);
  const isWide = ({ shade }) => shade[1] - shade[0] > (view.range[1] - view.range[0]) / 500;
  const traces = [];
  let above = 0;
  lines.forEach((line, panel) => {
    const suffix = panel ? panel + 1 : "";
    const [yaxis, yref, isScore] = [`y${suffix}`, `y${suffix} domain`, line === series.score];
    const peak = incident && incident.channels[0] === view.channels[panel] && incident.peak;
    unpack(series, line);
    layout[`yaxis${suffix}`] = {
      ...axisStyle, fixedrange: true, nticks: Math.ceil((unit * shares[panel]) / 45) + 2, automargin: true,
      ticklabelstandoff: 4, exponentformat: "SI",
      range: verticalRange(line, view.range, peak),
      domain: [Math.max(0, 1 - (above + unit * shares[panel]) / inner), 1 - above / inner],
    };
    above += unit * shares[panel] + gap;
    layout.annotations.push({
      text: line.label, xref: "paper", x: 0, xanchor: "left", yref, y: 1, yanchor: "bottom", showarrow: false,
      font: { size: 12, weight: 600, color: isScore ? colours.score : colours.text },
    });
    traces.push({
      x: line.onAxis, y: line.y, yaxis, mode: "lines", hovertemplate: "%{y}<extra></extra>",
      line: { width: 1.2, color: isScore ? colours.score : colours.line },
    });
    if (peak) traces.push(peakMarks(series, peak, yaxis));
    const blames = (one) => [...one.channels, ...one.otherChannels].includes(view.channels[panel]);
    const marked = visible.filter((one) => isScore || one === incident || blames(one));
    // Plotly is slow with many shapes, and a very narrow one adds nothing to its pointer.
    const shaded = marked.length > 30 ? marked.filter((one) => one === incident || isWide(one)) : marked;
    layout.shapes.push(...shaded.map((one) => shade(view, one, yref)));
    if (!incident) traces.push(pointers(series, marked, yaxis, layout[`yaxis${suffix}`].range[1]));
  });
  return Plotly.react(plot, traces, layout, {
    responsive: true, displaylogo: false, showTips: false, doubleClick: false,
    modeBarButtons: [["zoom2d", "pan2d", "zoomIn2d", "zoomOut2d", "toImage"]],
  });
}
