// Numbers, names and stacks. Names come from the program under study, so they reach the page only
// as text nodes.

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {string} className
 * @param {...(Node | string)} children
 */
function element(tag, className, ...children) {
  const made = document.createElement(tag);
  if (className) made.className = className;
  made.append(...children);
  return made;
}

/** @param {string} className @param {string} label @param {() => void} action */
function button(className, label, action) {
  const made = element("button", className, label);
  made.type = "button";
  made.onclick = action;
  return made;
}

/** @param {number} value */
const number = (value) => value.toLocaleString("en");

/** @param {number} value @param {string} noun */
const count = (value, noun) =>
  `${number(value)} ${noun}${value === 1 ? "" : /(s|ch)$/.test(noun) ? "es" : "s"}`;

/** @param {Amount} amount */
const inFull = (amount) => `${count(amount.bytes, "byte")} in ${count(amount.blocks, "block")}`;

/** @param {number} part @param {number} whole */
function percent(part, whole) {
  const share = whole ? Math.min((100 * part) / whole, 100) : 0;
  return share > 0 && share < 0.05 ? "<0.1%" : `${share.toFixed(1)}%`;
}

/** @param {number} bytes */
function size(bytes) {
  let unit = 0;
  for (; bytes >= 1024; unit++) bytes /= 1024;
  return unit ? `${bytes.toFixed(1)} ${"KMGTPE"[unit - 1]}iB` : `${bytes} B`;
}

/** @param {string} path */
const baseName = (path) => path.slice(path.lastIndexOf("/") + 1);

/**
 * A name that a press shows in full, if it was shortened.
 * @param {Frame} frame
 */
function expandingName({ name, brief }) {
  if (brief === name) return element("span", "name", name);
  const made = button("name link", brief, () => {
    const open = made.classList.toggle("whole");
    made.textContent = open ? name : brief;
  });
  made.title = "Show the whole name";
  return made;
}

/**
 * The first frame outside the standard library, what it called there, and its callers.
 * @param {Stack} stack
 */
function originOf(stack) {
  const frames = framesOf(stack);
  const own = frames.filter((frame) => !frame.standard);
  const [first, ...callers] = own.length ? own : frames;
  const called = frames[frames.indexOf(first) - 1];
  return {
    via: called ? called.brief : "",
    name: first ? first.brief : "",
    place: first ? baseName(first.place) : "",
    callers: callers.slice(0, 5).map((frame) => frame.brief).join(" ‹ "),
  };
}

/** @param {Frame} frame @param {number} index */
const frameLine = (frame, index) =>
  element("div", "frame", element("span", "index faint", `#${index}`),
    element("span", "", expandingName(frame),
      element("span", "faint", ` ${frame.place}${frame.inlined ? " (inlined)" : ""}`)));

/**
 * Frames are numbered, and the standard library is folded, as in the text.
 * @param {Stack} stack
 */
function stackList(stack) {
  const frames = framesOf(stack);
  const list = element("div", "stack");
  for (let index = 0; index < frames.length; index++) {
    const first = index;
    let end = first;
    while (frames[end]?.standard) end++;
    if (end - first > 2) {
      index = end - 1;
      const inner = frames.slice(first, index);
      const fold = button("fold link", `${count(inner.length, "frame")} inside the standard library`,
        () => fold.replaceWith(...inner.map((frame, offset) => frameLine(frame, first + offset))));
      list.append(fold);
    }
    list.append(frameLine(frames[index], index));
  }
  return list;
}

/**
 * Pairs of a term and its value, less those with no value.
 * @param {[string, string][]} pairs
 */
const facts = (pairs) =>
  element("dl", "facts", ...pairs.filter(([, value]) => value)
    .flatMap(([term, value]) => [element("dt", "faint", term), element("dd", "", value)]));
