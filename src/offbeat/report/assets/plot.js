"use strict";
// Draws a view of one series: {series, channels, incident, range, unfolded}.

const plot = byId("plot");
const IN_FULL = ",.15~g";

// Plotly would fit the whole line, and one large value would flatten every close-up.
function verticalRange(line, range, peak) {
  const inView = (y, i) => isFinite(y) && overlaps([line.x[i - 1] ?? line.x[i], line.x[i + 1] ?? line.x[i]], range);
  const ends = (values) => values.reduce(([low, high], y) => [Math.min(low, y), Math.max(high, y)], [Infinity, -Infinity]);
  const within = (...lines) => lines.flatMap((values) => values?.filter(inView) ?? []);
  const seen = within(line.y, line.expected);
  if (peak && overlaps([peak.x, peak.x], range)) seen.push(peak.expected);
  if (!seen.length) return [0, 1];
  const [least, most] = ends(seen);
  // Nor may a very wide band flatten the line.
  const [lowest, highest] = ends([least, most, ...ends(within(line.lower, line.upper)).filter(isFinite)]);
  const [low, high] = [Math.max(lowest, least - (most - least)), Math.min(highest, most + (most - least))];
  const margin = (high - low) * 0.1 || Math.abs(high) * 0.05 || 1;
  return [low - margin, high + 1.5 * margin];
}

// One channel's plot, or the score's where `channel` is null.
function panel(view, channel, yaxis, visible, { height, pixels }) {
  const { series, incident, range } = view;
  const isScore = channel === null;
  const line = loadLine(series, isScore ? series.score : series.channels[channel]);
  const peak = incident?.channels[0] === channel && incident.peak;
  const [low, high] = verticalRange(line, range, peak);
  const curve = (name, y, width, color) => ({
    name, x: line.onAxis, y, mode: "lines", line: { width, color }, hovertemplate: `%{y:${IN_FULL}}<extra>${name}</extra>`,
  });
  const ink = colour(isScore ? "score" : "line");
  const own = visible.filter((one) => blames(one, channel));
  const pointed = (isScore ? visible : own).filter((one) => one !== incident);
  const belowTop = (drop) => high - ((high - low) * drop) / height;
  const stretches = Object.entries({ ...series.occasions, missing: line.blanks });
  const traces = [
    ...stretches.map(([name, all]) => areas(series, name, all.filter((one) => overlaps(one, range)), [low, high])),
    line.expected && band(line, range, pixels),
    line.expected && curve("expected", line.expected, 1.4, colour("expected")),
    curve(isScore ? "score" : "observed", line.y, 1.1, ink),
    lonePoints(line, ink),
    peak && peakMarks(series, incident),
    pointers(view, pointed.filter(isNearMiss), belowTop(18), pixels),
    pointers(view, pointed.filter((one) => !isNearMiss(one)), belowTop(6), pixels),
  ];
  // Plotly is slow with many shapes, and a very narrow one adds nothing to its pointer.
  const isWide = ({ shade }) => shade[1] - shade[0] > (range[1] - range[0]) / 500;
  const shaded = new Set([...(own.length > 30 ? own.filter(isWide) : own), ...visible.filter((one) => one === incident)]);
  const remark = line.remark + (incident && !isScore && !isNearMiss(incident) && !blames(incident, channel) ? " (not blamed)" : "");
  return {
    height, traces: traces.filter((trace) => trace?.x?.length).map((trace) => ({ ...trace, yaxis })),
    shapes: [...shaded].map((one) => shade(view, one, channel, `${yaxis} domain`)),
    axis: {
      ...axisStyle(), fixedrange: true, nticks: Math.min(9, Math.ceil(height / 18)), ticklabelstandoff: 4, range: [low, high],
      exponentformat: "SI", tickformat: high - low < Math.abs(high) / 1000 ? IN_FULL : "",
    },
    title: {
      text: shortLabel(series, line.label, pixels - 7 * remark.length, 12) + remark, showarrow: false,
      xref: "paper", x: 0, xanchor: "left", yref: `${yaxis} domain`, y: 1, yanchor: "bottom",
      font: { size: 12, weight: 600, color: colour(isScore ? "faint" : "text") },
    },
  };
}

// The legend names only what is in sight.
function showLegend(panels, visible) {
  const names = new Set(panels.flatMap((one) => [...one.traces, ...one.shapes]).map((one) => one.name));
  if (visible.some(isNearMiss)) names.add("near-miss");
  for (const entry of byId("legend").children) entry.hidden = !names.has(entry.dataset.mark);
}

// The page's legend is outside the plot, so a picture gets plotly's own.
function savePicture() {
  const named = [...byId("legend").children].map((entry) => entry.dataset.mark);
  const isFirst = (trace) => trace === plot.data.find((one) => one.name === trace.name);
  const data = plot.data.map((trace) => ({ ...trace, showlegend: named.includes(trace.name) && isFirst(trace) }));
  const layout = { ...plot.layout, showlegend: true, legend: { orientation: "h", x: 1, xanchor: "right", y: 1, yanchor: "bottom" } };
  Plotly.downloadImage({ data, layout }, { filename: "offbeat", width: layout.width, height: layout.height, scale: 2 });
}

// Returns the map, if there is one, for telling what a click on it means.
function draw(view) {
  const { series, range } = view;
  const width = widthOf(plot);
  const [left, right] = width < 500 ? [42, 12] : [60, 20];
  const visible = series.incidents.filter(({ shade }) => overlaps(shade, range));
  const map = series.map && channelMap(view, visible.filter((one) => !isNearMiss(one)), width);
  const pixels = width - Math.max(left, map?.labelPixels ?? 0) - right;
  const channels = [...view.channels, null];
  const [gap, top, bottom, scoreShare] = [30, map ? 10 : 26, series.axisTitle ? 62 : 46, 0.55];
  const taken = top + bottom + gap * (channels.length - 1) + (map ? map.height + gap + 45 : 0);
  const room = (onPaper() ? 630 : Math.min(window.innerHeight, 1000) - 300) - taken;
  const least = onPaper() ? 50 : map || channels.length > 4 ? 90 : 130;
  const unit = Math.max(least, Math.min(340, width * 0.6, room / (channels.length - 1 + scoreShare)));
  const panels = channels.map((channel, i) => {
    const height = unit * (channel === null ? scoreShare : 1);
    return panel(view, channel, i || map ? `y${i + (map ? 2 : 1)}` : "y", visible, { height, pixels });
  });
  const stack = map ? [map, ...panels] : panels;
  const inner = stack.reduce((total, { height }) => total + height + gap, -gap);
  const layout = {
    ...pageLayout(plot), height: inner + top + bottom, margin: { l: left, r: right, t: top, b: bottom }, hovermode: "x",
    shapes: panels.flatMap((one) => one.shapes), annotations: panels.map((one) => one.title),
    xaxis: { ...timeAxis(series, range), anchor: stack.length > 1 ? `y${stack.length}` : "y" },
    // Over a map, one label for every plot would hide what is pointed at.
    hoversubplots: map ? "single" : "axis",
  };
  let above = 0;
  stack.forEach(({ axis, height }, i) => {
    layout[`yaxis${i ? i + 1 : ""}`] = { ...axis, domain: [Math.max(0, 1 - (above + height) / inner), 1 - above / inner] };
    above += height + gap;
  });
  showLegend(panels, visible);
  plot.classList.toggle("mapped", Boolean(map));
  Plotly.react(plot, stack.flatMap((one) => one.traces), layout, { displayModeBar: false, showTips: false, doubleClick: false });
  return map;
}
