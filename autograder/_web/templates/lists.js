"use strict";
// Searches the children of #list, and sorts them where they are a table's rows.
const list = document.getElementById("list");
const search = document.getElementById("search");
const pending = document.getElementById("pending");
const items = [...list.children];
const folded = (text) => text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase();
let texts;

function filter() {
  texts ??= items.map((item) => folded(item.textContent));
  const words = folded(search.value).split(/\s+/);
  let shown = 0;
  items.forEach((item, index) => {
    const matches =
      words.every((word) => texts[index].includes(word)) &&
      (!pending?.checked || "pending" in item.dataset);
    item.hidden = !matches;
    shown += matches;
  });
  document.getElementById("shown").value = `${shown} of ${items.length}`;
}
search.addEventListener("input", filter);
pending?.addEventListener("change", filter);

function sortBy(heading) {
  const sign = heading.ariaSort === "ascending" ? -1 : 1;
  for (const other of heading.parentElement.children) other.ariaSort = null;
  heading.ariaSort = sign > 0 ? "ascending" : "descending";
  const isNumber = heading.classList.contains("n");
  const compare = isNumber ? (a, b) => a - b : new Intl.Collator("en", { numeric: true }).compare;
  const keyed = items.map((row) => {
    const text = row.cells[heading.cellIndex].textContent.trim();
    const key = isNumber ? parseFloat(text) : text;
    return { row, key, isEmpty: key === "" || Number.isNaN(key) };
  });
  // No score is not a low score: it goes last either way.
  keyed.sort((a, b) => a.isEmpty - b.isEmpty || (a.isEmpty ? 0 : sign * compare(a.key, b.key)));
  list.replaceChildren(); // Far quicker than taking the rows out one at a time.
  for (const { row } of keyed) list.append(row);
}
for (const button of document.querySelectorAll("th button")) {
  button.addEventListener("click", () => sortBy(button.parentElement));
}
