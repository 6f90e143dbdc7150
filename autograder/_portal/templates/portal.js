// Every page works without this. It adds dropping a file, and shows a result when it comes.
const AS_JSON = { Accept: "application/json" };

function takeUploads(form) {
  const input = form.elements.file, button = form.querySelector("button");
  const status = form.querySelector("[role=status]"), zone = form.querySelector(".drop");
  const say = (text, isBad) => Object.assign(status, { textContent: text, className: isBad ? "bad" : "" });

  addEventListener("dragover", (event) => { event.preventDefault(); zone.classList.add("over"); });
  addEventListener("dragleave", () => zone.classList.remove("over"));
  addEventListener("drop", (event) => {
    event.preventDefault();
    zone.classList.remove("over");
    if (!event.dataTransfer.files.length || button.disabled) return;
    input.files = event.dataTransfer.files;
    if (document.getElementById("cost")) say("Not handed in yet. Read the cost above, then press Hand in.", true);
    else form.requestSubmit();
  });

  form.addEventListener("submit", async (event) => {
    event.preventDefault();
    const bytes = [...input.files].reduce((sum, file) => sum + file.size, 0);
    if (bytes > form.dataset.bytes) {
      return say(`Not handed in: the limit is ${form.dataset.limit}. Clear large outputs, and leave out data.`, true);
    }
    button.disabled = true;
    say("Handing in…");
    try {
      const response = await fetch(`${form.action}?wait=1`, { method: "POST", body: new FormData(form), headers: AS_JSON });
      const answer = await response.json();
      if (response.ok) location.assign(new URL(answer.url).pathname);
      say(response.ok ? "" : answer.error, true);
    } catch {
      say("No receipt came, so take it as NOT handed in. Try again: the same file never counts twice.", true);
    }
    button.disabled = false;
  });
}

async function reloadWhenThereIs(what) {
  for (let pause = 300; ; pause = Math.min(2 * pause, 10000)) {
    try {
      const { result } = await (await fetch("?wait=10", { headers: AS_JSON })).json();
      if (result && (what === "result" || result.scores)) return location.reload();
    } catch {
      // The server may be restarting.
    }
    await new Promise((resolve) => setTimeout(resolve, pause));
  }
}

const upload = document.getElementById("upload"), awaited = document.querySelector("[data-awaits]");
if (upload) takeUploads(upload);
if (awaited) reloadWhenThereIs(awaited.dataset.awaits);
