// Sorts a table inside an element of the class `sortable` by the column whose heading is pressed.
"use strict";

document.addEventListener("DOMContentLoaded", () => {
  const ARROWS = { ascending: " ▲", descending: " ▼" };
  // A cell's own text, without the smaller note under it.
  const textOf = (cell) => (cell.firstChild && cell.firstChild.nodeName !== "SMALL" ? cell.firstChild.textContent : "");
  const numberOf = (cell) => (/^[+−]?\d+(\.\d+)?[*†‡]*$/.test(textOf(cell)) ? parseFloat(textOf(cell).replace("−", "-")) : NaN);

  function sort(table, rows, heading) {
    const cellOf = (row) => row.cells[heading.cellIndex];
    const isNumeric = rows.some((row) => !Number.isNaN(numberOf(cellOf(row)))) && heading.dataset.name !== "system";
    const usual = isNumeric && heading.dataset.name !== "rank" ? "descending" : "ascending";
    const opposite = usual === "ascending" ? "descending" : "ascending";
    const direction = heading.getAttribute("aria-sort") === usual ? opposite : usual;
    const sign = direction === "ascending" ? 1 : -1;

    const order = (first, second) => {
      if (!isNumeric) return sign * textOf(cellOf(first)).localeCompare(textOf(cellOf(second)));
      const [one, other] = [numberOf(cellOf(first)), numberOf(cellOf(second))];
      // A row without a number comes last, whichever the direction.
      if (Number.isNaN(one) || Number.isNaN(other)) return Number.isNaN(one) - Number.isNaN(other);
      return sign * (one - other);
    };
    table.tBodies[0].append(...[...rows].sort(order));
    for (const other of table.tHead.rows[0].cells) {
      other.removeAttribute("aria-sort");
      other.querySelector("button").textContent = other.dataset.name;
    }
    heading.setAttribute("aria-sort", direction);
    heading.querySelector("button").textContent += ARROWS[direction];
  }

  for (const table of document.querySelectorAll(".sortable table")) {
    const rows = [...table.tBodies[0].rows];
    for (const heading of table.tHead.rows[0].cells) {
      const button = document.createElement("button");
      button.textContent = heading.dataset.name = textOf(heading);
      button.title = "Sort by this column";
      button.style.cssText = "background: none; border: 0; color: inherit; font: inherit; padding: 0; text-decoration: underline dotted; white-space: nowrap";
      button.addEventListener("click", () => sort(table, rows, heading));
      heading.replaceChildren(button, ...heading.querySelectorAll("small"));
    }
  }
});
