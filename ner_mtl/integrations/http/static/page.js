// Everything from the user or the model enters the page as a text node. The CSP forbids any other way.

const EXAMPLE = "Ольга Соколова возглавила филиал Сбербанка в Вологде. До 2019 года она работала " +
  "в Московском государственном университете вместе с Иваном Петровым.";
const ROWS_AT_ONCE = 500;

const byId = (id) => document.getElementById(id);
const counted = (count, one, many) => `${count.toLocaleString("en")} ${count === 1 ? one : many}`;
let tasks = [];
let running = new AbortController();

function element(name, properties, ...children) {
  const made = Object.assign(document.createElement(name), properties);
  made.append(...children);
  return made;
}

function say(message, isError = false) {
  byId("status").textContent = message;
  byId("status").classList.toggle("error", isError);
}

async function ask(path, options) {
  const response = await fetch(path, options).catch(() => {
    throw new Error("the server does not answer");
  });
  if (response.ok) return response.json();
  const problem = await response.json().catch(() => ({ detail: `the server answered ${response.status}` }));
  throw new Error(problem.detail);
}

function coloured(made, label, task) {
  made.style.setProperty("--hue", (140 + 137 * task.labels.indexOf(label)) % 360);
  return made;
}

// Returns each shown entity's mark, by its place in the list.
function markText(doc, task) {
  const marks = new Map();
  const open = [document.createDocumentFragment()];
  for (const part of doc.marked) {
    if (part === null) {
      open.pop();
    } else if (typeof part === "string") {
      open.at(-1).append(part);
    } else {
      const { label, normal, score } = doc.entities[part];
      const mark = coloured(element("mark", { title: `#${part + 1} ${normal}, ${score.toFixed(3)}` }), label, task);
      mark.dataset.label = label;
      marks.set(part, mark);
      open.push(open.at(-1).appendChild(mark));
    }
  }
  byId("marked").replaceChildren(open[0]);
  return marks;
}

// Pointing at a row, or focusing it, lights up its entities in the text. A click or Enter goes to them.
function row(cells, score, marks) {
  const meter = element("meter", { value: score, ariaHidden: "true" });
  const made = element("tr", { tabIndex: -1 }, ...cells.map((cell) => element("td", {}, cell)));
  made.append(element("td", {}, meter, score.toFixed(3)));
  const light = (isLit) => () => marks.forEach((mark) => mark?.classList.toggle("lit", isLit));
  made.onmouseenter = made.onfocus = light(true);
  made.onmouseleave = made.onblur = light(false);
  made.onclick = () => getSelection().isCollapsed && marks[0]?.scrollIntoView({ block: "nearest" });
  made.onkeydown = (event) => {
    const next = { ArrowDown: made.nextSibling, ArrowUp: made.previousSibling }[event.key];
    if (event.key === "Enter") made.click();
    if (!next) return;
    event.preventDefault();
    next.focus();
  };
  return made;
}

function fillTable(section, items, makeRow) {
  const [body, more] = [section.querySelector("tbody"), section.querySelector("button")];
  more.onclick = () => {
    const first = body.rows.length;
    body.append(...items.slice(first, first + ROWS_AT_ONCE).map((item, number) => makeRow(item, first + number)));
    more.hidden = body.rows.length === items.length;
  };
  body.replaceChildren();
  more.onclick();
  section.hidden = !items.length;
  if (items.length) body.rows[0].tabIndex = 0;
}

function show(doc, task) {
  const marks = markText(doc, task);
  const chip = (text, label) => coloured(element("span", { className: "chip" }, text), label, task);
  const numbered = (place) => {
    const { text, label } = doc.entities[place];
    return element("span", {}, chip(text, label), element("small", {}, `\u00a0#${place + 1}`));
  };
  fillTable(byId("entities"), doc.entities, ({ text, label, normal, score }, place) =>
    row([place + 1, text, chip(label, label), normal], score, [marks.get(place)]));
  fillTable(byId("relations"), doc.relations ?? [], ({ head, tail, label, score }) =>
    row([numbered(head), label, numbered(tail)], score, [marks.get(head), marks.get(tail)]));
  const isWords = task.kind === "words";
  byId("entities").querySelector("caption").textContent = isWords ? "Words" : "Entities";
  const found = [counted(doc.entities.length, ...(isWords ? ["word", "words"] : ["entity", "entities"]))];
  if (doc.relations) found.push(counted(doc.relations.length, "relation", "relations"));
  const unmarked = doc.entities.length - marks.size;
  say(found.join(", ") + (unmarked ? `; ${unmarked} overlap others and are only in the table` : ""));
  byId("results").hidden = false;
}

async function tag() {
  running.abort();
  const { signal } = (running = new AbortController());
  const [text, task] = [byId("text").value, tasks[byId("task").selectedIndex]];
  if (!task) return start();
  try {
    if (!text.trim()) throw new Error("paste a text first");
    say("Tagging…");
    const threshold = Number(byId("threshold").value) || null;
    const body = JSON.stringify({ text, task: [task.name], threshold, normal: true });
    show(await ask("marked", { method: "POST", headers: { "Content-Type": "application/json" }, body, signal }), task);
  } catch (error) {
    if (signal.aborted) return;
    byId("results").hidden = true;
    say(`Not tagged: ${error.message}.`, true);
  }
}

async function start() {
  try {
    const model = await ask("tasks");
    tasks = model.tasks;
    byId("task").replaceChildren(...tasks.map(({ name }) => new Option(name, name, false, name === model.default)));
    if (byId("text").value.trim()) tag();
  } catch (error) {
    say(`No tasks: ${error.message}.`, true);
  }
}

byId("form").onsubmit = (event) => {
  event.preventDefault();
  tag();
};
byId("text").onkeydown = (event) => {
  if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) byId("form").requestSubmit();
};
byId("task").onchange = byId("threshold").onchange = () => byId("text").value.trim() && tag();
byId("example").onclick = () => {
  byId("text").value = EXAMPLE;
  tag();
};
// The example would replace what the user has written.
byId("text").oninput = () => (byId("example").disabled = byId("text").value !== "");
start();
