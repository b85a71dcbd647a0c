// Drives Chromium over its debugging pipe, with real keys, pointers and window sizes.
"use strict";

const { spawn } = require("child_process");

const FLAGS = ["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync",
  "--disable-background-networking", "--disable-component-update", "--remote-debugging-pipe",
  "--host-resolver-rules=MAP * ~NOTFOUND"];
const KEY_CODES = { Tab: 9, Enter: 13, ArrowDown: 40, ArrowRight: 39 };

class Browser {
  static async start(profile) {
    const browser = new Browser();
    const flags = [...FLAGS, `--user-data-dir=${profile}`, ...(process.getuid() ? [] : ["--no-sandbox"])];
    browser.process = spawn("chromium", flags, { stdio: ["ignore", "ignore", "ignore", "pipe", "pipe"] });
    browser.process.stdio[4].setEncoding("utf8").on("data", (text) => browser.receive(text));
    const { targetId } = await browser.send("Target.createTarget", { url: "about:blank" });
    browser.session = (await browser.send("Target.attachToTarget", { targetId, flatten: true })).sessionId;
    await browser.send("Runtime.enable");
    return browser;
  }

  waiting = new Map();
  errors = [];
  unread = "";
  sent = 0;

  receive(text) {
    const messages = (this.unread + text).split("\0");
    this.unread = messages.pop();
    for (const { id, method, params, result, error } of messages.map((each) => JSON.parse(each))) {
      if (method === "Runtime.exceptionThrown") this.errors.push(params.exceptionDetails.exception.description);
      this.waiting.get(id)?.(error ? Promise.reject(new Error(error.message)) : result);
    }
  }

  send(method, params = {}) {
    const id = ++this.sent;
    this.process.stdio[3].write(`${JSON.stringify({ id, method, params, sessionId: this.session })}\0`);
    return new Promise((resolve) => this.waiting.set(id, resolve));
  }

  async stop() {
    const closed = new Promise((resolve) => this.process.on("exit", resolve));
    this.session = undefined;
    this.send("Browser.close");
    await closed;
  }

  // Calls a function in the page.
  async run(action, ...values) {
    const expression = `(${action})(...${JSON.stringify(values)})`;
    const { result, exceptionDetails } = await this.send("Runtime.evaluate", { expression, returnByValue: true });
    if (exceptionDetails) throw new Error(exceptionDetails.exception.description);
    return result.value;
  }

  async open(path, { width = 1280, height = 800, scheme = "light" } = {}) {
    await this.send("Emulation.setDeviceMetricsOverride", { width, height, deviceScaleFactor: 1, mobile: width < 600 });
    await this.send("Emulation.setEmulatedMedia", { features: [{ name: "prefers-color-scheme", value: scheme }] });
    const url = `file://${path}?${this.sent}`;
    await this.send("Page.navigate", { url });
    await this.arrive(url);
  }

  async arrive(url) {
    const there = (wanted) => location.href === wanted && document.readyState === "complete";
    while (!(await this.run(there, new URL(url).href).catch(() => false)))
      await new Promise((resolve) => setTimeout(resolve, 10));
  }

  async back() {
    const { currentIndex, entries } = await this.send("Page.getNavigationHistory");
    await this.send("Page.navigateToHistoryEntry", { entryId: entries[currentIndex - 1].id });
    await this.arrive(entries[currentIndex - 1].url);
  }

  async press(key) {
    const event = { key, windowsVirtualKeyCode: KEY_CODES[key], text: key === "Enter" ? "\r" : undefined };
    await this.send("Input.dispatchKeyEvent", { type: "keyDown", ...event });
    await this.send("Input.dispatchKeyEvent", { type: "keyUp", ...event });
  }

  // Moves to the first element that fits the selector and holds the text.
  async hover(selector, text = "") {
    const point = await this.run((wanted, words) => {
      const found = [...document.querySelectorAll(wanted)].find((each) => each.textContent.includes(words));
      found.scrollIntoView({ block: "nearest" });
      const { x, y, width, height } = found.getBoundingClientRect();
      return { x: x + width / 2, y: y + height / 2 };
    }, selector, text);
    await this.send("Input.dispatchMouseEvent", { type: "mouseMoved", ...point });
    return point;
  }

  async click(selector, text) {
    const point = await this.hover(selector, text);
    for (const type of ["mousePressed", "mouseReleased"])
      await this.send("Input.dispatchMouseEvent", { type, ...point, button: "left", clickCount: 1 });
  }

  async search(text) {
    await this.click("#search");
    await this.run(() => document.activeElement.select());
    await this.send("Input.insertText", { text });
  }

  // What a reader sees in each element that fits the selector.
  texts(selector) {
    return this.run((wanted) =>
      [...document.querySelectorAll(wanted)].map((each) => each.innerText.replace(/\s+/g, " ").trim()), selector);
  }

  boxes(selector) {
    return this.run((wanted) => [...document.querySelectorAll(wanted)].map((each) => {
      const { x, y, width, height } = each.getBoundingClientRect();
      return { x, y: y + scrollY, width, height };
    }), selector);
  }
}

module.exports = { Browser };
