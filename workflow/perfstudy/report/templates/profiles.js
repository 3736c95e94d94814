// Zooming and searching a flame graph, the difference between two profiles, and a placement's further ranks.

const MOST_DIFFERENCES = 12;
const rounded = (value) => (Math.abs(value) < 1000 ? Number(value.toPrecision(3)) : Math.round(value));
const sum = (values) => values.reduce((total, value) => total + value, 0);

// What report/markup.py has packed.
function unpacked(letters) {
  const bytes = Uint8Array.from(atob(letters), (letter) => letter.charCodeAt(0));
  return new Response(new Response(bytes).body.pipeThrough(new DecompressionStream("deflate")));
}

// A stack counts once, however many of its functions fit. Of the short stacks only each function's sum is
// known, so with several functions their time lies between the largest sum and all sums together.
function searched(index, word) {
  const parts = word.split("…"); // so that a short name finds its function
  const fits = (name) => parts.every((part) => name.toLowerCase().includes(part));
  const functions = new Set([...index.functions.keys()].filter((n) => word && fits(index.functions[n])));
  const stacks = index.stacks.filter(([, , ...own]) => own.some((number) => functions.has(number)));
  const inWhole = sum(stacks.map(([, seconds]) => seconds));
  const inShort = [...functions].map((number) => index.shortByFunction[number]);
  return {
    functions,
    frames: new Set(stacks.map(([frame]) => frame)),
    least: inWhole + inShort.reduce((one, other) => Math.max(one, other), 0),
    most: inWhole + Math.min(index.shortSeconds, sum(inShort)),
  };
}

for (const flame of document.querySelectorAll(".flame")) {
  const total = Number(flame.dataset.seconds);
  const frames = [...flame.children].map((button) => {
    const [x, width, depth] = ["--x", "--w", "--d"].map((name) => Number(button.style.getPropertyValue(name)));
    return { button, x, width, depth, name: button.textContent };
  });
  const frameOf = (button) => frames.find((frame) => frame.button === button);
  const overlap = (one, other) => Math.min(one.x + one.width, other.x + other.width) - Math.max(one.x, other.x);
  const say = (what, ...seconds) => {
    const span = (form) => [...new Set(seconds.map(form))].join(" to ");
    flame.nextElementSibling.textContent = `${what}: ${span(rounded)} s, ${span((each) => ((100 * each) / total).toFixed(1))} %`;
  };
  const choose = (chosen) => {
    for (const frame of frames) frame.button.tabIndex = frame === chosen ? 0 : -1;
    chosen.button.focus();
  };
  const zoom = (chosen) => {
    flame.style.setProperty("--from", chosen.x);
    flame.style.setProperty("--zoom", chosen.width);
    for (const frame of frames) {
      frame.button.hidden = overlap(frame, chosen) < 1e-5;
      frame.button.classList.toggle("caller", frame.depth < chosen.depth);
    }
    choose(chosen);
  };
  const neighbour = (from, key) => {
    const shown = frames.filter((frame) => !frame.button.hidden);
    const level = (step) => shown.filter((frame) => frame.depth === from.depth + step);
    const row = level(0).sort((one, other) => one.x - other.x);
    const beside = (step) => row[row.indexOf(from) + step];
    const across = (step) => level(step).find((frame) => overlap(frame, from) > 1e-5); // the widest comes first
    return { ArrowLeft: beside(-1), ArrowRight: beside(1), ArrowUp: across(-1), ArrowDown: across(1) }[key];
  };
  for (const type of ["pointerover", "focusin"]) {
    flame.addEventListener(type, ({ target }) => target === flame || say(frameOf(target).name, frameOf(target).width * total));
  }
  flame.addEventListener("click", ({ target }) => target === flame || zoom(frameOf(target)));
  flame.addEventListener("keydown", (event) => {
    if (event.key === "Escape") zoom(frames[0]);
    if (!event.key.startsWith("Arrow")) return;
    event.preventDefault();
    choose(neighbour(frameOf(event.target), event.key) ?? frameOf(event.target));
  });

  unpacked(flame.dataset.search).json().then((index) => {
    frames.forEach((frame, number) => (frame.name = index.functions[index.frames[number]] ?? frame.name));
    const search = flame.parentElement.querySelector(".find");
    search.hidden = false;
    search.addEventListener("input", () => {
      const word = search.value.trim().toLowerCase();
      const found = searched(index, word);
      const drawn = frames.filter((_, number) => found.functions.has(index.frames[number]));
      const isUnderOne = (frame) => drawn.some((other) => other.depth <= frame.depth && overlap(frame, other) > 1e-5);
      frames.forEach((frame, number) => {
        frame.button.classList.toggle("found", drawn.includes(frame));
        frame.button.classList.toggle("holds", found.frames.has(number) && !isUnderOne(frame));
      });
      if (!word) return say("all", total);
      const count = `${found.functions.size.toLocaleString("en")} ${found.functions.size === 1 ? "function" : "functions"}`;
      const unsearched = index.functionsLeftOut ? ` among the ${index.functions.length.toLocaleString("en")} longest` : "";
      say(`${count} found${unsearched}`, found.least, found.most);
    });
  });
}

for (const card of document.querySelectorAll(".difference")) {
  const { regions, seconds, others } = JSON.parse(card.dataset.numbers);
  const body = card.querySelector("tbody");
  const signed = (value) => `${value > 0 ? "+" : ""}${rounded(value)}`;
  const addRow = (name, before, after) => {
    const row = body.insertRow();
    Object.assign(row.insertCell(), { className: "wide" }).append(name);
    for (const text of [rounded(before), rounded(after), signed(after - before)]) {
      Object.assign(row.insertCell(), { className: "n", textContent: text });
    }
    return row;
  };
  const nameOf = ([short, whole]) =>
    short === whole ? whole : Object.assign(document.createElement("abbr"), { textContent: short, title: whole, tabIndex: 0 });
  const show = () => {
    const [from, to] = [...card.querySelectorAll("select")].map((select) => select.selectedIndex);
    const change = (index) => Math.abs(seconds[to][index] - seconds[from][index]);
    const order = [...regions.keys()].filter((index) => seconds[from][index] || seconds[to][index]);
    order.sort((one, other) => change(other) - change(one));
    const withOthers = (indices) => [from, to].map((side) => others[side] + sum(indices.map((index) => seconds[side][index])));
    body.replaceChildren();
    for (const index of order.slice(0, MOST_DIFFERENCES)) addRow(nameOf(regions[index]), seconds[from][index], seconds[to][index]);
    const rest = withOthers(order.slice(MOST_DIFFERENCES));
    if (rest.some(Boolean)) addRow("all other regions", ...rest).className = "rest";
    const [before, after] = withOthers(order);
    card.querySelector(".total").textContent = `In all: from ${rounded(before)} to ${rounded(after)} s, ${signed(after - before)} s.`;
  };
  card.addEventListener("input", show);
  show();
}

for (const button of document.querySelectorAll(".unfold")) {
  button.addEventListener("click", () => {
    for (const row of button.parentElement.querySelectorAll(".beyond")) row.classList.remove("beyond");
    button.remove();
  });
}
