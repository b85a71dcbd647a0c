// Memory over time: a chart for each kind of process.

const CHART = { width: 1000, height: 200, most: 6 };

/** @type {{key: "resident" | "heap" | "live", label: string}[]} */
const SERIES = [
  { key: "resident", label: "Resident" },
  { key: "heap", label: "Heap" },
  { key: "live", label: "Live at the last cycle" },
];

/** @param {string} tag @param {Record<string, string>} attributes */
function drawing(tag, attributes) {
  const made = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  return made;
}

/** @param {number} time @param {number} spanMs */
const clockTime = (time, spanMs) =>
  new Date(time).toISOString().slice(0, spanMs < 60000 ? 23 : 19).replace("T", " ") + " UTC";

/** @param {Point} point @param {number} spanMs */
function legend(point, spanMs) {
  /** @param {number | null} bytes */
  const figure = (bytes) => (bytes === null ? "unknown" : size(bytes));
  return [
    ...SERIES.map(({ key, label }) => element("span", `series ${key}`, `${label}: ${figure(point[key])}`)),
    element("span", "", `Reclaimed so far: ${figure(point.reclaimed)}`),
    element("span", "faint", `at ${clockTime(point.time, spanMs)}`),
  ];
}

/** @param {Timeline} timeline */
function makeChart({ name, processes, killed, points }) {
  const first = points[0];
  const last = points[points.length - 1];
  const spanMs = Math.max(last.time - first.time, 1);
  const peak = Math.max(1, ...points.flatMap((point) => SERIES.map(({ key }) => point[key] ?? 0)));
  /** @param {Point} point */
  const x = (point) => (CHART.width * (point.time - first.time)) / spanMs;
  const plot = drawing("svg", {
    viewBox: `0 0 ${CHART.width} ${CHART.height}`,
    preserveAspectRatio: "none",
    role: "img",
    "aria-label": `Memory of ${name} over time, with a peak of ${size(peak)}`,
  });
  for (const { key } of SERIES) {
    const steps = points.map((point, i) => {
      const bytes = point[key];
      const joins = i > 0 && points[i - 1][key] !== null;
      return bytes === null ? "" : `${joins ? "L" : "M"}${x(point)} ${CHART.height * (1 - bytes / peak)}`;
    });
    plot.append(drawing("path", { class: key, d: steps.join("") }));
  }
  const cursor = plot.appendChild(drawing("path", { class: "cursor" }));
  const figures = element("p", "legend", ...legend(last, spanMs));
  /** @param {PointerEvent} event */
  const follow = (event) => {
    const box = plot.getBoundingClientRect();
    const at = (CHART.width * (event.clientX - box.left)) / box.width;
    const nearest = points.reduce((a, b) => (Math.abs(x(b) - at) <= Math.abs(x(a) - at) ? b : a));
    cursor.setAttribute("d", `M${x(nearest)} 0V${CHART.height}`);
    figures.replaceChildren(...legend(nearest, spanMs));
  };
  plot.onpointermove = plot.onpointerdown = follow;
  const fate = killed ? `, ${processes > 1 ? `${number(killed)} ` : ""}killed` : "";
  return element("div", "chart",
    element("h3", "", `${name}${processes > 1 ? `, ${count(processes, "process")}` : ""}${fate}`),
    element("p", "faint", size(peak)), plot,
    element("p", "axis faint", element("span", "", clockTime(first.time, spanMs)),
      element("span", "", clockTime(last.time, spanMs))),
    figures);
}

/** @returns {Node[]} */
function makeCharts() {
  const omitted = data.timelines.length - CHART.most;
  return [
    ...data.timelines.slice(0, CHART.most).map(makeChart),
    ...(omitted > 0 ? [element("p", "cut", `Not drawn: ${count(omitted, "smaller program")}.`)] : []),
  ];
}
