// Draws the results explorer from the JSON that its page holds. Text from a record only ever becomes textContent.
document.addEventListener("DOMContentLoaded", () => {
  const root = document.getElementById("explorer");
  if (!root) return;
  const grids = JSON.parse(document.getElementById("explorer-data").textContent);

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

  const menus = Object.fromEntries(["task", "model", "metric"].map((name) => [name, make("select", { name })]));
  const map = make("div", { className: "map" });
  const detail = make("div", { className: "detail", ariaLive: "polite" });
  let chosen = null;

  function offer(menu, values) {
    const before = menu.value;
    menu.replaceChildren(...[...new Set(values)].map((value) => make("option", { value }, value)));
    if (values.includes(before)) menu.value = before;
    return menu.value;
  }

  function describe(grid, row, column, metric) {
    const cell = grid.cells[row][column];
    const [value, low, high] = cell.scores[metric].map((score) => score.toFixed(1));
    detail.replaceChildren(
      make("p", {}, make("strong", {}, `${grid.rowTitle}: ${grid.rows[row]}; tested on: ${grid.columns[column]}`)),
      make("p", { className: "score" }, `${metric} is ${value}, with a 95% interval of ${low} to ${high} (${cell.seeds}).`),
      table(cell.table.header, cell.table.rows),
      make("p", { className: "note" }, cell.table.caption),
      make("p", {}, "To run it again:"),
      make("pre", {}, cell.command),
    );
  }

  function draw() {
    const task = offer(menus.task, grids.map((grid) => grid.task));
    const taskGrids = grids.filter((grid) => grid.task === task);
    const model = offer(menus.model, taskGrids.map((grid) => grid.model));
    const grid = taskGrids.find((candidate) => candidate.model === model);
    const metric = offer(menus.metric, grid.metrics);
    detail.replaceChildren(make("p", { className: "note" }, "Choose a cell."));

    const rows = grid.cells.map((cells, row) => [grid.rows[row], ...cells.map((cell, column) => {
      if (!cell?.scores[metric]) return make("span", { className: "note" }, cell ? "n/a" : "not run");
      const name = `${grid.rowTitle} ${grid.rows[row]}, tested on ${grid.columns[column]}`;
      const value = cell.scores[metric][0];
      const button = make("button", { type: "button", ariaLabel: `${name}: ${value}` }, value.toFixed(0));
      paint(button, value);
      button.onclick = () => {
        chosen = name;
        map.querySelectorAll("button").forEach((other) => (other.ariaPressed = String(other === button)));
        describe(grid, row, column, metric);
      };
      if (name === chosen) queueMicrotask(button.onclick);
      return button;
    })]);
    map.replaceChildren(table([grid.rowTitle, ...grid.columns], rows));
  }

  const controls = Object.entries(menus).map(([name, menu]) => make("label", { onchange: draw }, name, menu));
  root.replaceChildren(make("div", { className: "controls" }, ...controls), map, detail);
  draw();
});
