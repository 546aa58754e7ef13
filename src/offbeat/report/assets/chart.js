"use strict";
// What the plots and the timeline share: colours, axes, width and labels.

const PAPER_WIDTH = 680; // fits A4 and Letter
const onPaper = () => document.documentElement.classList.contains("paper");
const widthOf = (element) => (onPaper() ? PAPER_WIDTH : element.clientWidth);

// Plotly cannot read the style sheet's variables itself.
const colour = (name) => getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();
const fontFamily = getComputedStyle(document.body).fontFamily;

const pageLayout = (element) => ({
  width: widthOf(element), paper_bgcolor: colour("card"), plot_bgcolor: colour("card"), showlegend: false,
  font: { family: fontFamily, color: colour("text") },
});

const axisStyle = () => ({
  gridcolor: colour("grid"), zeroline: false, ticks: "", automargin: true, tickfont: { size: 11, color: colour("faint") },
});

const timeAxis = (series, range) => ({
  ...axisStyle(), type: series.dates ? "date" : "linear", range: range.map((x) => toAxis(series, x)), tickangle: 0, ticklabelstandoff: 4,
  title: { text: series.axisTitle, font: { size: 11 } }, ...(series.dates ? {} : { tickformat: ",d" }),
});

// As for_plotly, in escaping.py.
const forPlotly = (text) => text.replace(/[&<>$]/g, (letter) => `&#${letter.charCodeAt(0)};`);

const ruler = document.createElement("canvas").getContext("2d");
const wordsOf = (name) => name.match(/(\p{L}{1,10}|\p{N}{1,10})[^\p{L}\p{N}]?|./gsu) ?? [];

// A channel's label within so many pixels. The words that most of its series' channels share go first.
function shortLabel(series, label, pixels, fontSize) {
  ruler.font = `bold ${fontSize}px ${fontFamily}`;
  if (!series.wordCounts) {
    series.wordCounts = new Map();
    for (const word of series.channels.flatMap((line) => [...new Set(wordsOf(line.label))])) {
      series.wordCounts.set(word, (series.wordCounts.get(word) ?? 0) + 1);
    }
  }
  const words = wordsOf(label);
  const leaving = [...words.keys()].sort((a, b) => series.wordCounts.get(words[b]) - series.wordCounts.get(words[a]));
  const text = () => words.join("").replace(/…+/g, "…");
  while (leaving.length > 1 && ruler.measureText(text()).width > pixels) words[leaving.shift()] = "…";
  return forPlotly(text());
}
