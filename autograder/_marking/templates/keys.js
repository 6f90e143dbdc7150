// An element's data-key names the key that clicks it, or that moves into it.
const early = [];

function press(key) {
  const target = [...document.querySelectorAll("[data-key]")].find((it) => it.dataset.key === key);
  if (!target) return false;
  if (!target.matches("summary")) target.closest("details")?.setAttribute("open", "");
  if (target.matches("input[type=checkbox]")) target.scrollIntoView({ block: "nearest" });
  if (target.matches(".in-place > summary")) target.focus();
  else if (!target.matches("textarea, input[type=text], input[type=search]")) target.click();
  else target.focus(), target.setSelectionRange("selects" in target.dataset ? 0 : target.value.length, target.value.length);
  return true;
}

function handle(key) {
  if (key === "Escape") byId("answer")?.focus({ preventScroll: true });
  else if (key === "Control+Enter") press(key) || press("n");
  else if (key === "z" && !isTyping()) return zoomFirstFigure();
  else return !isTyping() && press(key);
  return true;
}

// Whether a key that is pressed while the page turns is kept for the next answer.
function canWait(key) {
  const goesOn = document.querySelector("form[data-goes-on]");
  if (key === "Enter") return Boolean(goesOn);
  return Boolean(goesOn || byId("mark")) && (key.length === 1 || /^(Escape|Control\+Enter|Arrow(Left|Right))$/.test(key));
}

document.addEventListener("keydown", (event) => {
  const isCommand = event.ctrlKey || event.metaKey;
  let key = event.key;
  if (event.defaultPrevented) return;
  if (isCommand && key === "Enter") key = "Control+Enter";
  else if (isCommand || event.altKey || event.isComposing || (event.repeat && !isTyping())) return;
  if (turning && canWait(key)) early.push(key);
  else if (!handle(key.length === 1 ? key.toLowerCase() : key)) return;
  event.preventDefault();
});

document.addEventListener("turned", () => {
  // After a failure the page is still the old one, for which these keys were not meant.
  if (byId("status").className === "bad") early.length = 0;
  while (early.length && !turning) {
    const key = early.shift();
    if (isTyping() && key.length === 1) document.execCommand("insertText", false, key);
    else if (key === "Enter" && document.activeElement.matches("form[data-goes-on] input")) document.activeElement.form?.requestSubmit();
    else handle(key.length === 1 ? key.toLowerCase() : key);
  }
});
