"use strict";
// The filters of the cases, and printing. The address's history keeps the filters, so Back restores them.

const FIRST_ROWS = 40;
const PAPER_WIDTH = 680;
const filters = document.querySelector("form.filters");
const tables = [...document.querySelectorAll(".matrix")].map((table) => {
  const names = [...table.querySelectorAll("[data-name]")].map((heading) => heading.textContent.trim());
  const card = table.closest(".card");
  const whole = (cell) => cell.querySelector("th > abbr")?.title ?? (cell.querySelector("summary") ?? cell).textContent;
  const rows = [...table.tBodies].map((body) => {
    const values = names.map((name, index) => `${name}=${whole(body.rows[0].cells[index])}`.toLowerCase());
    const words = [...body.rows].flatMap((row) => [...row.cells]).map(whole);
    return { body, values, text: [card.querySelector("h4").textContent, ...words].join(" ").toLowerCase() };
  });
  return { rows, card, more: card.querySelector(".more"), whole: false };
});

function filter() {
  const typed = filters.words.value.toLowerCase().trim();
  const words = typed.split(/\s+/).filter(Boolean);
  const status = filters.status.value;
  const hasStatus = (own) => (status === "trouble" ? own !== "passed" : own === status);
  const fits = (row) =>
    (!status || row.body.dataset.s.split(" ").some(hasStatus)) &&
    (row.values.includes(typed) || words.every((word) => row.values.includes(word) || row.text.includes(word)));
  let found = 0;
  for (const table of tables) {
    let count = 0;
    for (const row of table.rows) {
      row.body.hidden = !fits(row);
      row.body.classList.toggle("beyond", !row.body.hidden && ++count > FIRST_ROWS && !table.whole);
    }
    table.card.hidden = !count;
    table.more.hidden = table.whole || count <= FIRST_ROWS;
    table.more.textContent = `Show all ${count.toLocaleString("en")} cases`;
    found += count;
  }
  filters.querySelector("output").value = words.length || status ? `${found.toLocaleString("en")} found` : "";
}

function restore(state) {
  filters.words.value = state?.words ?? "";
  filters.status.value = state?.status ?? "";
  filter();
}

filters.hidden = tables.flatMap((table) => table.rows).length < 2;
filters.addEventListener("input", () => {
  history.replaceState({ words: filters.words.value, status: filters.status.value }, "");
  filter();
});
filters.addEventListener("submit", (event) => event.preventDefault());
for (const table of tables) {
  table.more.addEventListener("click", () => {
    table.whole = true;
    filter();
  });
}
for (const link of document.querySelectorAll("a[href^='#']")) {
  link.addEventListener("click", (event) => {
    event.preventDefault();
    const state = link.closest(".findings") ? null : history.state; // no filter may hide evidence
    history.pushState(state, "", link.hash);
    restore(state);
    document.getElementById(link.hash.slice(1))?.scrollIntoView();
  });
}
addEventListener("popstate", ({ state }) => restore(state));
restore(history.state);

// Paper cannot be clicked or scrolled, so failures are printed open, and a wide table is shrunk to fit.
addEventListener("beforeprint", () => {
  const closed = [...document.querySelectorAll(".matrix tbody:not([hidden]) details:not([open])")].slice(0, 12);
  document.body.classList.add("measuring");
  const widths = [...document.querySelectorAll(".scroll table")].map((table) => [table, table.offsetWidth]);
  document.body.classList.remove("measuring");
  for (const [table, width] of widths) table.style.setProperty("--fit", Math.min(1, (PAPER_WIDTH - 40) / (width || 1)));
  for (const details of closed) details.open = true;
  addEventListener("afterprint", () => closed.forEach((details) => (details.open = false)), { once: true });
});
