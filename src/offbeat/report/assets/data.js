"use strict";
// Unpacks the page's data. Positions are milliseconds or row numbers.

const byId = (id) => document.getElementById(id);
const report = JSON.parse(byId("data").textContent);
const colours = report.colours;
const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 || noun.endsWith("s") ? "" : "s"}`;

// Dates go to plotly as text, because it would shift numbers into the reader's time zone.
const toAxis = (series, x) => (series.dates ? new Date(x).toISOString().slice(0, -1) : x);

function fromAxis(series, value) {
  if (!series.dates) return value;
  const [year, month = 1, day = 1, hour = 0, minute = 0, second = 0] = value.split(/[-T :]/).map(Number);
  return Date.UTC(year, month - 1, day, hour, minute) + second * 1000;
}

function unpack(text) {
  const bytes = Uint8Array.from(atob(text), (letter) => letter.charCodeAt(0));
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"))).json();
}

function runningTotal(steps) {
  let total = 0;
  return steps.map((step) => (total += step));
}

function loadSeries(index) {
  const series = report.series[index];
  return (series.loaded ??= unpack(series.packed).then((rest) => {
    if (rest.map) rest.map.edges = runningTotal(rest.map.edges);
    return Object.assign(series, rest, { index });
  }));
}

function loadLine(series, line) {
  if (!line.x) {
    const numbers = (text) => text.split(",").slice(0, -1).map(Number);
    line.x = runningTotal(line.steps);
    line.onAxis = line.x.map((x) => toAxis(series, x));
    line.y = numbers(line.y);
    line.expected &&= numbers(line.expected);
  }
  return line;
}

const axisStyle = { gridcolor: colours.grid, zeroline: false, ticks: "", automargin: true, tickfont: { size: 11, color: colours.score } };
const font = { family: getComputedStyle(document.body).fontFamily, color: colours.text };

function timeAxis(series, range) {
  return {
    ...axisStyle, type: series.dates ? "date" : "linear", range: range.map((x) => toAxis(series, x)),
    title: { text: series.axisTitle, font: { size: 11 } }, ...(series.dates ? {} : { tickformat: ",d" }),
  };
}
