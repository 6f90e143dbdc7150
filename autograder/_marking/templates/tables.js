// Sorts and filters the rows of a table's first tbody.
//   <table id="ID" data-sorts>     sorts by a heading. A cell's data-value stands for its text.
//   <input data-filters="ID">      keeps the rows that hold each word, in a cell or in data-words.
//   <output data-counts="ID">      says how many rows are left.
// The choices are kept with the browser's history, so they outlast a save, a reload and Back.
{
  const PLAIN_LETTERS = { ø: "o", ł: "l", đ: "d", ð: "d", ħ: "h", ς: "σ", ß: "ss", æ: "ae", œ: "oe", þ: "th", "’": "'" };
  // As in searching.py.
  const folded = (text) => text.normalize("NFKD").toUpperCase().toLowerCase().replace(/\p{M}/gu, "")
    .replace(/[^\0-~]/g, (letter) => PLAIN_LETTERS[letter] ?? letter);
  const collator = new Intl.Collator("en", { numeric: true, sensitivity: "base" });
  const rowWords = new WeakMap(), wholeCounts = new WeakMap(), ready = new WeakSet();

  const chosen = (name) => history.state?.tables?.[name];
  function choose(name, value) {
    history.replaceState({ ...history.state, tables: { ...history.state?.tables, [name]: value } }, "");
  }
  const sortName = (table) => `sort ${table.id || [...document.querySelectorAll("table")].indexOf(table)}`;
  const headingsOf = (table) => [...[...table.tHead.rows].at(-1).cells];

  // Numbers come before words. An empty cell is no low score, so it is last either way.
  function keyOf(cell) {
    const text = (cell?.dataset.value ?? cell?.textContent ?? "").trim();
    if (/^[–—-]?$/.test(text)) return { rank: 2 };
    const number = Number(text.replace("−", "-").replace(/,(?=\d{3})|\s*%$/g, ""));
    return Number.isNaN(number) ? { rank: 1, text } : { rank: 0, number };
  }

  function sort(table, column, sign) {
    headingsOf(table).forEach((heading, index) => {
      if (index === column) heading.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
      else heading.removeAttribute("aria-sort");
    });
    const body = table.tBodies[0], keyed = [...body.rows].map((row) => ({ row, ...keyOf(row.cells[column]) }));
    const compare = (a, b) => (a.rank === 0 ? a.number - b.number : a.rank === 1 ? collator.compare(a.text, b.text) : 0);
    keyed.sort((a, b) => a.rank - b.rank || sign * compare(a, b));
    body.replaceChildren();  // Far quicker than taking the rows out one at a time.
    body.append(...keyed.map((it) => it.row));
  }

  function filter(input) {
    const id = input.dataset.filters, rows = [...(byId(id)?.tBodies[0].rows ?? [])];
    const words = folded(input.value).split(/\s+/).filter(Boolean);
    const wordsOf = (row) => {
      if (!rowWords.has(row)) rowWords.set(row, folded([row.dataset.words, ...[...row.cells].map((it) => it.textContent)].join(" ")));
      return rowWords.get(row);
    };
    let shown = 0;
    for (const row of rows) {
      const fits = words.every((word) => wordsOf(row).includes(word));
      if (row.hidden === fits) row.hidden = !fits;
      shown += fits;
    }
    for (const output of document.querySelectorAll(`[data-counts="${CSS.escape(id)}"]`)) {
      if (!wholeCounts.has(output)) wholeCounts.set(output, output.textContent);
      output.textContent = (shown < rows.length ? `${shown.toLocaleString("en")} of ` : "") + wholeCounts.get(output);
    }
  }

  function setUp() {
    for (const table of document.querySelectorAll("table[data-sorts]")) {
      if (ready.has(table)) continue;
      ready.add(table);
      headingsOf(table).forEach((heading, column) => {
        if (!heading.textContent.trim()) return;
        // A heading that is a link still leads away, so its button stands beside it.
        const button = Object.assign(document.createElement("button"), { type: "button" });
        if (heading.querySelector("a")) Object.assign(button, { textContent: "\u00a0↕", ariaLabel: `Sort by ${heading.textContent.trim()}` });
        else button.append(...heading.childNodes);
        heading.append(button);
        heading.addEventListener("click", ({ target }) => {
          if (target.closest("a")) return;
          const sign = heading.getAttribute("aria-sort") === "ascending" ? -1 : 1;
          sort(table, column, sign);
          choose(sortName(table), [column, sign]);
        });
      });
      if (chosen(sortName(table))) sort(table, ...chosen(sortName(table)));
    }
    for (const input of document.querySelectorAll("input[data-filters]")) {
      if (!ready.has(input)) input.value = chosen(`filter ${input.dataset.filters}`) ?? input.value;
      ready.add(input);
      if (input.value) filter(input);
    }
  }

  document.addEventListener("input", ({ target }) => {
    if (!target.dataset.filters) return;
    filter(target);
    choose(`filter ${target.dataset.filters}`, target.value);
  });
  document.addEventListener("shown", setUp);
  setUp();
}
