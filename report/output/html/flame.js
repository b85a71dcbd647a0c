// The flame graph. It is one stop for the Tab key, and the arrow keys move within it.

const BOX_HEIGHT_PX = 24;
const NARROWEST_BOX = 0.002;

/**
 * @typedef {object} Call
 * @property {string} name
 * @property {string} brief
 * @property {Call | null} caller
 * @property {number} bytes
 * @property {boolean} estimated
 * @property {Set<string>} places
 * @property {Map<string, Call>} callees
 */

/** @param {string} name @param {Call | null} caller @returns {Call} */
const newCall = (name, caller, brief = name) =>
  ({ name, brief, caller, bytes: 0, estimated: false, places: new Set(), callees: new Map() });

/**
 * Of a run of frames in the standard library, only the outermost is drawn.
 * @param {Profile} profile
 */
function buildCalls(profile) {
  const top = newCall("all", null);
  /** @param {{name: string, brief?: string, place?: string}[]} frames @param {number} bytes @param {boolean} estimated */
  function add(frames, bytes, estimated) {
    let call = top;
    top.bytes += bytes;
    top.estimated ||= estimated;
    for (const { name, brief, place } of frames) {
      const callee = call.callees.get(name) ?? newCall(name, call, brief);
      call.callees.set(name, callee);
      call = callee;
      call.bytes += bytes;
      call.estimated ||= estimated;
      if (place) call.places.add(place);
    }
  }
  for (const { stack, amount, estimated } of profile.groups) {
    const frames = framesOf(stack).filter((frame, i, all) => !(frame.standard && all[i + 1]?.standard));
    add(frames.reverse(), amount.bytes, estimated);
  }
  if (profile.unsampled.bytes) add([{ name: "[not sampled]" }], profile.unsampled.bytes, true);
  if (profile.omittedStacks) add([{ name: "[smaller stacks]" }], profile.omitted.bytes, false);
  return top;
}

/** @param {Call} call */
const largestFirst = (call) => [...call.callees.values()].sort((a, b) => b.bytes - a.bytes);

class Flame {
  /** @param {{label: string, hue: number, profile: Profile}[]} kinds */
  constructor(kinds) {
    this.kinds = kinds;
    this.kind = kinds[0];
    this.top = this.zoom = this.chosen = buildCalls(this.kind.profile);
    this.query = "";
    /** @type {Map<Call, HTMLButtonElement>} */
    this.boxes = new Map();
    this.switches = kinds.map((kind) => button("switch", kind.label, () => this.show(kind)));
    this.readout = element("p", "readout");
    this.readout.setAttribute("role", "status");
    this.graph = element("div", "graph");
    this.graph.onkeydown = (event) => this.move(event);
    this.graph.onmouseleave = () => this.describe(this.chosen);
    this.root = element("div", "flame", element("div", "switches", ...this.switches), this.readout, this.graph);
  }

  /** @param {{label: string, hue: number, profile: Profile}} kind */
  show(kind) {
    this.kind = kind;
    this.top = this.zoom = this.chosen = buildCalls(kind.profile);
    this.draw();
  }

  /** @param {Call} call */
  matches(call) {
    return this.query !== "" && call.caller !== null &&
      [call.name, ...call.places].some((word) => word.toLowerCase().includes(this.query));
  }

  /** @param {Call} call @returns {number} */
  matchedBytes(call) {
    if (this.matches(call)) return call.bytes;
    return [...call.callees.values()].reduce((sum, callee) => sum + this.matchedBytes(callee), 0);
  }

  /** @param {Call} call */
  describe(call) {
    const matched = this.query && !call.caller ? `; ${percent(this.matchedBytes(call), call.bytes)} matches` : "";
    this.readout.replaceChildren(
      element("strong", "", `${call.estimated ? "~" : ""}${size(call.bytes)}, ${percent(call.bytes, this.top.bytes)} `),
      call.brief + matched,
      element("span", "faint", ` ${[...call.places].slice(0, 3).map(baseName).join(" ")}`));
  }

  /** @param {Call} call */
  choose(call) {
    this.chosen = call;
    for (const [other, box] of this.boxes) box.tabIndex = other === call ? 0 : -1;
    this.describe(call);
  }

  /** @param {KeyboardEvent} event */
  move(event) {
    const { caller } = this.chosen;
    const row = caller ? largestFirst(caller) : [];
    /** @type {Record<string, Call | null | undefined>} */
    const targets = {
      ArrowUp: caller,
      ArrowDown: largestFirst(this.chosen).find((callee) => this.boxes.has(callee)),
      ArrowLeft: row[row.indexOf(this.chosen) - 1],
      ArrowRight: row[row.indexOf(this.chosen) + 1],
    };
    const target = event.altKey ? null : targets[event.key];
    if (!target) return;
    event.preventDefault();
    this.boxes.get(target)?.focus();
  }

  /** @param {Call} call @param {number} left @param {number} width @param {number} depth */
  addBox(call, left, width, depth) {
    const box = button(this.matches(call) ? "box match" : "box", call.brief, () => {
      this.zoom = this.chosen = call;
      this.draw();
      this.boxes.get(call)?.focus({ preventScroll: true });
    });
    const hash = [...call.name.slice(-40)].reduce((sum, letter) => (sum * 31 + letter.charCodeAt(0)) % 997, 7);
    box.style.cssText = `left: ${100 * left}%; width: ${100 * width}%; top: ${depth * BOX_HEIGHT_PX}px;
      --hue: ${this.kind.hue + (hash % 36)}`;
    box.onmousemove = () => this.describe(call);
    box.onfocus = () => this.choose(call);
    this.boxes.set(call, box);
  }

  /**
   * Returns how many levels there are.
   * @param {Call} call
   * @param {number} left
   * @param {number} depth
   */
  addBoxes(call, left, depth) {
    const width = call.bytes / this.zoom.bytes;
    if (!(width >= NARROWEST_BOX)) return depth;
    this.addBox(call, left, width, depth);
    let levels = depth + 1;
    for (const callee of largestFirst(call)) {
      levels = Math.max(levels, this.addBoxes(callee, left, depth + 1));
      left += callee.bytes / this.zoom.bytes;
    }
    return levels;
  }

  draw() {
    this.boxes.clear();
    const callers = [];
    for (let call = this.zoom.caller; call; call = call.caller) callers.unshift(call);
    callers.forEach((call, depth) => this.addBox(call, 0, 1, depth));
    const levels = this.addBoxes(this.zoom, 0, callers.length);
    const floor = element("div", "");
    floor.style.height = `${levels * BOX_HEIGHT_PX}px`;
    this.graph.replaceChildren(floor, ...this.boxes.values());
    this.switches.forEach((each, i) => each.setAttribute("aria-pressed", `${this.kinds[i] === this.kind}`));
    this.choose(this.chosen);
  }
}
