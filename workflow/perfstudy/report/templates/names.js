// What a short name stands for: in a bar while it has the focus, by touch or keyboard, and as a list in print.

// The text of an element with each short name written out, and without its tags and buttons.
function wholeText(element) {
  const textOf = (node) => {
    if (node.nodeType === Node.TEXT_NODE) return node.data;
    if (node.matches("abbr[title]")) return node.title;
    return node.matches(".tag, .take") ? "" : [...node.childNodes].map(textOf).join("");
  };
  return textOf(element).replace(/\s+/g, " ").trim();
}

function explained(short, whole) {
  const code = (textContent) => Object.assign(document.createElement("code"), { textContent });
  return [code(short), " stands for ", code(whole)];
}

const bar = document.querySelector("output.whole");
for (const type of ["focusin", "click"]) {
  addEventListener(type, ({ target }) => {
    if (bar.contains(target)) return; // so that its text can be selected
    bar.hidden = !target.matches?.("abbr[title]");
    if (!bar.hidden) bar.replaceChildren(...explained(target.textContent, target.title));
  });
}
addEventListener("keydown", ({ key }) => key === "Escape" && (bar.hidden = true));

addEventListener("beforeprint", () => {
  const key = document.getElementById("key");
  const lines = new Map();
  for (const name of document.querySelectorAll("abbr[title]:not(.matrix abbr), .flame [title]")) lines.set(name.title, name.textContent);
  for (const name of document.querySelectorAll(".matrix tbody:not([hidden]) tr:not(.cause) abbr[title]")) {
    const cell = name.closest("th, td");
    const variable = name.closest("table").rows[0].cells[cell.cellIndex].textContent.trim();
    const assigned = (text) => `${variable}=${/^[^\s"]+$/.test(text) ? text : JSON.stringify(text)}`;
    lines.set(assigned(name.title), assigned(name.textContent));
  }
  key.lastElementChild.replaceChildren();
  for (const [whole, short] of lines) key.lastElementChild.appendChild(document.createElement("p")).append(...explained(short, whole));
  key.hidden = !lines.size;
  addEventListener("afterprint", () => (key.hidden = true), { once: true });
});
