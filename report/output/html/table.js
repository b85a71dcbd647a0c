// A table whose rows open. It builds only what shows, so a report of any size loads at once.

const LEADING_ROWS = 12;
const FIRST_ROWS = 6;
const MORE_ROWS = 200;

/**
 * @typedef {object} Row
 * @property {string[]} figures one for each of the table's headings
 * @property {number} share the length of its bar, from 0 to 1
 * @property {() => {name: string, place?: string, below?: string}} title
 * @property {string} aside
 * @property {() => string[]} words what a search looks in
 * @property {() => Node[]} [detail]
 * @property {Row[]} [children]
 * @property {boolean} [open] at first
 *
 * @typedef {object} Table
 * @property {string[]} figures headings; a narrow screen shows all in a line below the title
 * @property {string} title
 * @property {string} aside
 * @property {Row[]} rows
 * @property {boolean} [leads] it is what the page is about, so more of it shows at first
 */

/** @param {Row} row @param {string} query */
const rowMatches = (row, query) => row.words().some((word) => word.toLowerCase().includes(query));

/** @param {Row[]} rows @param {string} query @returns {number} */
const countMatches = (rows, query) =>
  rows.reduce((sum, row) => sum + Number(rowMatches(row, query)) + countMatches(row.children ?? [], query), 0);

/** @param {Table} table @param {Row} row @param {HTMLElement} line */
function fillLine(table, row, line) {
  const { name, place, below } = row.title();
  const figures = row.figures.map((figure, column) => {
    const cell = element("span", "figure", figure);
    cell.dataset.heading = table.figures[column].toLowerCase();
    return cell;
  });
  const aside = element("span", "aside faint", row.aside);
  aside.title = row.aside;
  line.style.setProperty("--share", `${100 * Math.min(row.share || 0, 1)}%`);
  line.append(element("span", "figures", ...figures),
    element("span", "what",
      element("span", "title", element("span", "name", name), element("span", "faint", place ? ` ${place}` : "")),
      element("span", "below faint", below ?? "")),
    aside);
}

/**
 * What lies under a match is listed whole.
 * @param {Table} table
 * @param {Row} row
 * @param {string} query
 * @param {number} depth
 * @returns {HTMLElement}
 */
function makeRow(table, row, query, depth) {
  const children = row.children ?? [];
  const matched = query !== "" && rowMatches(row, query);
  const opens = children.length > 0 || row.detail !== undefined;
  const line = element(opens ? "summary" : "div", matched ? "row match" : "row");
  fillLine(table, row, line);
  line.style.setProperty("--depth", `${depth}`);
  if (!opens) return line;

  const branch = element("details", "", line);
  const leadsToMatch = query !== "" && countMatches(children, query) > 0;
  const fill = () => {
    if (branch.children.length > 1) return;
    if (row.detail) branch.append(element("div", "detail", ...row.detail()));
    branch.append(makeRows(table, children, leadsToMatch ? query : "", depth + 1));
  };
  line.onclick = branch.ontoggle = fill;
  branch.open = leadsToMatch || (query === "" && row.open === true);
  if (branch.open) fill();
  return branch;
}

/** @param {Table} table @param {Row[]} rows @param {string} query @param {number} depth */
function makeRows(table, rows, query, depth) {
  const wanted = query ? rows.filter((row) => countMatches([row], query) > 0) : rows;
  const list = element("div", "rows");
  const more = button("more", "", () => show(MORE_ROWS)?.focus());
  let shown = 0;
  /**
   * Returns where the keyboard should go on from.
   * @param {number} limit
   */
  function show(limit) {
    const added = wanted.slice(shown, shown + limit).map((row) => makeRow(table, row, query, depth));
    shown += added.length;
    more.remove();
    list.append(...added);
    more.textContent = `Show more: ${number(shown)} of ${count(wanted.length, "row")} are listed`;
    if (shown < wanted.length) list.append(more);
    return added[0]?.querySelector("summary");
  }
  show(table.leads && depth === 0 ? LEADING_ROWS : FIRST_ROWS);
  return list;
}

/** @param {Table} table @param {string} query */
function makeTable(table, query) {
  const headings = element("div", "row headings faint",
    element("span", "figures", ...table.figures.map((heading) => element("span", "figure", heading))),
    element("span", "what", table.title), element("span", "aside", table.aside));
  return element("div", table.aside ? "table" : "table plain", headings, makeRows(table, table.rows, query, 0));
}
