// What each section of the page lists. A function returns null where there is nothing to say.

/**
 * @typedef {object} Section
 * @property {string} id
 * @property {string} heading
 * @property {string} about
 * @property {Table} table
 * @property {string[]} [cuts] what is left out
 */

/** @param {Stack} stack */
function stackTitle(stack, remark = "") {
  const { name, place, via, callers } = originOf(stack);
  const below = [remark, via && `through ${via}`, callers && `called from ${callers}`];
  return { name, place, below: below.filter(Boolean).join(" · ") };
}

/** @param {Amount} amount @param {number} part @param {number} whole @param {boolean} estimated */
function measured(amount, part, whole, estimated = false) {
  const about = estimated ? "~" : "";
  return {
    figures: [about + size(amount.bytes), percent(part, whole), about + number(amount.blocks)],
    share: part / whole,
  };
}

/** @param {Profile} profile */
const profileCuts = ({ omitted, omittedStacks, unsampled }) => [
  omittedStacks ? `Not listed: ${count(omittedStacks, "smaller stack")}, with ${inFull(omitted)}.` : "",
  unsampled.blocks ? `No sampled stack accounts for ${data.exact ? "" : "about "}${size(unsampled.bytes)}.` : "",
];

/** @param {LostGroup} group */
function leakDetail({ amount, estimated, stack, leak }) {
  const tests = leak.tests.map((test) => `${test.name} (${size(test.amount.bytes)})`);
  if (leak.testCount > tests.length) tests.push(`and ${number(leak.testCount - tests.length)} more`);
  return [
    facts([
      [leak.indirect ? "Indirect leak" : "Direct leak", (estimated ? "about " : "") + inFull(amount)],
      ["Holds", leak.holds.blocks ? inFull(leak.holds) : ""],
      ["Heads", leak.cycles ? count(leak.cycles, "lost cycle") : ""],
      ["Reclaimed", leak.reclaimed.blocks && !estimated ? inFull(leak.reclaimed) : ""],
      ["Process", leak.process],
      ["Tests", tests.join(", ")],
      ["One block", leak.address ?? ""],
    ]),
    stackList(stack),
  ];
}

/** @param {LostGroup} group @returns {Row} */
function leakRow(group) {
  const { amount, estimated, stack, leak } = group;
  const whole = { bytes: amount.bytes + leak.holds.bytes, blocks: amount.blocks + leak.holds.blocks };
  const others = leak.testCount > 1 ? ` and ${count(leak.testCount - 1, "other")}` : "";
  const holds = leak.holds.blocks ? `${size(amount.bytes)} that holds ${size(leak.holds.bytes)}` : "";
  return {
    ...measured(whole, whole.bytes, data.lost.total.bytes, estimated),
    title: () => stackTitle(stack, holds),
    aside: leak.testCount ? `${leak.tests[0].name}${others}\n${leak.process}` : leak.process,
    words: () => [...wordsOf(stack), leak.process, leak.address ?? "", ...leak.tests.map((test) => test.name)],
    detail: () => leakDetail(group),
  };
}

/** @param {boolean} indirect @returns {Section | null} */
function leaksSection(indirect) {
  const rows = data.lost.groups.filter((group) => group.leak.indirect === indirect).map(leakRow);
  if (indirect ? rows.length === 0 : data.lost.total.blocks === 0) return null;
  return {
    id: indirect ? "indirect" : "leaks",
    heading: indirect ? "Lost with them" : "What was lost",
    about: indirect
      ? "Indirect leaks: only lost blocks point to these, so they usually need no fix of their own."
      : "Direct leaks, largest first. Each counts what was lost with it. Open a row for its stack.",
    table: {
      figures: ["Size", "Share", "Blocks"],
      title: "Allocated at",
      aside: data.testCount ? "Test and process" : "Process",
      rows,
      leads: !indirect,
    },
    cuts: indirect ? [] : profileCuts(data.lost),
  };
}

/** @returns {Section | null} */
function testsSection() {
  if (data.testCount === 0 || data.tests.length === 0) return null;
  const rows = data.tests.map(({ name, amount }) => ({
    ...measured(amount, amount.bytes, data.lost.total.bytes),
    title: () => ({ name }),
    aside: "",
    words: () => [name],
  }));
  return {
    id: "tests",
    heading: "Which tests leaked",
    about: `${count(data.testCount, "test")} ran. A block counts for the test that allocated it.`,
    table: { figures: ["Lost", "Share", "Blocks"], title: "Test", aside: "", rows },
  };
}

/** @param {Holder} holder @param {number} wholeBytes @param {number} depth @returns {Row} */
function holderRow({ label, brief, amount, address, stack, children }, wholeBytes, depth) {
  const { name, place, callers } = originOf(stack);
  return {
    ...measured(amount, amount.bytes, wholeBytes),
    title: () => ({ name: brief, below: name && `from ${name} ${place}${callers && ` ‹ ${callers}`}` }),
    aside: address ?? "",
    words: () => [label, address ?? "", ...wordsOf(stack)],
    detail: stack.length && !children.length ? () => [stackList(stack)] : undefined,
    children: children.map((child) => holderRow(child, wholeBytes, depth + 1)),
    open: children.length > 0 && depth < 3 && amount.bytes * 8 > wholeBytes,
  };
}

/** @returns {Section | null} */
function holdersSection() {
  if (data.trees.length === 0) return null;
  const tops = data.trees.length === 1 ? data.trees[0].children : data.trees;
  const wholeBytes = Math.max(data.reachable.bytes, tops.reduce((sum, top) => sum + top.amount.bytes, 0));
  const omitted = data.leaksFirst ? data.processes.length - data.trees.length : 0;
  if (tops.length === 0) return null;
  return {
    id: "holders",
    heading: data.leaksFirst ? "Who holds the rest" : "Who holds the memory",
    about: "A row retains what would be freed if it let go. Give its address to “tracegc why” for the path.",
    table: {
      figures: ["Retained", "Share", "Blocks"],
      title: "Holder",
      aside: "Address",
      rows: tops.map((top) => holderRow(top, wholeBytes, 0)),
      leads: !data.leaksFirst,
    },
    cuts: [omitted ? `Not listed: ${count(omitted, "smaller process")} of ${number(data.processes.length)}.` : ""],
  };
}

/** @param {Profile} profile @param {keyof Amount} measure @returns {Table} */
const profileTable = (profile, measure) => ({
  figures: ["Size", "Share", "Blocks"],
  title: "Allocated at",
  aside: "",
  rows: profile.groups.map(({ amount, stack }) => ({
    ...measured(amount, amount[measure], profile.total[measure]),
    title: () => stackTitle(stack),
    aside: "",
    words: () => wordsOf(stack),
    detail: () => [stackList(stack)],
  })),
});

/** @returns {Section | null} */
function heldSection() {
  if (!data.recorded || data.live.groups.length === 0) return null;
  return {
    id: "held",
    heading: "What was still allocated",
    about: "At the last record, reachable or not. These are estimates from samples.",
    table: profileTable(data.live, "bytes"),
  };
}

/** @returns {Section[]} */
function usageSections() {
  if (!data.usage) return [];
  const { process, peak, allocated } = data.usage;
  return [{
    id: "peak",
    heading: "Who held the peak",
    about: `${inFull(peak.total)} were allocated at once, in ${process}.`,
    table: profileTable(peak, "bytes"),
    cuts: profileCuts(peak),
  }, {
    id: "allocated",
    heading: "Who allocates most often",
    about: `${inFull(allocated.total)} in all, freed or not. The share is of the blocks.`,
    table: profileTable(allocated, "blocks"),
    cuts: profileCuts(allocated),
  }];
}

/** @returns {Section | null} */
function processesSection() {
  if (data.processes.length < 2) return null;
  const wholeBytes = data.processes.reduce((sum, { lost }) => sum + lost.bytes, 0);
  const rows = [...data.processes].sort((a, b) => b.lost.bytes - a.lost.bytes).map((process) => ({
    ...measured(process.lost, process.lost.bytes, wholeBytes),
    title: () => ({ name: process.name, below: process.command }),
    aside: data.recorded ? "" : `${size(process.reachable.bytes)} reachable`,
    words: () => [process.name, process.command],
    detail: () => [facts([["Command", process.command], ["Lost", inFull(process.lost)]])],
  }));
  return {
    id: "processes",
    heading: "Processes",
    about: `${count(rows.length, "process")}${data.known.blocks ? ", before the baseline is applied" : ""}.`,
    table: { figures: ["Lost", "Share", "Blocks"], title: "Process", aside: data.recorded ? "" : data.exact ? "At exit" : "When asked", rows },
  };
}

/** @param {string} id @param {string} heading @param {string} about @param {Incident[]} incidents
 * @returns {Section | null} */
function incidentsSection(id, heading, about, incidents) {
  const rows = incidents.map(({ text, stacks }) => ({
    figures: [],
    share: 0,
    title: () => ({ name: text }),
    aside: "",
    words: () => [text, ...stacks.flatMap(({ stack }) => wordsOf(stack))],
    detail: stacks.length
      ? () => stacks.flatMap(({ title, stack }) => [element("h3", "", title), stackList(stack)])
      : undefined,
    open: incidents.length === 1,
  }));
  return rows.length ? { id, heading, about, table: { figures: [], title: "", aside: "", rows } } : null;
}

/**
 * The verdict's causes come first.
 * @returns {Section[]}
 */
function allSections() {
  const leaks = [leaksSection(false), testsSection(), leaksSection(true)];
  const notes = data.notes.map((text) => ({ text, stacks: [] }));
  return [
    incidentsSection("bad-frees", "Bad calls to free", "Each ended its process.", data.badFrees),
    ...(data.leaksFirst ? leaks : [holdersSection()]),
    incidentsSection("descriptors", "Descriptors left open", "", data.descriptors ?? []),
    incidentsSection("excused", "What the verdict leaves out", "", notes),
    heldSection(),
    ...usageSections(),
    processesSection(),
    ...(data.leaksFirst ? [holdersSection()] : leaks),
  ].flatMap((section) => section ?? []);
}
