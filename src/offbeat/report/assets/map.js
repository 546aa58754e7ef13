"use strict";
// The map of channels over time, for one view. A code is a place in report.map.key, written from "a".

const [SOME_MISSING, NO_DATA] = [1, 2];
const COLUMN_PIXELS = 4;
const ROWS_BESIDE_AN_INCIDENT = 12;
const depth = (code) => (code + 1) >> 1;

// The stronger shows, and there is no data only where neither has any. Below zero is nothing yet.
function pooled(a, b) {
  const code = Math.max(a, b);
  return code === NO_DATA && a !== b && Math.min(a, b) >= 0 ? SOME_MISSING : code;
}

// Every channel's codes in columns of equal width, so that the narrowest cell still fills one.
function mapColumns({ edges, rows }, [from, to], count) {
  const columns = rows.map(() => new Int8Array(count).fill(-1));
  const scale = count / (to - from);
  for (let cell = 0; cell < edges.length - 1; cell++) {
    if (edges[cell + 1] <= from || edges[cell] >= to) continue;
    const [left, right] = [edges[cell], edges[cell + 1]].map((x) => Math.min(count, Math.max(0, (x - from) * scale)));
    const first = Math.min(Math.round(left), Math.floor((left + right) / 2), count - 1);
    const stop = Math.max(first + 1, Math.round(right));
    rows.forEach((row, channel) => {
      const [code, own] = [row.charCodeAt(cell) - 97, columns[channel]];
      for (let column = first; column < stop; column++) own[column] = pooled(own[column], code);
    });
  }
  return columns;
}

// The channels of each row. When they do not all fit, those that are calmest in the view or its incident share the last.
function mapRows(view, columns, incidents) {
  const all = columns.map((_, channel) => channel);
  const most = view.incident ? ROWS_BESIDE_AN_INCIDENT : report.map.mostRows;
  const foldable = all.length > most;
  if (view.unfolded || !foldable) return { rows: all.map((channel) => [channel]), foldable };
  const [from, to] = (view.incident?.shade ?? view.range).map((x) => (x - view.range[0]) / (view.range[1] - view.range[0]));
  const [first, stop] = [Math.floor(from * columns[0].length), Math.ceil(to * columns[0].length)].map((at) => Math.max(0, at));
  const during = columns.map((codes) => codes.slice(first, stop));
  const blank = during.map((codes) => codes.filter((code) => code === NO_DATA).length);
  const fewestBlank = Math.min(...blank);
  // As in by_interest, in channel_map.py.
  const interest = during.map(
    (codes, channel) =>
      Math.max(depth(Math.max(0, ...codes)), blank[channel] > fewestBlank ? depth(report.map.key.length - 1) - 0.5 : 0) +
      codes.filter((code) => code > 0).length / 1e4,
  );
  const blamed = view.incident ? view.incident.channels : incidents.map((one) => one.channels[0]);
  for (const channel of new Set(blamed)) if (channel !== undefined) interest[channel] += 100;
  all.sort((a, b) => interest[b] - interest[a]);
  const own = all.slice(0, most - 1).sort((a, b) => a - b);
  return { rows: [...own.map((channel) => [channel]), all.slice(most - 1)], foldable };
}

// A box around each incident in the rows that it blames. Boxes that would overlap become one.
function outlines(view, rows, incidents, margin) {
  const rowOf = new Map(rows.flatMap((channels, row) => channels.map((channel) => [channel, row])));
  const boxes = rows.map(() => []);
  for (const { shade, channels, otherChannels } of incidents.toSorted((a, b) => a.shade[0] - b.shade[0])) {
    for (const channel of [...channels, ...otherChannels]) {
      const own = boxes[rowOf.get(channel)];
      const [left, right, last] = [shade[0] - margin, shade[1] + margin, own.at(-1)];
      if (last && left <= last[1]) last[1] = Math.max(last[1], right);
      else own.push([left, right]);
    }
  }
  return {
    x: boxes.flat().flatMap(([left, right]) => [...[left, right, right, left, left].map((x) => toAxis(view.series, x)), null]),
    y: boxes.flatMap((own, row) => own.flatMap(() => [row - 0.46, row - 0.46, row + 0.46, row + 0.46, row - 0.46, null])),
    mode: "lines", hoverinfo: "skip", line: { width: 1, color: colour("text") },
  };
}

function channelMap(view, incidents, plotWidth) {
  const { series, range } = view;
  const { key } = report.map;
  const labelPixels = Math.min(170, plotWidth * 0.28);
  const count = Math.max(20, Math.round((plotWidth - 110) / COLUMN_PIXELS));
  const width = (range[1] - range[0]) / count;
  const columns = mapColumns(series.map, range, count);
  const { rows, foldable } = mapRows(view, columns, incidents);
  const eachColumn = (make) => Array.from({ length: count }, (_, column) => make(column));
  // A shared row leads to whichever of its channels gave the cell its colour.
  const channelAt = (row, column) => rows[row].reduce((a, b) => (columns[b][column] > columns[a][column] ? b : a));
  const z = rows.map((channels) =>
    eachColumn((column) => channels.reduce((code, channel) => pooled(code, columns[channel][column]), -1)),
  );
  const names = series.channels.map((line) => forPlotly(line.label));
  const heatmap = {
    type: "heatmap", x: eachColumn((column) => toAxis(series, range[0] + (column + 0.5) * width)),
    z: z.map((codes) => codes.map((code) => (code < 0 ? null : code))),
    text: z.map((codes, row) =>
      codes.map((code, column) => `<b>${names[channelAt(row, column)]}</b><br>${key[code]}`),
    ),
    zmin: -0.5, zmax: key.length - 0.5, showscale: false, ygap: 1, hoverongaps: false,
    colorscale: key.flatMap((_, code) => [code, code + 1].map((end) => [end / key.length, colour(`map-${code}`)])),
    hovertemplate: "%{text}<br>%{x}<extra></extra>",
  };
  const ticktext = rows.map(([channel, ...others]) => {
    if (others.length) return `<i>${others.length + 1} others</i>`;
    const label = shortLabel(series, series.channels[channel].label, labelPixels, 10);
    return view.channels.includes(channel) ? `<span style="color:${colour("line")}"><b>${label}</b></span>` : label;
  });
  return {
    rows, foldable, channelAt, labelPixels, height: rows.length * (rows.length > 20 ? 11 : 15),
    traces: [heatmap, outlines(view, rows, incidents, width)],
    axis: {
      ...axisStyle(), fixedrange: true, showgrid: false, range: [rows.length - 0.5, -0.5], ticklabelstandoff: 4,
      tickvals: rows.map((_, row) => row), ticktext, tickfont: { size: 10, color: colour("faint") },
    },
  };
}
