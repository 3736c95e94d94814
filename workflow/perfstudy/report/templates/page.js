"use strict";
// The filters of the cases, and printing. The address's history keeps the filters, so Back restores them.

const FIRST_ROWS = 40;
const PAPER_WIDTH = 680;
const filters = document.querySelector("form.filters");
const tables = [...document.querySelectorAll(".matrix")].map((table) => {
  const names = [...table.querySelectorAll("[data-name]")].map((heading) => heading.textContent.trim());
  const card = table.closest(".card");
  const rows = [...table.tBodies].map((body) => {
    const byName = (textOf) => new Map(names.map((name, n) => [name.toLowerCase(), textOf(body.rows[0].cells[n]).toLowerCase()]));
    const [values, labels] = [byName(wholeText), byName((cell) => cell.textContent.trim())];
    const words = [...body.rows].flatMap((row) => [...row.cells]).flatMap((cell) => {
      const summaries = [...cell.querySelectorAll("summary")];
      return (summaries.length ? summaries : [cell]).flatMap((part) => [wholeText(part), part.textContent]);
    });
    return { body, values, labels, text: [card.querySelector("h4").textContent, ...words].join(" ").toLowerCase() };
  });
  return { rows, card, more: card.querySelector(".more"), whole: false };
});

// name=part finds the values that have that word. Only if none has, those with these letters: size=1 is not size=16.
function testFor(term) {
  const [, name, quoted] = term.match(/^([^=]+)=(.*)$/) ?? [];
  const rows = tables.flatMap((table) => table.rows).filter((row) => row.values.has(name));
  if (!rows.length) return (row) => row.text.includes(term.replaceAll('"', ""));
  const part = quoted.replace(/^"|"$/g, "");
  const hasWord = (row) =>
    row.labels.get(name) === part || row.values.get(name) === part || ` ${row.values.get(name) ?? ""} `.includes(` ${part} `);
  return rows.some(hasWord) ? hasWord : (row) => row.values.get(name)?.includes(part);
}

function filter() {
  const words = filters.words.value.toLowerCase().match(/(?:[^\s"]|"[^"]*"?)+/g) ?? [];
  const tests = words.map(testFor);
  const status = filters.status.value;
  const hasStatus = (own) => (status === "trouble" ? own !== "passed" : own === status);
  const fits = (row) =>
    (!status || row.body.dataset.s.split(" ").some(hasStatus)) &&
    tests.every((test) => test(row));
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
    const target = document.getElementById(link.hash.slice(1));
    target?.setAttribute("tabindex", "-1");
    target?.focus({ preventScroll: true });
    target?.scrollIntoView();
  });
}
addEventListener("popstate", ({ state }) => restore(state));
restore(history.state);

// Paper cannot be clicked or scrolled, so failures and profiles are printed open, and a wide table is shrunk to fit.
addEventListener("beforeprint", () => {
  const closed = [...document.querySelectorAll(":is(.matrix tbody:not([hidden]), .profiles, #placement, figure) details:not([open])")];
  for (const details of closed) details.open = true;
  document.body.classList.add("measuring");
  const widths = [...document.querySelectorAll(".scroll table")].map((table) => [table, table.offsetWidth]);
  document.body.classList.remove("measuring");
  for (const [table, width] of widths) table.style.setProperty("--fit", Math.min(1, (PAPER_WIDTH - 40) / (width || 1)));
  addEventListener("afterprint", () => closed.forEach((details) => (details.open = false)), { once: true });
});
