// The forks of all suites over time, in one lane for each fork number.

/** @typedef {{suite: SuiteRun, fork: ForkLife, span: Span, element: HTMLElement}} Block */

const MOST_ZOOM = 512;
const KINDS = ["start-up", "computing", "waiting", "idle", "confirmation", "failed"];

class Timeline {
  zoom = 1;
  /** @type {Block[][]} each in order of time */
  lanes = [];
  /** @type {Block | undefined} */
  chosen;
  axis = el("div", { class: "lane axis", "aria-hidden": "true" });
  sheet = el("div", { class: "sheet" }, this.axis);
  window = el("div", { class: "window" }, this.sheet);
  labels = el("div", { class: "labels", "aria-hidden": "true" }, el("div"));
  details = el(
    "div",
    { class: "details", "aria-live": "polite" },
    aside("Choose a block for its details. Arrow keys move between blocks, and + and − zoom."),
  );

  /** @param {Run} run */
  constructor(run) {
    this.origin = run.suites[0].start;
    const forks = run.suites.flatMap((suite) => suite.forks.map((fork) => ({ suite, fork })));
    this.length =
      Math.max(
        most(run.suites, (suite) => suite.start + suite.seconds),
        most(forks, ({ fork }) => fork.end),
      ) - this.origin;
    if (run.suites.length > 1) this.addSuites(run.suites);
    forks.sort((a, b) => a.fork.number - b.fork.number || a.fork.start - b.fork.start);
    for (const number of new Set(forks.map(({ fork }) => fork.number))) {
      this.addLane(
        number,
        forks.filter(({ fork }) => fork.number === number),
      );
    }
    this.sheet.addEventListener("keydown", (event) => this.press(event));
    this.sheet.addEventListener("focusin", ({ target }) =>
      this.choose(this.lanes.flat().find((block) => block.element === target)),
    );
    this.lanes[0]?.[0].element.setAttribute("tabindex", "0");
    this.drawAxis();
  }

  /** @param {number} start @param {number} seconds */
  place(start, seconds) {
    return `left:${(100 * (start - this.origin)) / this.length}%;width:${(100 * seconds) / this.length}%`;
  }

  /** @param {string} label */
  row(label) {
    this.labels.append(el("div", {}, label));
    return this.sheet.appendChild(el("div", { class: "lane", role: "group", "aria-label": label }));
  }

  /** @param {SuiteRun[]} suites */
  addSuites(suites) {
    /** @type {{end: number, element: HTMLElement}[]} */
    const rows = [];
    for (const { name, start, seconds } of suites) {
      const row = rows.find(({ end }) => end <= start) ?? { end: 0, element: this.row("suites") };
      if (!rows.includes(row)) rows.push(row);
      row.end = start + seconds;
      row.element.append(el("span", { class: "suite", style: this.place(start, seconds), title: name }, name));
    }
  }

  /** @param {number} number @param {{suite: SuiteRun, fork: ForkLife}[]} forks */
  addLane(number, forks) {
    const row = this.row(`fork ${number}`);
    /** @type {Block[]} */
    const blocks = [];
    for (const { suite, fork } of forks) {
      const startUp = (fork.spans[0]?.start ?? fork.end) - fork.start;
      row.append(
        el("span", { class: "idle", style: this.place(fork.start, fork.end - fork.start) }),
        el("span", {
          class: "start-up",
          style: this.place(fork.start, startUp),
          title: `start-up, ${duration(startUp)}`,
        }),
      );
      for (const span of fork.spans) {
        const name = suite.classes[span.class].name;
        const title = `${name}, ${duration(span.seconds)}`;
        const style = `${this.place(span.start, span.seconds)};--busy:${100 - (100 * span.waiting) / (span.seconds || 1)}%`;
        const isWide = span.seconds > this.length / 200;
        const kind = `block${isWide ? " wide" : ""}${fork.confirms ? " confirmation" : ""}${span.failed ? " failed" : ""}`;
        // Laying out text takes most of the time, and few blocks have room for any.
        const label = span.seconds > this.length / 1000 && el("span", {}, name.slice(name.lastIndexOf(".") + 1));
        const element = el(
          "span",
          { class: kind, style, title, role: "button", "aria-label": title, tabindex: "-1" },
          label,
        );
        blocks.push({ suite, fork, span, element: row.appendChild(element) });
      }
    }
    if (blocks.length > 0) this.lanes.push(blocks);
  }

  drawAxis() {
    const rough = this.length / (this.zoom * Math.max(2, Math.min(innerWidth, 1100) / 130));
    const power = 10 ** Math.floor(Math.log10(rough));
    const step = power * ([1, 2, 5].find((factor) => factor * power >= rough) ?? 10);
    const digits = Math.max(0, -Math.floor(Math.log10(step)));
    const ticks = Array.from({ length: Math.ceil(this.length / step) }, (_, index) => index * step);
    this.axis.replaceChildren(
      ...ticks.map((at) => el("span", { style: this.place(this.origin + at, step) }, `${at.toFixed(digits)} s`)),
    );
  }

  /** @param {number} factor */
  zoomBy(factor) {
    const { scrollLeft, clientWidth, scrollWidth } = this.window;
    const span = this.chosen?.span;
    const centre = span
      ? (span.start + span.seconds / 2 - this.origin) / this.length
      : (scrollLeft + clientWidth / 2) / scrollWidth;
    this.zoom = Math.min(MOST_ZOOM, Math.max(1, this.zoom * factor));
    this.sheet.style.width = `${100 * this.zoom}%`;
    this.window.scrollLeft = centre * clientWidth * this.zoom - clientWidth / 2;
    this.drawAxis();
  }

  /** @param {KeyboardEvent} event */
  press(event) {
    const { chosen, lanes } = this;
    if (!chosen || event.ctrlKey || event.metaKey || event.altKey) return;
    const row = lanes.findIndex((lane) => lane.includes(chosen));
    const place = lanes[row].indexOf(chosen);
    const beside = (/** @type {Block[]} */ lane = []) =>
      lane.findLast(({ span }) => span.start <= chosen.span.start) ?? lane[0];
    /** @type {Record<string, () => void>} */
    const actions = {
      ArrowLeft: () => lanes[row][place - 1]?.element.focus(),
      ArrowRight: () => lanes[row][place + 1]?.element.focus(),
      ArrowUp: () => beside(lanes[row - 1])?.element.focus(),
      ArrowDown: () => beside(lanes[row + 1])?.element.focus(),
      "+": () => this.zoomBy(2),
      "=": () => this.zoomBy(2),
      "-": () => this.zoomBy(1 / 2),
    };
    if (event.key in actions) event.preventDefault();
    actions[event.key]?.();
  }

  /** @param {Block | undefined} block */
  choose(block) {
    if (!block) return;
    const previous = (this.chosen ?? this.lanes[0][0]).element;
    previous.tabIndex = -1;
    previous.classList.remove("chosen");
    this.chosen = block;
    block.element.tabIndex = 0;
    block.element.classList.add("chosen");
    this.details.replaceChildren(blockDetails(block, this.origin));
  }

  /** Dims the blocks that do not match, and returns those that do. @param {string} query */
  search(query) {
    const has = (/** @type {{name: string}} */ { name }) => name.toLowerCase().includes(query);
    return this.lanes.flat().filter(({ suite, span, element }) => {
      const owner = suite.classes[span.class];
      return !element.classList.toggle("dimmed", !has(owner) && !owner.tests.some(has));
    });
  }
}

/** @param {Block} block @param {number} origin */
function blockDetails({ suite, fork, span }, origin) {
  const owner = suite.classes[span.class];
  const part =
    span.tests < owner.tests.length
      ? `${span.tests} of its ${count(owner.tests.length, "test")}`
      : count(span.tests, "test");
  const role = `${fork.confirms ? ", as a confirmation" : ""}${span.failed ? ", and failed" : ""}`;
  const slowest = owner.tests.toSorted((a, b) => b.seconds - a.seconds).slice(0, 3);
  return el(
    "div",
    {},
    el("b", {}, testName(owner.name)),
    el(
      "p",
      {},
      `Ran ${part} in fork ${fork.number} of ${suite.name}, from ${duration(span.start - origin)} on${role}.`,
    ),
    el(
      "p",
      {},
      `${duration(span.seconds)}: ${duration(span.seconds - span.waiting)} computing and ${duration(span.waiting)} waiting. Set-up took ${duration(span.setup)} of it.`,
    ),
    owner.selected_since && el("p", {}, `Selected since ${owner.selected_since}.`),
    slowest.length > 0 &&
      aside(`Its slowest: ${slowest.map((test) => `${test.name} (${duration(test.seconds)})`).join(", ")}`),
  );
}

/** @param {Run} run */
function timelineView(run) {
  if (run.suites.every((suite) => suite.forks.length === 0)) return null;
  const timeline = new Timeline(run);
  const status = el("span", { class: "aside", role: "status" });
  /** @type {Block[]} */
  let matches = [];
  const search = searchBox("Find a class or test", (query) => {
    matches = timeline.search(query);
    status.textContent = query && `${matches.length} found; Enter goes to the next`;
  });
  search.addEventListener("keydown", ({ key }) => {
    if (key !== "Enter") return;
    const next = (timeline.chosen && matches[matches.indexOf(timeline.chosen) + 1]) ?? matches[0];
    timeline.choose(next);
    next?.element.scrollIntoView({ block: "nearest", inline: "center" });
  });
  const zoom = (/** @type {string} */ label, /** @type {number} */ factor) =>
    button(label, () => timeline.zoomBy(factor));
  return section(
    "timeline",
    "Timeline",
    el("div", { class: "controls" }, search, zoom("Zoom in", 2), zoom("Zoom out", 1 / 2), zoom("Fit", 0), status),
    el("div", { class: "chart" }, timeline.labels, timeline.window),
    el(
      "ul",
      { class: "legend" },
      KINDS.map((kind) => el("li", {}, el("span", { class: kind }), kind)),
    ),
    timeline.details,
  );
}
