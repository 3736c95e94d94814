// Buttons that copy a table or a command, and that save a figure.

function addButton(label, place, action) {
  const button = Object.assign(document.createElement("button"), { type: "button", className: "take", textContent: label });
  button.addEventListener("click", async () => {
    button.textContent = await action();
    setTimeout(() => (button.textContent = label), 1500);
  });
  place(button);
}

async function copy(text) {
  try {
    await navigator.clipboard.writeText(text);
    return "Copied";
  } catch {
    // A page that comes over plain HTTP has no clipboard of its own.
    const area = document.body.appendChild(Object.assign(document.createElement("textarea"), { value: text }));
    area.select();
    const isCopied = document.execCommand("copy");
    area.remove();
    return isCopied ? "Copied" : "The browser refused";
  }
}

// A table that shows only some of its rows brings all of them along.
async function rowsOf(table) {
  if (table.dataset.rows) return unpacked(table.dataset.rows).json();
  const rows = [...table.rows].filter((row) => !row.matches(".cause") && !row.parentElement.hidden);
  const cellsOf = (row) => [...row.cells].filter((cell) => !cell.matches(".strip"));
  return rows.map((row) => cellsOf(row).map((cell) => wholeText(cell.querySelector("summary") ?? cell)));
}

// Tab-separated. A spreadsheet must not run a cell as a formula.
function asText(rows) {
  const safe = (text) => (/^[-+=@"]/.test(text) && Number.isNaN(Number(text.replaceAll(",", ""))) ? `'${text}` : text);
  return rows.map((row) => row.map((cell) => safe(cell.replace(/\s+/g, " ").trim())).join("\t")).join("\n");
}

for (const table of document.querySelectorAll("table")) {
  const card = table.closest(".card");
  const place = (button) => (card.querySelectorAll("table").length === 1 && !table.closest("details") ? card.prepend(button) : table.before(button));
  addButton("Copy", place, async () => copy(asText(await rowsOf(table))));
}
for (const code of document.querySelectorAll("code.copy")) {
  addButton("Copy", (button) => code.after(button), () => copy(code.textContent));
  if (code.textContent.startsWith("/")) continue; // a whole path
  const folder = Object.assign(document.createElement("code"), { textContent: document.body.dataset.folder });
  code.parentElement.appendChild(Object.assign(document.createElement("small"), { className: "from" })).append("from the folder ", folder);
}
// The file is the one that `--figures svg` writes.
for (const figure of document.querySelectorAll("[data-file]")) {
  const place = (button) => (figure.matches(".card") ? figure.prepend(button) : figure.before(button));
  addButton("Save", place, async () => {
    const href = URL.createObjectURL(new Blob([await unpacked(figure.dataset.file).text()], { type: "image/svg+xml" }));
    Object.assign(document.createElement("a"), { href, download: figure.dataset.name }).click();
    return "Saved";
  });
}
