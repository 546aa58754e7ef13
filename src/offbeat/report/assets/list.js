"use strict";
// The list of incidents: its order, its filters and the arrow keys.

const links = Array.from(document.querySelectorAll(".incident"));
// The bar of a fleet's timeline that the lists are narrowed to.
let chosenStretch = null;
const isDuringChoice = ([first, last]) => first <= chosenStretch && chosenStretch <= last;

function arrangeList() {
  if (!links.length) return;
  const wanted = byId("filter")?.value.toLowerCase() ?? "";
  const key = (link) => (byId("order").value === "severity" ? -link.dataset.severity : +link.dataset.time);
  links.sort((a, b) => key(a) - key(b));
  for (const link of links) {
    const inTime = chosenStretch === null || isDuringChoice(link.dataset.stretch?.split(",").map(Number) ?? []);
    link.hidden = !inTime || !link.textContent.toLowerCase().includes(wanted);
  }
  byId("none-listed").hidden = links.some((link) => !link.hidden);
  byId("list").replaceChildren(...links);
}

if (links.length) {
  arrangeList();
  byId("order").onchange = arrangeList;
  byId("filter")?.addEventListener("input", arrangeList);
  byId("list").onkeydown = (event) => {
    const listed = links.filter((link) => !link.hidden && link.hash);
    const next = listed[listed.indexOf(event.target) + { ArrowDown: 1, ArrowUp: -1 }[event.key]];
    if (!next) return;
    event.preventDefault();
    next.focus();
    next.click();
  };
}
