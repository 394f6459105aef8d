// The page is whole without this script. It only hides rows and copies text, and
// never turns text into markup.
"use strict";
const byId = (id) => document.getElementById(id);

function setUpRows(list) {
  const pageSize = 100;
  const [search, finding, dataset, status, column, count, more] = ["search", "finding", "dataset", "status", "column", "count", "more"].map(byId);
  const fold = (text) => text.normalize().toLowerCase();
  const rows = Array.from(list.tBodies[0].rows, (tr) => ({ tr, text: fold(tr.textContent), columns: tr.dataset.columns.split(" ") }));
  const number = (n) => n.toLocaleString("en-US");
  let limit = pageSize;

  function show() {
    const words = fold(search.value).split(/\s+/).filter(Boolean);
    let matches = 0;
    for (const { tr, text, columns } of rows) {
      const fits = (!dataset.value || tr.dataset.dataset === dataset.value) &&
        (!finding.value || tr.dataset.findings.split(" ").includes(finding.value)) &&
        (!status.value || tr.dataset.status === status.value) &&
        (!column.value || columns.includes(column.value)) &&
        words.every((word) => text.includes(word));
      tr.hidden = !fits || ++matches > limit;
    }
    const filters = [finding, dataset, status, column].filter((s) => s.value).map((s) => s.selectedOptions[0].text).concat(words);
    const all = number(rows.length) + (rows.length === 1 ? " row" : " rows");
    let text = filters.length ? `${number(matches)} of ${all} (${filters.join(", ")})` : all;
    if (matches > limit) text += `; showing the first ${number(limit)}`;
    if (count.dataset.unlisted) text += `. Not in this file: ${count.dataset.unlisted} more`;
    count.textContent = text + ".";
    more.hidden = matches <= limit;
  }
  function filter() {
    limit = pageSize;
    show();
  }
  byId("filters").hidden = false;
  byId("filters").addEventListener("input", filter);
  more.addEventListener("click", () => {
    limit *= 4;
    show();
  });
  for (const link of document.querySelectorAll("a[data-column], a[data-finding]")) {
    link.addEventListener("click", () => {
      search.value = status.value = "";
      finding.value = link.dataset.finding ?? "";
      dataset.value = link.dataset.dataset ?? "";
      column.value = link.dataset.column ?? "";
      filter();
    });
  }
  show();
}

function setUpMap(map) {
  const lanes = Array.from(map.querySelectorAll(".volume, .lane"));
  const steps = map.querySelector(".steps").cells;
  const readout = byId("readout");
  const marked = map.querySelectorAll(".steps .letter");
  // The map is one stop for the tab key, and the arrow keys move within it.
  let current = lanes[0].cells[marked.length ? marked[marked.length - 1].parentNode.cellIndex : steps.length - 1];
  current.tabIndex = 0;
  map.parentNode.scrollLeft = current.offsetLeft + 3 * current.offsetWidth - map.parentNode.clientWidth;

  function read(event) {
    const td = event.target.closest("td[title]");
    if (!td) return;
    readout.textContent = [td.parentNode.cells[0].title || "All datasets", steps[td.cellIndex].title, td.title].join(" · ");
    readout.classList.add("read");
  }
  map.addEventListener("pointerover", read);
  map.addEventListener("focusin", read);
  map.addEventListener("keydown", (event) => {
    const move = { ArrowLeft: [0, -1], ArrowRight: [0, 1], ArrowUp: [-1, 0], ArrowDown: [1, 0] }[event.key];
    const next = move && lanes[lanes.indexOf(current.parentNode) + move[0]]?.cells[current.cellIndex + move[1]];
    if (next?.tagName !== "TD") return;
    event.preventDefault();
    next.tabIndex = 0;
    next.focus();
    current.removeAttribute("tabindex");
    current = next;
  });
}

if (byId("list")) setUpRows(byId("list"));
if (byId("map")) setUpMap(byId("map"));
addEventListener("beforeprint", () => document.querySelectorAll("details").forEach((d) => (d.open = true)));
