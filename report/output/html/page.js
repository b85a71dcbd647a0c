// The verdict, the search, and the order of the page.

const GAPS_SHOWN = 4;

/** @returns {[string, string]} a class, and the headline */
function verdict() {
  const { total } = data.lost;
  const excused = { bytes: data.suppressed.bytes + data.known.bytes, blocks: data.suppressed.blocks + data.known.blocks };
  const largest = data.trees[0]?.children[0];
  if (!data.leaksFirst) {
    const held = data.trees[0].amount;
    const most = largest ? `, the most by ${largest.brief}` : "";
    return [data.gaps.length ? "warning" : "", `${size(held.bytes)} in ${count(held.blocks, "block")} held${most}`];
  }
  if (total.blocks) return ["bad", `${inFull(total)} ${data.exact ? "lost" : "provably lost so far"}`];
  if (data.badFrees.length) return ["bad", "A bad call to free ended the check"];
  if (data.gaps.length) return ["warning", "No verdict: the check is incomplete"];
  if (excused.blocks) {
    const how = [data.suppressed.blocks && "suppressed", data.known.blocks && "in the baseline"].filter(Boolean);
    return ["warning", `Nothing new: ${inFull(excused)} lost, all ${how.join(" or ")}`];
  }
  return data.exact ? ["good", "No leaks"] : ["", "Nothing provably lost so far"];
}

function showTotals() {
  /** @type {[string, Amount | undefined][]} */
  const totals = [
    ["Lost directly", data.direct], ["Lost indirectly", data.indirect], ["Already reclaimed", data.reclaimed],
    ["Suppressed", data.suppressed], ["In the baseline", data.known], ["Reachable", data.reachable],
    ["Peak", data.usage?.peak.total],
  ];
  for (const [label, amount] of totals)
    if (amount?.blocks)
      byId("totals").append(element("div", "", element("dt", "faint", label),
        element("dd", "", element("strong", "", size(amount.bytes)), element("span", "faint", inFull(amount)))));
}

function showHeader() {
  const [tone, headline] = verdict();
  document.title = `${data.subject} - tracegc`;
  document.body.className = tone;
  byId("verdict").textContent = headline;
  byId("subject").textContent =
    `In ${data.subject}.${data.exact ? "" : " Sizes are slot bytes, and ~ marks an estimate from samples."}`;
  const gaps = data.gaps.map((gap) => element("p", "", element("strong", "", "Incomplete: "), gap));
  const rest = gaps.splice(GAPS_SHOWN);
  byId("gaps").append(...gaps);
  if (rest.length) {
    const more = element("details", "", element("summary", "", `And ${count(rest.length, "more reason")}`));
    for (const gap of rest) more.append(gap);
    byId("gaps").append(more);
  }
  showTotals();
}

/** @param {string} id @param {string} heading @param {string} about @param {Node[]} contents */
function makeSection(id, heading, about, contents) {
  const section = element("section", "", element("h2", "", heading), element("p", "faint", about), ...contents);
  section.id = id;
  return section;
}

function makeFlame() {
  const lost = { label: "Lost", hue: 4, profile: data.lost };
  const live = { label: data.recorded ? "Allocated" : "Reachable", hue: 175, profile: data.live };
  const peak = data.usage ? [{ label: "Peak", hue: 235, profile: data.usage.peak }] : [];
  const kinds = [...(data.leaksFirst ? [lost, live] : [live, lost]), ...peak]
    .filter(({ profile }) => profile.groups.length > 0 && profile.total.bytes > 0);
  return kinds.length ? new Flame(kinds) : null;
}

const sections = allSections();
const flame = makeFlame();
const charts = makeCharts();
const searchBox = /** @type {HTMLInputElement} */ (byId("search"));

/** @param {string} query */
function showSections(query) {
  const shown = [];
  let matches = 0;
  for (const { id, heading, about, table, cuts } of sections) {
    const found = query ? countMatches(table.rows, query) : table.rows.length;
    const notes = (cuts ?? []).filter(Boolean).map((cut) => element("p", "cut", cut));
    matches += found;
    if (found || notes.length)
      shown.push(makeSection(id, query ? `${heading}: ${count(found, "match")}` : heading, about,
        found ? [makeTable(table, query), ...notes] : notes));
  }
  if (charts.length && !query)
    shown.splice(data.recorded ? 0 : 1, 0, makeSection("timeline", "Memory over time",
      "Like processes are summed. Point at a chart for its figures.", charts));
  if (flame) {
    flame.query = query;
    flame.draw();
    shown.push(makeSection("flame", "Where it was allocated",
      "Callers are above what they call. Choose a box to zoom in, and one above it to zoom out.", [flame.root]));
  }
  byId("sections").replaceChildren(...shown);
  byId("matches").textContent = query && count(matches, "matching row");
  searchBox.hidden = shown.length === 0 && query === "";
}

/** The search lives in the address, so that Back, a reload and a shared link all show it. */
function followAddress() {
  searchBox.value = new URLSearchParams(location.hash.slice(1)).get("search") ?? "";
  showSections(searchBox.value.trim().toLowerCase());
}

searchBox.oninput = () => {
  showSections(searchBox.value.trim().toLowerCase());
  const hash = `#${searchBox.value ? new URLSearchParams({ search: searchBox.value }) : ""}`;
  try {
    history.replaceState(null, "", hash);
  } catch {
    // A CI server may show the page in a sandbox that has no history.
  }
};
window.onhashchange = followAddress;
showHeader();
followAddress();
