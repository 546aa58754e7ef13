"use strict";
// All that the reader has chosen is in the address, as in #incident-3?filter=pH&channel=pH&channel=Cl.
// Controls only change the address, and the page only follows it, so reloading, sharing and Back need nothing more.

const PLOT_CHOICES = ["channel", "from", "to", "map"];

function readAddress() {
  const [place, query] = location.hash.slice(1).split(/\?(.*)/s);
  const choices = new URLSearchParams(query);
  return { ...Object.fromEntries(choices), channel: choices.getAll("channel"), place };
}

function addressOf({ place, ...choices }) {
  const pairs = Object.entries(choices).flatMap(([key, values]) => [values ?? []].flat().map((value) => [key, value]));
  return `#${place}${pairs.length ? "?" : ""}${new URLSearchParams(pairs)}`;
}

// Changes some choices, where null removes one. Only a `step` is one that Back undoes.
function choose(change, { step = false } = {}) {
  const url = new URL(location.href);
  url.hash = addressOf({ ...readAddress(), ...change });
  if (url.href !== location.href) history[step ? "pushState" : "replaceState"](null, "", url);
  return followAddress();
}

// A new place starts with its own plot, and keeps the filters.
const arrivalAt = (place) => ({ ...Object.fromEntries(PLOT_CHOICES.map((key) => [key, null])), place });
const go = (place, change = {}) => choose({ ...arrivalAt(place), ...change }, { step: true });
const goToSeries = (index) => go(`series-${index + 1}`, { only: report.fleet && index + 1 });

// A click with a modifier key is left to the browser, which opens the link elsewhere.
function onPlainClick(link, act) {
  link.onclick = (event) => {
    if (event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    act();
  };
}
