// The findings, as report/output/html_data.c writes them. The scripts share one scope, in the order
// of report/output/html.c.
"use strict";

/**
 * @typedef {{bytes: number, blocks: number}} Amount
 * @typedef {{name: string, amount: Amount}} NamedAmount
 * @typedef {{name: string, brief: string, place: string, inlined: boolean, standard: boolean}} Frame
 * @typedef {number[]} Stack indexes of frames, innermost first
 * @typedef {{indirect: boolean, cycles: number, holds: Amount, reclaimed: Amount, process: string,
 *   address: string | null, tests: NamedAmount[], testCount: number}} Leak
 * @typedef {{amount: Amount, estimated: boolean, stack: Stack}} Group
 * @typedef {Group & {leak: Leak}} LostGroup
 * @typedef {{total: Amount, unsampled: Amount, omitted: Amount, omittedStacks: number,
 *   groups: Group[]}} Profile
 * @typedef {{label: string, brief: string, amount: Amount, address: string | null, stack: Stack,
 *   children: Holder[]}} Holder
 * @typedef {{name: string, command: string, lost: Amount, reachable: Amount}} Process
 * @typedef {{time: number, resident: number | null, heap: number | null, live: number | null,
 *   reclaimed: number | null}} Point
 * @typedef {{name: string, processes: number, killed: number, points: Point[]}} Timeline
 * @typedef {{text: string, stacks: {title: string, stack: Stack}[]}} Incident
 */

/**
 * @typedef {object} Findings
 * @property {string} subject
 * @property {boolean} leaksFirst
 * @property {boolean} exact
 * @property {string[]} gaps
 * @property {Frame[]} frames
 * @property {Amount} direct
 * @property {Amount} indirect
 * @property {Amount} reclaimed
 * @property {Amount} suppressed
 * @property {Amount} known
 * @property {Amount} reachable
 * @property {Omit<Profile, "groups"> & {groups: LostGroup[]}} lost
 * @property {Profile} live
 * @property {Holder[]} trees one for each of the largest processes, or for `top`, one of them all
 * @property {Process[]} processes
 * @property {boolean} recorded from records: `live` is what was allocated, and there are no trees
 * @property {Timeline[]} timelines
 * @property {number} testCount of the marked ones
 * @property {NamedAmount[]} tests those that leak
 * @property {string[]} notes
 * @property {Incident[]} badFrees
 * @property {Incident[]} [descriptors]
 * @property {{process: string, peak: Profile, allocated: Profile}} [usage]
 */

/** @param {string} id */
const byId = (id) => /** @type {HTMLElement} */ (document.getElementById(id));

/** @type {Findings} */
const data = JSON.parse(byId("data").textContent ?? "");

/** @param {Stack} stack */
const framesOf = (stack) => stack.map((index) => data.frames[index]);

/** @param {Stack} stack */
const wordsOf = (stack) => framesOf(stack).flatMap((frame) => [frame.name, frame.place]);
