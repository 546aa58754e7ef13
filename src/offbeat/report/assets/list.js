"use strict";
// The list of incidents and near misses: its order, its filters and its CSV.

let listing, listed = [];

async function loadList() {
  listing = await unpack(report.list);
  const links = document.querySelectorAll("#list .incident");
  listing.items.forEach((item, i) => {
    const link = links[i];
    const names = [...item.channels, link.querySelector(".series .name")?.textContent ?? "", link.querySelector(".number")?.textContent ?? ""];
    item.link = link;
    item.names = names.map((name) => name.toLowerCase());
    item.text = `${link.textContent} ${item.channels.join(" ")}`.toLowerCase();
    item.together = link.querySelector("[data-together]")?.dataset.together;
    if (link.hash) onPlainClick(link, () => go(item.place).then(revealPlot));
  });
  const names = [...listing.channels, ...report.series.map(({ id }) => id)].map((name) => name.toLowerCase());
  listing.names = new Set([...names, ...listing.items.flatMap((item) => item.names)]);
  if (!links.length) return;
  useArrowKeys(byId("list"), (link) => link.hash && choose(arrivalAt(link.hash.slice(1))));
  byId("filter").oninput = ({ target }) => choose({ filter: target.value || null });
  byId("order").onchange = ({ target }) => choose({ order: target.value });
  byId("copy").hidden = !navigator.clipboard;
  byId("copy").onclick = copyCsv;
  byId("download").onclick = downloadCsv;
  for (const chip of document.querySelectorAll("[data-clears]")) {
    chip.onclick = () => choose({ [chip.dataset.clears]: null }).then(() => byId("listed").focus());
  }
}

function revealPlot() {
  const isBesideList = getComputedStyle(byId("incidents")).position === "sticky";
  if (!isBesideList || byId("view").getBoundingClientRect().top < 0) byId("view").scrollIntoView();
}

// Every word must match. A whole name matches only itself, so that Cl does not find Cl_2, nor host-1 host-10.
function matcher(filter) {
  const whole = filter.trim().toLowerCase();
  const words = listing.names.has(whole) ? [whole] : whole.split(/\s+/);
  return (item) => words.every((word) => !word || (listing.names.has(word) ? item.names.includes(word) : item.text.includes(word)));
}

function showChip(key, text) {
  const chip = document.querySelector(`[data-clears=${key}]`);
  chip.hidden = !text;
  chip.textContent = text ?? "";
}

function showList(choices, current) {
  if (!listing.items.length) return;
  const { filter = "" } = choices;
  const only = report.series[choices.only - 1];
  // One series' incidents are listed for all times.
  const [bar, group] = only ? [null, null] : [chosenBar(choices), chosenGroup(choices)];
  const matches = matcher(filter);
  const order = byId("order");
  order.value = ["time", "severity"].includes(choices.order) ? choices.order : order.querySelector("[selected]").value;
  if (byId("filter").value !== filter) byId("filter").value = filter;
  for (const item of listing.items) {
    const isInTime = (bar === null || isDuring(bar, item.stretch)) && (!group || item.together === group.value);
    item.link.hidden = !(isInTime && matches(item) && (!only || report.series[item.series] === only));
    item.link.setAttribute("aria-current", item === current);
  }
  const incidents = listing.items.filter((item) => !isNearMiss(item));
  incidents.sort((a, b) => (order.value === "time" ? a.time - b.time : b.severity - a.severity));
  // Moving a link takes the focus from it, so they move only when their order changes.
  if (incidents.some(({ link }, i) => byId("list").children[i] !== link)) byId("list").prepend(...incidents.map(({ link }) => link));
  listed = incidents.filter(({ link }) => !link.hidden);

  byId("count").textContent = listed.length < incidents.length ? `${number(listed.length)} of ${number(incidents.length)}` : number(incidents.length);
  showChip("only", only && `Series: ${only.id || "(no id)"}`);
  showChip("bar", bar === null ? null : `Time: ${timeOfBar(bar)}`);
  showChip("together", group && `Coinciding: ${group.lastChild.textContent}`);
  byId("filter-used").textContent = filter && `Filter: ${filter}`;
  byId("none-listed").hidden = listed.length > 0 || !incidents.length;
  byId("near").hidden = listing.items.every((item) => !isNearMiss(item) || item.link.hidden);
  byId("export").hidden = !listed.length;
  byId("exported").textContent = "";
  if (!byId("list").contains(document.activeElement)) setTabStop(byId("list"), current?.link);
  if (current && !current.link.hidden) {
    const [list, { offsetTop, offsetHeight }] = [byId("list"), current.link];
    list.scrollTop = Math.min(offsetTop, Math.max(list.scrollTop, offsetTop + offsetHeight - list.clientHeight));
  }
}

const listedAsCsv = () => listing.csvHeader + listed.map((item) => item.csv).join("");

async function copyCsv() {
  const copied = () => `Copied ${counted(listed.length, "incident")}.`;
  byId("exported").textContent = await navigator.clipboard.writeText(listedAsCsv()).then(copied, () => "The browser refused; download it instead.");
}

function downloadCsv() {
  const href = URL.createObjectURL(new Blob([listedAsCsv()], { type: "text/csv;charset=utf-8" }));
  element("a", { href, download: "incidents.csv" }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
