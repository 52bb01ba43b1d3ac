// Sorts a table by the column whose heading is clicked: numbers largest first, text from A.
for (const heading of document.querySelectorAll("table.data th")) {
  heading.addEventListener("click", () => {
    const table = heading.closest("table");
    const numeric = heading.classList.contains("n");
    const before = heading.getAttribute("aria-sort");
    const descending = before ? before === "ascending" : numeric;
    const cell = (row) => row.cells[heading.cellIndex];
    const known = (row) => !numeric || "v" in cell(row).dataset;
    const order = (a, b) => numeric ? cell(a).dataset.v - cell(b).dataset.v
      : cell(a).textContent.localeCompare(cell(b).textContent, "en", { numeric: true });
    const rows = [...table.tBodies[0].rows];

    rows.sort((a, b) => known(b) - known(a) || (descending ? order(b, a) : order(a, b)) || 0);
    table.tBodies[0].append(...rows);
    for (const other of table.querySelectorAll("th")) other.removeAttribute("aria-sort");
    heading.setAttribute("aria-sort", descending ? "descending" : "ascending");
  });
}
