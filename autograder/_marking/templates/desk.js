// What a marker does beside the mark itself: folding the question, zooming, and picking a comment.

// A <details data-remembered> stays as the marker left it, on every answer.
{
  const nameOf = (details) => `folded ${details.id}`;
  // A browser may forbid storage. The choice then lasts until the page is loaded anew.
  let storage;
  try { storage = localStorage; } catch { storage = {}; }
  const restore = () => {
    for (const details of document.querySelectorAll("details[data-remembered]")) details.open = storage[nameOf(details)] !== "yes";
  };
  document.addEventListener("click", ({ target }) => {
    const details = target.closest("details[data-remembered] > summary")?.parentElement;
    if (details) storage[nameOf(details)] = details.open ? "yes" : "no";
  });
  document.addEventListener("shown", restore);
  restore();
}

// A figure grows to the width of its column, or to twice its size if it nearly fills that already.
function zoom(image) {
  const column = image.closest(".prose"), width = image.width;
  const grows = image.classList.toggle("zoomed");
  image.style.width = grows ? `${width < 0.75 * column.clientWidth ? column.clientWidth : 2 * width}px` : "";
  image.scrollIntoView({ block: "nearest", inline: "nearest" });
}

function zoomFirstFigure() {
  const image = document.querySelector("#answer .prose img");
  if (image) zoom(image);
  return Boolean(image);
}

// With Ctrl or Shift, a figure's link still opens it in a tab.
document.addEventListener("click", (event) => {
  const image = event.target.closest(".prose :is(a, button)")?.querySelector(":scope > img");
  if (!image || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  zoom(image);
});

// An item's form takes the place of its pencil, so the keyboard goes into it. Esc cancels.
document.addEventListener("click", (event) => {
  const details = event.target.closest(".in-place > summary")?.parentElement;
  if (!details) return;
  event.preventDefault();
  details.open = true;
  details.querySelector("input[type=text]").focus();
  details.scrollIntoView({ block: "nearest" });
});
document.addEventListener("keydown", ({ key, target }) => key === "Escape" && target.closest(".in-place form")?.reset());

// An earlier comment is added to what the field holds.
{
  const pick = (button) => {
    const field = byId("comment");
    field.value = [field.value.trim(), button.textContent].filter(Boolean).join("\n\n");
    byId("earlier").open = false;
    field.dispatchEvent(new Event("input", { bubbles: true }));
    byId("answer").focus({ preventScroll: true });
  };
  document.addEventListener("click", ({ target }) => target.matches("#comments button") && pick(target));
  document.addEventListener("keydown", (event) => {
    if (!event.target.closest("#earlier") || event.ctrlKey || event.metaKey || event.isComposing) return;
    const stops = [...document.querySelectorAll("#earlier input, #comments tr:not([hidden]) button")];
    const at = stops.indexOf(event.target), step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (event.key === "Escape") return void (byId("earlier").open = false);
    // A letter goes on with the search, and must not reach the rubric.
    if (/^\S$/.test(event.key)) return stops[0].focus();
    if (step) stops[at + step]?.focus();
    else if (event.key !== "Enter" || at !== 0) return;
    else if (stops[1]) pick(stops[1]);
    event.preventDefault();
  });
  document.addEventListener("focusin", ({ target }) => target.matches("#earlier input") && byId("earlier").scrollIntoView({ block: "nearest" }));
}
