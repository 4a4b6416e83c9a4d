// The first screen: the result, what failed, what would help, and what more hardware would give.

const RESULTS = { unknown: "Ran as stock", passed: "Passed", cancelled: "Cancelled", failed: "Failed" };
const ADVICE_SHOWN = 5;

/** @param {Run} run @param {ListedTest[]} tests */
function resultView(run, tests) {
  const tile = (/** @type {string} */ title, /** @type {string} */ value, /** @type {string} */ note) =>
    el("div", { class: "tile" }, el("dt", {}, title), el("dd", {}, value), el("dd", { class: "aside" }, note));
  const outcomes = ["failed", "flaky", "skipped"].flatMap((outcome) => {
    const number = sum(tests, ({ test }) => Number(test.outcome === outcome));
    return number ? [`${number.toLocaleString("en")} ${outcome}`] : [];
  });
  const speedUp = `an estimated ${(1 + run.saved / run.seconds).toFixed(1)}x as fast as stock`;
  const next = run.forecast ? `a next full run: about ${duration(run.forecast.seconds)}` : "";
  const tiles = el(
    "dl",
    { class: "tiles" },
    tile("Wall time", duration(run.seconds), next),
    tile("Time saved", run.saved ? duration(run.saved) : "None", run.saved ? speedUp : "by more forks"),
    tile("Tests", tests.length.toLocaleString("en"), outcomes.join(", ")),
    run.bound && tile("Bounded by", run.bound, ""),
  );
  return section(
    "result",
    "Result",
    run.suites.length > 0 && tiles,
    run.suites.length === 1 && run.suites[0].plan && aside(`The plan: ${run.suites[0].plan}.`),
    run.suites.length > 1 && suitesTable(run.suites),
    run.stepped_aside.map(({ suite, reason }) =>
      el("p", { class: "warning" }, `${suite} ran as stock, because ${reason}.`),
    ),
  );
}

/** @param {SuiteRun[]} suites */
function suitesTable(suites) {
  /** @type {Column<SuiteRun>[]} */
  const columns = [
    { title: "Suite", cell: (suite) => el("span", {}, suite.name, " ", badge(suite.result)) },
    numberColumn("Time", (suite) => suite.seconds, duration),
    { title: "Plan", cell: (suite) => suite.plan ?? "no change affects it" },
    { title: "Bounded by", cell: (suite) => suite.bound },
  ];
  return table(
    "Suites",
    columns,
    suites.toSorted((a, b) => b.seconds - a.seconds),
  );
}

/** @param {Ending | Outcome} word */
function badge(word) {
  return el("span", { class: `badge ${word}` }, word);
}

/** @param {Run} run @param {ListedTest[]} tests */
function failuresView(run, tests) {
  const faults = run.suites.flatMap((suite) => suite.faults);
  const failed = tests.filter(({ test }) => test.outcome === "failed");
  /** @type {Column<ListedTest>[]} */
  const columns = [{ title: "Test", cell: testCell }];
  return (
    faults.length + failed.length > 0 &&
    section(
      "failures",
      "Failures",
      faults.map((fault) => el("p", { class: "warning" }, fault)),
      failed.length > 0 && table("Failed tests", columns, failed),
    )
  );
}

/** @param {Run} run */
function adviceView(run) {
  const advice = run.suites.flatMap((suite) => suite.advice.map((one) => ({ suite, ...one })));
  advice.sort((a, b) => b.saves - a.saves);
  const items = advice.map(({ suite, saves, finding, remedy }) =>
    el(
      "li",
      {},
      el("span", { class: "saves" }, `−${duration(saves)}`, bar(saves / Math.max(run.seconds, advice[0].saves))),
      el("span", {}, el("b", {}, finding), run.suites.length > 1 && ` (${suite.name})`, aside(remedy)),
    ),
  );
  const list = (/** @type {HTMLElement[]} */ shown) => el("ol", { class: "advice" }, shown);
  const rest = items.slice(ADVICE_SHOWN);
  return section(
    "advice",
    "Advice",
    items.length > 0
      ? aside("Each saving is simulated by itself, so they do not add up.")
      : aside("No single change was found that would save more than 2% and half a second."),
    list(items.slice(0, ADVICE_SHOWN)),
    rest.length > 0 && disclosure([`${rest.length} more`], () => [list(rest)]),
  );
}

/** @param {Run} run */
function forecastView({ forecast }) {
  if (!forecast) return null;
  const chart = (/** @type {string} */ title, /** @type {string} */ noun, /** @type {Prediction[]} */ points) => {
    /** @type {Column<Prediction>[]} */
    const columns = [
      { title, cell: (point) => count(point.count, noun) },
      {
        title: "Predicted",
        cell: (point) =>
          el("span", { class: "measured" }, bar(point.seconds / forecast.seconds), duration(point.seconds)),
      },
    ];
    return table(title, columns, points);
  };
  return section(
    "hardware",
    "More hardware",
    el(
      "div",
      { class: "pair" },
      chart("One machine with", "core", forecast.cores),
      chart("Split evenly over", "CI machine", forecast.machines),
    ),
    aside("Simulated from the tests' times, without checking out and compiling."),
  );
}
