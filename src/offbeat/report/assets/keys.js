"use strict";
// A long list is one stop for the Tab key, and the arrow keys move within it.

const STEPS = { ArrowDown: 1, ArrowUp: -1, PageDown: 10, PageUp: -10, End: Infinity, Home: -Infinity };

// The item that a key leads to from the one at `index`.
function itemAfterKey(items, index, event, steps = STEPS) {
  if (!(event.key in steps) || event.altKey || event.ctrlKey || event.metaKey) return undefined;
  event.preventDefault();
  return items[Math.max(0, Math.min(items.length - 1, index + steps[event.key]))];
}

const listItems = (list) => [...list.querySelectorAll("[tabindex]:not([hidden])")];

function setTabStop(list, wanted) {
  const items = listItems(list);
  const stop = items.includes(wanted) ? wanted : items[0];
  for (const item of items) item.tabIndex = item === stop ? 0 : -1;
}

function useArrowKeys(list, onArrival) {
  list.addEventListener("focusin", (event) => setTabStop(list, event.target));
  list.addEventListener("keydown", (event) => {
    const items = listItems(list);
    const next = itemAfterKey(items, items.indexOf(event.target), event);
    next?.focus();
    if (next) onArrival?.(next);
  });
}
