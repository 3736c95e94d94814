// Zooming and searching a flame graph, and the difference between two profiles.

const rounded = (value) => Number(value.toPrecision(3));

for (const flame of document.querySelectorAll(".flame")) {
  const frames = [...flame.children].map((button) => {
    const [x, width, depth] = ["--x", "--w", "--d"].map((name) => Number(button.style.getPropertyValue(name)));
    return { button, x, width, depth };
  });
  const frameOf = (button) => frames.find((frame) => frame.button === button);
  const overlap = (one, other) => Math.min(one.x + one.width, other.x + other.width) - Math.max(one.x, other.x);
  const say = (what, width) => {
    const figures = `${rounded(width * flame.dataset.seconds)} s, ${(100 * width).toFixed(1)} %`;
    flame.nextElementSibling.textContent = `${what}: ${figures}`;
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
    flame.addEventListener(type, ({ target }) => target === flame || say(target.textContent, frameOf(target).width));
  }
  flame.addEventListener("click", ({ target }) => target === flame || zoom(frameOf(target)));
  flame.addEventListener("keydown", (event) => {
    if (event.key === "Escape") zoom(frames[0]);
    if (!event.key.startsWith("Arrow")) return;
    event.preventDefault();
    choose(neighbour(frameOf(event.target), event.key) ?? frameOf(event.target));
  });

  const search = flame.parentElement.querySelector(".find");
  search.hidden = false;
  search.addEventListener("input", () => {
    const word = search.value.trim().toLowerCase();
    const found = frames.filter((frame) => word && frame.depth && frame.button.textContent.toLowerCase().includes(word));
    for (const frame of frames) frame.button.classList.toggle("found", found.includes(frame));
    const outermost = found.filter((one) => !found.some((other) => other.depth < one.depth && overlap(one, other) > 1e-5));
    const width = outermost.reduce((sum, frame) => sum + frame.width, 0);
    say(word ? `${found.length} found` : "all", word ? width : 1);
  });
}

for (const card of document.querySelectorAll(".difference")) {
  const { regions, cases } = JSON.parse(card.dataset.profiles);
  const show = () => {
    const [from, to] = [...card.querySelectorAll("select")].map((select) => cases[select.selectedIndex].seconds);
    const change = (index) => to[index] - from[index];
    const order = [...regions.keys()].filter((index) => from[index] || to[index]);
    const body = card.querySelector("tbody");
    body.replaceChildren();
    for (const index of order.sort((one, other) => Math.abs(change(other)) - Math.abs(change(one))).slice(0, 12)) {
      const signed = `${change(index) > 0 ? "+" : ""}${rounded(change(index))}`;
      const row = body.insertRow();
      for (const text of [regions[index], rounded(from[index]), rounded(to[index]), signed]) {
        Object.assign(row.insertCell(), { textContent: text, className: row.cells[1] ? "n" : "wide" });
      }
    }
  };
  card.addEventListener("input", show);
  show();
}
