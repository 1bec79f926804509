// Draws the results explorer from the JSON that its page holds. The address is its only state, so that a link, a reload
// and Back all show the same. Text from a record only ever becomes textContent.
document.addEventListener("DOMContentLoaded", () => {
  const root = document.getElementById("explorer");
  if (!root) return;
  const { systems, metricNames } = JSON.parse(document.getElementById("explorer-data").textContent);
  const FIRST_SYSTEM = "distilroberta-base";

  // Viridis, over the same range as the book's other heatmaps.
  const STOPS = [[68, 1, 84], [59, 82, 139], [33, 145, 140], [94, 201, 98], [253, 231, 37]];
  const LOW = 10, HIGH = 90;

  function make(tag, properties = {}, ...children) {
    const element = Object.assign(document.createElement(tag), properties);
    element.append(...children);
    return element;
  }

  function paint(element, value) {
    const place = Math.min(Math.max((value - LOW) / (HIGH - LOW), 0), 0.999) * (STOPS.length - 1);
    const [from, to] = STOPS.slice(Math.floor(place));
    element.style.background = `rgb(${from.map((start, channel) => Math.round(start + (to[channel] - start) * (place % 1)))})`;
    element.style.color = place < 1.7 ? "white" : "black";
  }

  function table(header, rows) {
    const head = make("tr", {}, ...header.map((name) => make("th", { scope: "col" }, name)));
    const body = rows.map(([first, ...rest]) =>
      make("tr", {}, make("th", { scope: "row" }, first), ...rest.map((cell) => make("td", {}, cell))));
    return make("div", { className: "scrolls" }, make("table", {}, make("thead", {}, head), make("tbody", {}, ...body)));
  }

  function copyButton(label, text) {
    const button = make("button", { type: "button", className: "copy" }, label);
    button.onclick = () => navigator.clipboard.writeText(text).then(() => (button.textContent = "Copied"));
    return button;
  }

  // The browser must not put back a menu's earlier choice, which the address may contradict.
  const menus = Object.fromEntries(["system", "set", "metric"].map((name) => [name, make("select", { name, autocomplete: "off" })]));
  const map = make("div", { className: "map" });
  const detail = make("div", { className: "detail", ariaLive: "polite" });

  function currentView() {
    const asked = new URLSearchParams(location.search);
    const named = (entries, id) => entries.find((entry) => entry.id === id);
    const system = named(systems, asked.get("system")) ?? named(systems, FIRST_SYSTEM) ?? systems[0];
    const grid = named(system.sets, asked.get("set")) ?? system.sets[0];
    const metric = system.metrics.find((name) => name === asked.get("metric")) ?? system.metrics[0];
    const row = grid.rows.length === 1 ? 0 : grid.rows.indexOf(asked.get("row"));
    return { system, grid, metric, row, column: grid.columns.indexOf(asked.get("column")) };
  }

  function go(changes) {
    const asked = new URLSearchParams(location.search);
    const { system, grid, metric } = currentView();
    Object.entries({ system: system.id, set: grid.id, metric, ...changes }).forEach(([key, value]) => asked.set(key, value));
    history.pushState(null, "", `?${asked}`);
    draw();
  }

  function describe({ grid, metric, row, column }) {
    const cell = grid.cells[row]?.[column];
    if (!cell?.scores[metric]) return [make("p", { className: "note" }, "Choose a cell to see what is behind it.")];
    const [, value, low, high] = cell.scores[metric];
    const rerun = [make("p", {}, "To run it again:"), make("pre", {}, cell.command), copyButton("Copy the command", cell.command)];
    return [
      make("p", {}, make("strong", {}, `${grid.rowTitle}: ${grid.rows[row]}; tested on: ${grid.columns[column]}`)),
      make("p", { className: "score" }, `${metricNames[metric]} is ${value}, with a 95% interval of ${low} to ${high} (${cell.seeds}).`),
      table(cell.table.header, cell.table.rows),
      make("p", { className: "note" }, cell.table.caption),
      ...(cell.command ? rerun : []),
      copyButton("Copy the link", location.href),
    ];
  }

  function cellOf(view, row, column) {
    const { grid, metric } = view;
    const cell = grid.cells[row][column];
    if (!cell?.scores[metric]) return make("span", { className: "note" }, cell ? "n/a" : "not run");
    const [shown, value] = cell.scores[metric];
    const ariaLabel = `${grid.rowTitle} ${grid.rows[row]}, tested on ${grid.columns[column]}: ${shown}`;
    const ariaPressed = String(row === view.row && column === view.column);
    const button = make("button", { type: "button", ariaLabel, ariaPressed }, shown);
    paint(button, Number(value));
    button.onclick = () => {
      go({ row: grid.rows[row], column: grid.columns[column] });
      map.querySelector("[aria-pressed=true]").focus({ preventScroll: true });
      detail.scrollIntoView({ block: "nearest" });
    };
    return button;
  }

  function draw() {
    const view = currentView();
    const { system, grid, metric } = view;
    menus.set.replaceChildren(...system.sets.map(({ id, name }) => new Option(name, id)));
    menus.metric.replaceChildren(...system.metrics.map((name) => new Option(metricNames[name], name)));
    [menus.system.value, menus.set.value, menus.metric.value] = [system.id, grid.id, metric];
    const rows = grid.rows.map((name, row) => [name, ...grid.columns.map((_, column) => cellOf(view, row, column))]);
    const scrolled = map.firstChild?.scrollLeft ?? 0;
    map.replaceChildren(table([grid.rowTitle, ...grid.columns], rows));
    map.firstChild.scrollLeft = scrolled;
    detail.replaceChildren(...describe(view));
  }

  for (const label of [...new Set(systems.map((system) => system.group))].sort()) {
    const members = systems.filter((system) => system.group === label);
    menus.system.append(make("optgroup", { label }, ...members.map(({ id, name }) => new Option(name, id))));
  }
  const controls = Object.entries(menus).map(([name, menu]) =>
    make("label", { onchange: () => go({ [name]: menu.value }) }, name, menu));
  root.replaceChildren(make("div", { className: "controls" }, ...controls), map, detail);
  addEventListener("popstate", draw);
  addEventListener("pageshow", draw);
  draw();
});
