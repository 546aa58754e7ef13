"use strict";
// Unpacks the page's data, as packing.py wrote it. Positions are milliseconds or row numbers.

const byId = (id) => document.getElementById(id);
const element = (tag, properties) => Object.assign(document.createElement(tag), properties);
const report = JSON.parse(byId("data").textContent);
const number = (count) => count.toLocaleString("en");
const counted = (count, noun) => `${number(count)} ${noun}${count === 1 || noun.endsWith("s") ? "" : "s"}`;

function decode(bytes, [start, stop, count, digits]) {
  const double = new DataView(new ArrayBuffer(8));
  return Array.from({ length: count }, (_, i) => {
    for (let at = start + i, byte = 0; at < stop; at += count) double.setUint8(byte++, bytes[at]);
    return digits < 17 ? Number(double.getFloat64(0).toPrecision(digits)) : double.getFloat64(0);
  });
}

// Each array of numbers becomes a function that decodes it, since most are never drawn.
async function unpack(text) {
  const packed = new Blob([Uint8Array.from(atob(text), (letter) => letter.charCodeAt(0))]);
  const bytes = new Uint8Array(await new Response(packed.stream().pipeThrough(new DecompressionStream("deflate"))).arrayBuffer());
  const end = bytes.indexOf(0);
  const revive = (_, value) => (value?.planes ? () => decode(bytes.subarray(end + 1), value.planes) : value);
  return JSON.parse(new TextDecoder().decode(bytes.subarray(0, end)), revive);
}

function runningTotal(steps) {
  let total = 0;
  return steps.map((step) => (total += step));
}

function loadSeries(index) {
  const series = report.series[index];
  return (series.loaded ??= unpack(series.packed).then((rest) => {
    if (rest.map) rest.map.edges = runningTotal(rest.map.edges());
    return Object.assign(series, rest, { index });
  }));
}

function loadLine(series, line) {
  if (line.x) return line;
  line.x = runningTotal(line.steps());
  line.onAxis = line.x.map((x) => toAxis(series, x));
  line.y = line.y();
  if (line.expected) {
    const reach = line.reach();
    line.expected = line.expected();
    line.lower = line.expected.map((value, i) => value - reach[i]);
    line.upper = line.expected.map((value, i) => value + reach[line.x.length + i]);
  }
  return line;
}

// Dates go to plotly as text, because it would shift numbers into the reader's time zone.
const toAxis = (series, x) => (series.dates ? new Date(x).toISOString().slice(0, -1) : x);

function fromAxis(series, value) {
  if (!series.dates) return Number(value);
  const [year, month = 1, day = 1, hour = 0, minute = 0, second = 0] = value.split(/[-T :]/).map(Number);
  return Date.UTC(year, month - 1, day, hour, minute) + Math.round(second * 1000);
}
