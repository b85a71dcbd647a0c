// Reads the pages that page.bash has made in the working folder, as a person would.
"use strict";

const assert = require("assert/strict");
const fs = require("fs");
const { Browser } = require("./browser.js");

const PHONE = { width: 360, height: 740 };
const inFull = ({ bytes, blocks }) =>
  `${bytes.toLocaleString("en")} byte${bytes === 1 ? "" : "s"} in ${blocks.toLocaleString("en")} block`;
const read = (name) => fs.readFileSync(name, "utf8");

let browser;
const open = (name, view) => browser.open(`${process.cwd()}/${name}.html`, view);
const text = async (selector) => (await browser.texts(selector)).join("\n");
const focused = () => browser.run(() => document.activeElement.className);

const claims = {
  async "the text, the JSON and the page agree on every total"() {
    for (const name of ["hostile", "stacks", "shapes", "crowd", "suppressed"]) {
      const report = JSON.parse(read(`${name}.json`));
      await open(name);
      const header = await text("header");
      for (const total of ["lost", "direct", "indirect", "reclaimed", "suppressed", "in_baseline", "peak"])
        for (const shown of report[total]?.blocks ? [header, read(`${name}.txt`)] : [])
          assert.ok(shown.includes(inFull(report[total])), `${total} of ${name}`);
      if (report.reachable.blocks) assert.ok(header.includes(inFull(report.reachable)));
    }
  },

  async "only a clean run is green"() {
    const verdicts = {
      clean: /^good No leaks$/,
      suppressed: /^warning Nothing new: 77 bytes in 1 block lost, all suppressed$/,
      crashed: /^warning No verdict/,
      misused: /^bad A bad call to free/,
    };
    for (const [name, verdict] of Object.entries(verdicts)) {
      await open(name);
      assert.match(`${await browser.run(() => document.body.className)} ${await text("h1")}`, verdict);
    }
    assert.match(await text("#bad-frees"), /This call.*free_twice.*first freed at.*first_free.*allocated at.*make/);
    await open("crashed");
    assert.match(await text("body"), /killed by signal 6/);
    assert.doesNotMatch(await text("body"), /Nothing|No leaks/);
  },

  async "a hostile name is only text"() {
    await open("hostile");
    assert.ok((await text("#holders")).includes("</script><img"));
    assert.ok(await browser.run(() => !document.querySelector("img") && !window.broken));
  },

  async "a row counts what it holds, and stays short"() {
    await open("shapes");
    assert.match(await text("#leaks .headings"), /^Size Share Blocks Allocated at Process$/);
    assert.match(await text("#leaks summary"), /^9.0 MiB 100.0% 6 void lose_index<...>\(...\) .*24 B that holds.* shapes \(pid/);
    await browser.click("#indirect summary");
    await browser.click("#leaks summary");
    assert.match(await text("#leaks .frame"), /^#0 void lose_index.*\n#1 main/);
    assert.match(await text("#indirect .stack"), /^\d+ frames inside the standard library #\d+ /);
    for (const { height } of await browser.boxes(".row, .frame")) assert.ok(height < 70);
    await browser.click("#indirect .fold");
    assert.match(await text("#indirect .frame"), /^#0 /);
    await browser.click("#leaks .name.link");
    assert.match(await text("#leaks .frame"), /lose_index<std::map</);
  },

  async "what is cut is counted"() {
    await open("stacks");
    assert.match(await text("#leaks .cut"), /100 smaller stacks, with 5,050 bytes in 100 blocks/);
    await browser.click("#leaks .more");
    assert.match(await text("#leaks .more"), /212 of 5,000 rows/);
    await open("crowd");
    assert.match(await text("#holders .cut"), /3 smaller processes of 53/);
    assert.match(await text("#leaks summary"), /t51 and 50 others conduct \(pid \d+\) and 50 others/);
    assert.match(await text("#tests .rows .row"), /^51 B 3.8% 1 t51\n50 B/);
  },

  async "top leads with the holders and their addresses"() {
    await open("top");
    assert.match(await text("h1"), /held, the most by global orders/);
    assert.ok((await browser.boxes("#holders summary"))[0].y < 450);
    assert.match(await text("#holders .row"), /^Retained Share Blocks Holder Address\n.*\n.* 78.4% 40 .* 0x200000000000\n/);
  },

  async "the flame graph is to scale, and hovering moves nothing"() {
    await open("shapes", PHONE);
    await browser.hover(".box", "all");
    const before = await browser.boxes(".box, .readout");
    await browser.hover(".box", "lose_index");
    assert.deepEqual(await browser.boxes(".box, .readout"), before);
    await open("top");
    await browser.click(".switch", "Lost");
    const width = async (name) => (await browser.boxes(".box"))[(await browser.texts(".box")).indexOf(name)].width;
    assert.ok((await width("shop::pair_up(int)")) < (await width("all")) / 4);
    await browser.click(".box", "pair_up");
    assert.equal(await width("shop::pair_up(int)"), await width("all"));
    assert.match(await text(".readout"), /^64 B, 11.3% shop::pair_up/);
  },

  async "the keyboard reaches the first row at once, and the flame graph is one stop"() {
    await open("stacks");
    await browser.press("Tab");
    await browser.press("Tab");
    assert.equal(await focused(), "row");
    await browser.press("Enter");
    assert.match(await text("#leaks .detail"), /Direct leak 5,100 bytes/);
    await browser.click(".box", "all");
    await browser.press("ArrowDown");
    assert.match(await text(".readout"), /main/);
    assert.equal((await browser.texts(".box:not([tabindex='-1'])")).length, 1);
  },

  async "a search is counted, and Back finds it as it was"() {
    await open("stacks");
    await browser.search("LOSE_510");
    const found = async () => [await text("#matches"), (await browser.texts("#leaks summary")).length,
      await browser.run(() => document.getElementById("search").value)];
    assert.deepEqual(await found(), ["2 matching rows", 2, "LOSE_510"]);
    await open("clean");
    await browser.back();
    assert.deepEqual(await found(), ["2 matching rows", 2, "LOSE_510"]);
    await open("top");
    await browser.search("add_note");
    assert.match(await text("#holders .match"), /^19.5 KiB/);
    assert.match(await text(".readout"), /92.0% matches/);
    assert.doesNotMatch(await text("#holders"), /mapping/);
  },

  async "a phone shows every figure, and nothing spills"() {
    for (const name of ["shapes", "crowd", "hostile"]) {
      await open(name, PHONE);
      await browser.search("a");
      assert.equal(await browser.run(() => document.documentElement.scrollWidth), PHONE.width);
      assert.match(await text("#leaks summary .figures"), /B [\d.]+% \d/);
      for (const { width } of await browser.boxes(".rows .what")) assert.ok(width === 0 || width > 250);
      for (const { height } of await browser.boxes(".switch")) assert.ok(height > 36 && height < 48);
    }
  },
};

(async () => {
  browser = await Browser.start(`${process.cwd()}/profile`);
  for (const [name, claim] of Object.entries(claims)) {
    try {
      await claim();
      assert.deepEqual(browser.errors.splice(0), []);
    } catch (error) {
      console.log(`${name}: ${error.stack.slice(0, 1200)}`);
      process.exitCode = 1;
    }
  }
  await browser.stop();
})();
