/* A user's page is whole without this, which adds the buttons that copy a line and says how fresh the page is. */

for (const line of document.querySelectorAll("pre")) {
  const button = Object.assign(document.createElement("button"), { textContent: "Copy" });
  const box = Object.assign(document.createElement("div"), { className: "line" });
  button.addEventListener("click", async () => {
    getSelection()?.selectAllChildren(line);
    try {
      await navigator.clipboard.writeText(line.textContent ?? "");
      button.textContent = "Copied";
    } catch {
      // Browsers keep the clipboard from pages that come without TLS.
      button.textContent = "Selected";
    }
  });
  line.replaceWith(box);
  box.append(line, button);
}

/** @type {{at: number, stale: number} | undefined} */
const updated = Reflect.get(window, "mosaicUpdated");
const note = document.getElementById("updated");

function tellAge() {
  if (!updated || !note) return;
  const old = Date.now() / 1000 - updated.at > updated.stale;
  const when = new Date(updated.at * 1000).toLocaleString("en-GB", { dateStyle: "medium", timeStyle: "short" });
  note.textContent = old ? `This is how things stood on ${when}. Reload to see if there is news.` : `As of ${when}`;
  note.className = old ? "warning" : "muted";
}

tellAge();
setInterval(tellAge, 60_000);

export {};
