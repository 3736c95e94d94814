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

// Tab-separated, with whole values. A spreadsheet must not run a cell as a formula.
function asText(table) {
  const cellText = (cell) => {
    const own = cell.querySelector("summary") ?? cell;
    const text = (cell.matches("th[title]") ? cell.title : own.textContent).replace(/\s+/g, " ").trim();
    return /^[-+=@]/.test(text) && Number.isNaN(Number(text.replaceAll(",", ""))) ? `'${text}` : text;
  };
  const rows = [...table.rows].filter((row) => !row.matches(".cause") && !row.parentElement.hidden);
  return rows.map((row) => [...row.cells].filter((cell) => !cell.matches(".strip")).map(cellText).join("\t")).join("\n");
}

// The figure with its title and legend, in the colours of a light page.
function asSvg(figure) {
  const plot = figure.querySelector("svg").cloneNode(true);
  const [, , width, height] = plot.getAttribute("viewBox").split(" ").map(Number);
  const keys = [...figure.querySelectorAll(".legend li")];
  const write = (y, size, ...spans) => {
    const line = plot.appendChild(document.createElementNS(plot.namespaceURI, "text"));
    for (const [name, value] of Object.entries({ x: 8, y, "font-size": size })) line.setAttribute(name, value);
    for (const [text, colour] of spans) {
      const span = line.appendChild(document.createElementNS(plot.namespaceURI, "tspan"));
      span.textContent = text;
      span.setAttribute("fill", colour || "var(--ink)");
    }
  };
  write(-20, 11, [figure.querySelector("h4").textContent]);
  write(-7, 8, [figure.querySelector("figcaption .muted").textContent, "var(--muted)"]);
  keys.forEach(({ firstElementChild: sign, lastElementChild: label }, index) =>
    write(height + 10 + 11 * index, 8, [`${sign.textContent} `, sign.style.color], [label.textContent]),
  );
  const total = height + 42 + 11 * keys.length;
  const attributes = { viewBox: `0 -36 ${width} ${total}`, height: `${total}pt`, "font-family": "sans-serif" };
  for (const [name, value] of Object.entries(attributes)) plot.setAttribute(name, value);
  const colours = { ink: "#1b2330", muted: "#5b6676", line: "#e1e5eb", card: "#ffffff" };
  return new XMLSerializer().serializeToString(plot).replace(/var\(--(ink|muted|line|card)\)/g, (_, name) => colours[name]);
}

for (const table of document.querySelectorAll("table")) {
  const card = table.closest(".card");
  const place = (button) => (card.querySelectorAll("table").length === 1 && !table.closest("details") ? card.prepend(button) : table.before(button));
  addButton("Copy", place, () => copy(asText(table)));
}
for (const code of document.querySelectorAll("code.copy")) {
  addButton("Copy", (button) => code.after(button), () => copy(code.textContent));
}
for (const figure of document.querySelectorAll("figure")) {
  addButton("Save", (button) => figure.prepend(button), () => {
    const href = URL.createObjectURL(new Blob([asSvg(figure)], { type: "image/svg+xml" }));
    const download = `${figure.querySelector("h4").textContent.replace(/[^\w]+/g, "-")}.svg`;
    Object.assign(document.createElement("a"), { href, download }).click();
    return "Saved";
  });
}
