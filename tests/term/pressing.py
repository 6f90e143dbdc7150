"""A person at the app in Chromium, and a tally of what they have pressed and what they have not."""

import re
from urllib.parse import urlsplit

from playwright.sync_api import expect
from tagged_app import APP, TEMPLATES, controls

SECONDS = 60
JARGON = re.compile(
    r"""\bopen[ ]matters?\b | \bstanding\b | \braw[ ]score | \(total\) | \b(?:re|un)?pric(?:e[ds]?|ing)\b
    | \brulings?\b | \bmoved\b | autograder[ ]mark | Expecting[ ](?:value|property|',')
    | line[ ]\d+[ ]column[ ]\d+ | JSONDecodeError""",
    re.VERBOSE | re.IGNORECASE,
)
FLAG = re.compile(r"(?<![\w-])--[a-z][\w-]*")
"""It may stand only in a command, which is for the terminal."""

# A button that no template made goes by its kind, or else by its label.
_RECORDER = """{
  const BUTTONS = "button, a.button, input:is([type=submit], [type=button], [type=reset])";
  const nameOf = (it) => it.dataset.place
    ?? (it.matches("th > button") ? "a sorting heading" : it.matches(".figure") ? "a figure" : it.textContent);
  const tell = (what, name) => console.debug(`${what} ${name}`);
  addEventListener("click", ({ target, isTrusted }) => {
    if (isTrusted && target.closest(BUTTONS)) tell("used", nameOf(target.closest(BUTTONS)));
  }, true);
  addEventListener("submit", ({ target }) => {
    tell("used", target.dataset.place ?? target.querySelector(":scope > input[data-place]").dataset.place);
  }, true);
  const told = new Set();
  new MutationObserver(() => {
    for (const it of document.querySelectorAll(`:is(${BUTTONS}):not([data-place])`)) {
      if (!told.has(nameOf(it))) told.add(nameOf(it)), tell("shown", nameOf(it));
    }
  }).observe(document, { childList: true, subtree: true });
}"""
# `waiting`, `queue` and `last` are those of saving.js.
_ALL_WORDS = """async () => {
  while (waiting) await queue;
  const copy = document.documentElement.cloneNode(true);
  const drop = (what) => copy.querySelectorAll(what).forEach((it) => it.remove());
  drop("script, style");
  const hints = [...copy.querySelectorAll("[title], [aria-label], [placeholder], input[type=text]")]
    .flatMap((it) => [it.title, it.ariaLabel, it.placeholder, it.type === "text" && it.value]);
  copy.querySelectorAll("*").forEach((it) => it.append(" "));
  const words = () => [copy.textContent, ...hints].filter(Boolean).join(" ").replace(/\\s+/g, " ");
  const all = words();
  drop("code, pre.command");
  return [all, words()];
}"""
_PAST_A_DOUBLE_CLICK = """async (button) => {
  const form = button.form;
  const isSame = form && last.id === form.id && (form.dataset.edits ?? last.edits) === last.edits;
  while (isSame && performance.now() - last.at < 600) await new Promise(requestAnimationFrame);
}"""
_CHOICE = re.compile(
    r'(?:(?<!\{)\{ |choices\[|anyway \?\? |data-anyway=)"([A-Z][^"]*)"|choices\.(\w+) ='
)
"""The label of a button that stands beside a message."""


class Tally:
    def __init__(self):
        self.used, self.shown, self.posted = set(), set(), set()

    def watch(self, context):
        def on_console(message):
            what, _, name = message.text.partition(" ")
            if message.type == "debug":
                {"used": self.used, "shown": self.shown}[what].add(name)

        def on_response(response):
            if response.request.method == "POST" and response.ok:
                self.posted.add(re.sub(r"^/[^/]+(/in/[^/]+)?", "", urlsplit(response.url).path))

        context.add_init_script(_RECORDER)
        context.on("console", on_console)
        context.on("response", on_response)

    def unused(self):
        """Of the templates' buttons and forms, and of the buttons that are made elsewhere."""
        sources = "".join(path.read_text(encoding="utf-8") for path in TEMPLATES.glob("*.*"))
        labels = {"".join(groups) for groups in _CHOICE.findall(sources)}
        known = dict.fromkeys(labels | self.shown, "is in no template") | controls()
        return [f"{name} {source}" for name, source in known.items() if name not in self.used]

    def unreached(self, url_map):
        """The views that take a POST, and have accepted none from the browser."""
        reached = {url_map.bind("").match(path, "POST")[0] for path in self.posted}
        return {rule.endpoint for rule in url_map.iter_rules() if "POST" in rule.methods} - reached


def buttons_made_by_code():
    """How many places in each script or module make a button."""
    maker = re.compile(r"""<button\b|createElement\(.button.\)|class=.button\b""")
    paths = [*APP.rglob("*.js"), *APP.rglob("*.py")]
    counts = {path.name: len(maker.findall(path.read_text(encoding="utf-8"))) for path in paths}
    return {name: count for name, count in counts.items() if count}


class User:
    """Each step waits until the page has done its work, and then reads all of the page's words."""

    def __init__(self, page, root):
        self.page, self.root = page, root
        page.set_default_timeout(SECONDS * 1000)

    def go(self, path=""):
        self.page.goto(self.root + path)
        self.read()

    def follow(self, label, within="body"):
        """Click a link that is not styled as a button."""
        self.page.locator(within).get_by_role("link", name=label).first.click()
        self.read()

    def student(self, id):
        self.go("students")
        self.follow(f"({id})", "#class-list")

    def unfold(self, label, within="body"):
        self.page.locator(within).locator("summary", has_text=label).first.click()

    def field(self, label, within="body"):
        return self.page.locator(within).get_by_label(label).first

    def button(self, label, within="body"):
        scope = self.page.locator(within)
        named = re.compile(rf"^\s*{re.escape(label)}")
        link = scope.get_by_role("link", name=named).and_(self.page.locator(".button"))
        return scope.get_by_role("button", name=named).or_(link).first

    def press(self, label, within="body", ok=True):
        """Click the first button whose label starts so. Returns the message that follows."""
        button = self.button(label, within)
        button.evaluate(_PAST_A_DOUBLE_CLICK)
        button.click()
        self.read()
        status = self.page.locator("#status")
        said, tone = status.evaluate("it => [it.textContent, it.className]")
        assert (tone != "bad") == ok, said
        return said

    def download(self, label):
        with self.page.expect_download() as download:
            self.press(label)
        return download.value.path()

    def text(self, selector="main"):
        return " ".join(self.page.locator(selector).inner_text().split())

    def texts(self, selector):
        return [" ".join(it.split()) for it in self.page.locator(selector).all_inner_texts()]

    def wait_for(self, text, selector="main"):
        expect(self.page.locator(selector)).to_contain_text(text, timeout=SECONDS * 1000)
        self.read()

    def read(self):
        self.page.wait_for_load_state()
        everything, outside_commands = self.page.evaluate(_ALL_WORDS)
        for found in (JARGON.search(everything), FLAG.search(outside_commands)):
            around = found and found.string[max(found.start() - 80, 0) : found.end() + 80]
            assert not found, f"{self.page.url} says “{found[0]}”: {around}"
