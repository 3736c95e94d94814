"use strict";
// The page is whole without this script, which adds the filters and the zoom.

const FIRST_ROWS = 40;
const filters = document.querySelector(".filters");
const tables = [...document.querySelectorAll(".matrix")].map((table) => {
  const names = [...table.querySelectorAll("[data-name]")].map((heading) => heading.textContent.trim());
  const card = table.closest(".card");
  const rows = [...table.tBodies].map((body) => {
    const values = names.map((name, index) => `${name}=${body.rows[0].cells[index].textContent}`.toLowerCase());
    const cells = [...body.rows].flatMap((row) => [...row.cells]);
    const words = cells.map((cell) => (cell.querySelector("summary") ?? cell).textContent);
    return { body, values, text: [card.firstElementChild.textContent, ...words].join(" ").toLowerCase() };
  });
  return { rows, card, more: card.querySelector(".more"), whole: false };
});

function filter() {
  const words = filters.words.value.toLowerCase().split(/\s+/).filter(Boolean);
  const status = filters.status.value;
  const fits = (row) =>
    (!status || row.body.dataset.s.split(" ").includes(status)) &&
    words.every((word) => (word.includes("=") && row.values.includes(word)) || row.text.includes(word));
  let found = 0;
  for (const table of tables) {
    let count = 0;
    for (const row of table.rows) row.body.hidden = !fits(row) || (++count > FIRST_ROWS && !table.whole);
    table.card.hidden = !count;
    table.more.hidden = table.whole || count <= FIRST_ROWS;
    table.more.textContent = `Show all ${count.toLocaleString("en")} cases`;
    found += count;
  }
  filters.querySelector("output").value = words.length || status ? `${found.toLocaleString("en")} found` : "";
}

filters.hidden = tables.flatMap((table) => table.rows).length < 2;
filters.addEventListener("input", filter);
filters.addEventListener("submit", (event) => event.preventDefault());
for (const table of tables) {
  table.more.addEventListener("click", () => {
    table.whole = true;
    filter();
  });
}
filter();

for (const flame of document.querySelectorAll(".flame")) {
  const place = (frame) => ["--x", "--w", "--d"].map((name) => Number(frame.style.getPropertyValue(name)));
  const describe = ({ target }) => {
    if (target === flame) return;
    const [, width] = place(target);
    const seconds = Number((width * flame.dataset.seconds).toPrecision(3));
    flame.nextElementSibling.textContent = `${target.textContent}: ${seconds} s, ${(100 * width).toFixed(1)} %`;
  };
  flame.addEventListener("pointerover", describe);
  flame.addEventListener("focusin", describe);
  flame.addEventListener("click", ({ target }) => {
    if (target === flame) return;
    const [from, zoom, depth] = place(target);
    flame.style.setProperty("--from", from);
    flame.style.setProperty("--zoom", zoom);
    for (const frame of flame.children) {
      const [x, width, level] = place(frame);
      frame.hidden = Math.min(x + width, from + zoom) - Math.max(x, from) < 1e-5;
      frame.classList.toggle("caller", level < depth);
    }
  });
}

// Paper cannot be clicked, so the failures on show are printed open.
addEventListener("beforeprint", () => {
  const closed = [...document.querySelectorAll("tbody:not([hidden]) details:not([open])")].slice(0, 12);
  for (const details of closed) details.open = true;
  addEventListener("afterprint", () => closed.forEach((details) => (details.open = false)), { once: true });
});
