"use strict";
// Requests go out one at a time and in order, so a mark is stored before the next answer shows.
const byId = (id) => document.getElementById(id);
const place = () => location.pathname + location.search;
const UNREACHABLE = "The app cannot be reached. Is it still running?";
let queue = Promise.resolve(), waiting = 0, turning = 0, typingTimer, retryTimer;
let shownPlace = place();
// Other scripts listen for this, to set up what has come into the page.
const announce = () => document.dispatchEvent(new Event("shown"));

function enqueue(task) {
  waiting++;
  queue = queue.then(task).catch(() => say(UNREACHABLE, "bad")).finally(() => waiting--);
}

// For a task that replaces the page. Keys that are pressed meanwhile wait for the new one.
function turn(task) {
  saveTyping();
  turning++;
  enqueue(() => task().finally(() => {
    turning--;
    document.dispatchEvent(new Event("turned"));
  }));
}

function say(message, tone = "", choices = {}) {
  const buttons = Object.entries(choices).map(([textContent, onclick]) =>
    Object.assign(document.createElement("button"), { textContent, onclick }));
  // As on every page, what stands between backticks is code.
  const parts = message.split(/`([^`]+)`/).map((textContent, index) =>
    index % 2 ? Object.assign(document.createElement("code"), { textContent }) : textContent);
  byId("status").className = tone;
  byId("status").replaceChildren(...parts.filter(Boolean), ...buttons);
}

const isTyping = () => document.activeElement.matches("textarea, select, input:not([type=checkbox])");
const hasEdits = () => Boolean(document.querySelector("form[data-edits]"));
const isUnsaved = () => Boolean(byId("mark")?.dataset.edits);

async function fetchPage(url) {
  const response = await fetch(url), text = await response.text();
  const page = new DOMParser().parseFromString(text, "text/html");
  if (page.getElementById("page")) return { page, url: response.url };
  say(text, "bad");
}

// Not every browser lets a keyboard into a formula or a table that scrolls sideways.
function reachWideParts() {
  for (const part of document.querySelectorAll(".prose, .prose math[display=block]")) {
    if (part.scrollWidth > part.clientWidth) part.setAttribute("tabindex", 0);
  }
}
reachWideParts();
document.addEventListener("shown", reachWideParts);

async function show(url, { isNew = false, keeps = true } = {}) {
  const found = await fetchPage(url);
  if (!found) return;
  const old = byId("page"), fresh = found.page.getElementById("page"), focused = document.activeElement;
  if (isNew && found.url !== location.href) history.pushState(null, "", found.url);
  const stays = place() === shownPlace && keeps;
  shownPlace = place();
  document.title = found.page.title;
  const scrolled = [...old.querySelectorAll("[data-scrolls]")].map((it) => [it.id, it.scrollTop]);
  old.replaceWith(fresh);
  if (stays) {
    for (const open of old.querySelectorAll("details[id][open]")) byId(open.id)?.setAttribute("open", "");
    for (const typed of old.querySelectorAll("form[id][data-edits]:not(#mark), form[data-stays]")) byId(typed.id)?.replaceWith(typed);
  } else scrollTo(0, 0);
  announce();
  if (stays) for (const [id, top] of scrolled) byId(id)?.scrollTo(0, top);
  const form = stays && !byId("mark") && byId(focused.form?.id);
  const again = form && ([...form.elements].find((it) => it.name && it.name === focused.name) ?? form.querySelector("button"));
  (again || byId("answer") || byId("main")).focus({ preventScroll: true });
}

async function refreshLiveParts() {
  const found = await fetchPage(shownPlace);
  // The live parts of a newer answer must not stand beside the text of the old one.
  const versionIn = (page) => page.getElementById("answer")?.dataset.version;
  if (found && versionIn(found.page) !== versionIn(document)) {
    return say("This work has been graded anew.", "bad", { "Show the new answer": discard });
  }
  for (const part of found ? document.querySelectorAll("[data-live]") : []) {
    const fresh = found.page.getElementById(part.id);
    if (fresh && !fresh.isEqualNode(part)) part.replaceWith(fresh);
  }
  announce();
}

function discard() {
  clearTimeout(retryTimer);
  turn(() => show(shownPlace, { keeps: false }).then(() => isUnsaved() || say("This is what is stored.")));
}

// Returns the server's answer, or else says why nothing was saved.
async function send(form, fields, again, fragment = "") {
  fields.set("seen", form.dataset.seen);
  fields.set("page", shownPlace.slice(byId("page").dataset.root.length) + fragment);
  say(form.dataset.busy ?? "Saving…");
  let response, text;
  try {
    const body = form.enctype === "multipart/form-data" ? fields : new URLSearchParams(fields);
    response = await fetch(form.getAttribute("action"), { method: "POST", body });
    text = await response.text();
  } catch {
    if (form.id === "mark") retryTimer = setTimeout(again, 2000);
    return say(`Not saved. ${UNREACHABLE}`, "bad", { "Try again": () => again() });
  }
  if (response.ok) return JSON.parse(text);
  const token = response.headers.get("Conflict-Token") || "yes";
  const choices = response.status === 409 ? { [form.dataset.anyway ?? "Save mine anyway"]: () => again(token) } : {};
  if (response.status === 409 || form.id === "mark") choices["Show what is stored"] = discard;
  else choices.Close = () => say("");  // A long message may cover the form.
  say(`${form.dataset.failure ?? "Not saved."} ${text}`, "bad", choices);
  if (response.status === 409 && !(form.id === "mark" && isTyping())) byId("status").focus();
}

function fieldsOf(form, button, overwrites) {
  const fields = new FormData(form, button);
  if (overwrites) fields.set("overwrite", overwrites);
  return fields;
}

function saveMark(overwrites) {
  clearTimeout(typingTimer);
  clearTimeout(retryTimer);
  typingTimer = null;
  const form = byId("mark"), fields = fieldsOf(form, null, overwrites), edits = form.dataset.edits;
  // Each pause in one text is saved under one token, so that Undo takes back the whole text.
  const fragment = form.dataset.typing ? `#typing-${form.dataset.typing}` : "";
  enqueue(async () => {
    const answer = await send(form, fields, saveMark, fragment);
    if (!answer) return;
    form.dataset.seen = answer.seen;
    byId("undo").elements.change.value = answer.undo;
    if (form.dataset.edits !== edits) return;
    delete form.dataset.edits;
    say(answer.message, "good");
    if (!turning) await refreshLiveParts().catch(() => {});
  });
}

function saveTyping() {
  if (typingTimer) saveMark();
}

// The forms that take grades out keep their fields, and say what they did or would do.
function showReport(form, { report = "", plan = "" } = {}) {
  form.querySelector(".report").innerHTML = report;  // A template made it, and escaped its text.
  if (form.elements.plan) Object.assign(form.elements.plan, { value: plan, hidden: !plan });
}

function submit(form, button, overwrites) {
  turn(async () => {
    if (isUnsaved()) return byId("status").focus();
    const live = byId(form.getAttribute("id")) ?? form;
    const fields = fieldsOf(live, live === form ? button : null, overwrites);
    const answer = await send(live, fields, (overwrites) => submit(form, button, overwrites));
    if ("stays" in live.dataset) showReport(live, answer);
    if (!answer) return "reloads" in form.dataset && show(shownPlace);
    delete form.dataset.edits;
    form.closest("details.closes")?.removeAttribute("open");
    if (answer.leave) return location.replace(answer.leave);
    await show(answer.next ?? shownPlace, { isNew: Boolean(answer.next) }).catch(() => {});
    if (hasEdits()) say(`${answer.message} What you typed in another form is not saved yet.`, "warn");
    else say(answer.message, "good");
    if (answer.download) Object.assign(document.createElement("a"), { href: answer.download, download: "" }).click();
  });
}

function go(link) {
  turn(async () => {
    if (isUnsaved()) return byId("status").focus();
    if (!("turns" in link.dataset)) return location.assign(link.href);
    const wasSaved = byId("status").textContent.startsWith("Saved");
    say(wasSaved ? "The last change is saved." : "", "good");
    await show(link.href, { isNew: true });
  });
}

let editCount = 0, lastEdited;
document.addEventListener("input", ({ target }) => {
  if (target.form?.method !== "post" || "stays" in target.form.dataset) return;
  target.form.dataset.edits = ++editCount;
  if (target.form.id !== "mark") return;
  say("Saving…");
  if (target !== lastEdited) target.form.dataset.typing = Math.random().toString(36).slice(2, 10);
  lastEdited = target;
  if (target.type !== "checkbox") {
    clearTimeout(typingTimer);
    typingTimer = setTimeout(saveMark, 500);
    return;
  }
  delete target.form.dataset.typing;
  // Full marks and no points each stand alone.
  for (const other of document.querySelectorAll("[name=item]:checked")) {
    if (other !== target && (other.dataset.alone || target.dataset.alone)) other.checked = false;
  }
  target.form.elements.points.value = "";
  if (target.dataset.alone && target.checked) byId("adjustment").value = "";
  saveMark();
});

document.addEventListener("submit", (event) => {
  const form = event.target;
  if (form.method !== "post") return;
  event.preventDefault();
  if (form.id === "mark") saveTyping(), byId("answer").focus({ preventScroll: true });
  else if (["undo", "redo"].includes(form.id) || !isRepeat(form)) submit(form, event.submitter);
});

// The second half of a double click would land on the button that takes the first one back.
let last = {};
function isRepeat(form) {
  const isSame = last.id === form.id && (form.dataset.edits ?? last.edits) === last.edits;
  if (isSame && (turning || performance.now() - last.at < 600)) return true;
  last = { id: form.id, edits: form.dataset.edits, at: performance.now() };
}

// The first half of a double click may bring a rubric item, or another button, under the pointer.
let wasOnButton = false;
document.addEventListener("click", (event) => {
  const isOnButton = Boolean(event.target.closest("form button, #status button, .in-place > summary"));
  if (event.detail === 1) wasOnButton = isOnButton;
  if (event.detail < 2 || !(wasOnButton || isOnButton)) return;
  event.preventDefault();
  event.stopImmediatePropagation();
}, true);

document.addEventListener("reset", ({ target }) => {
  delete target.dataset.edits;
  target.closest("details.closes")?.removeAttribute("open");
  byId("answer")?.focus({ preventScroll: true });
});

// A menu in a search form acts at once, and keeps the keyboard.
document.addEventListener("change", ({ target }) => {
  if (!target.matches("form[role=search] select")) return;
  const address = `${location.pathname}?${new URLSearchParams(new FormData(target.form))}`;
  turn(() => show(address, { isNew: true }).then(() => byId(target.id)?.focus()));
});

document.addEventListener("click", (event) => {
  const link = event.target.closest("a[href]");
  if (!link || event.defaultPrevented || link.hash || link.target || event.ctrlKey || event.metaKey || event.shiftKey) return;
  if (!("turns" in link.dataset || waiting || isUnsaved()) || link.hasAttribute("download")) return;
  event.preventDefault();
  go(link);
});

document.addEventListener("focusout", saveTyping);
addEventListener("popstate", () => place() === shownPlace || turn(async () => {
  if (isUnsaved()) history.pushState(null, "", shownPlace);
  else await show(place());
}));
addEventListener("pageshow", (event) => event.persisted && location.reload());
addEventListener("beforeunload", (event) => {
  saveTyping();
  if (hasEdits()) event.preventDefault();
});
// This also renews the marker's claim on the answer.
setInterval(() => byId("answer") && !waiting && enqueue(() => refreshLiveParts().catch(() => {})), 20000);
