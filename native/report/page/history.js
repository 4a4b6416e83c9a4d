// What earlier runs add: the trend, tests that became slower, flaky tests, and what each test has caught.

/** @type {{key: "code" | "upkeep" | "both" | "flaky" | "open", title: string, meaning: string}[]} */
const FATES = [
  { key: "code", title: "Faults", meaning: "the code changed" },
  { key: "upkeep", title: "Upkeep", meaning: "the test changed" },
  { key: "both", title: "Both", meaning: "both changed" },
  { key: "flaky", title: "Flaky", meaning: "nothing changed" },
  { key: "open", title: "Open", meaning: "no pass since" },
];

/** @param {{class: string, method: string}} row */
function methodCell(row) {
  return testName(row.class, row.method);
}

/** @param {SuiteRun} suite */
function trend({ name, past: { runs } }) {
  const highest = most(runs, (run) => run.seconds);
  const full = runs.filter((run) => run.is_full);
  const columns = runs.map(({ at, seconds, tests, failed, is_full }) => {
    const title = `${new Date(at).toLocaleString()}: ${count(tests, "test")} in ${duration(seconds)}, ${failed} failed`;
    const kind = failed ? "failed" : is_full ? "computing" : "start-up";
    return el("span", {
      class: kind,
      style: `height:${(100 * seconds) / highest}%`,
      title,
      role: "img",
      "aria-label": title,
    });
  });
  const change =
    full.length > 1
      ? `; full runs went from ${duration(full[0].seconds)} to ${duration(full[full.length - 1].seconds)}`
      : "";
  return el(
    "figure",
    {},
    el("div", { class: "trend" }, columns),
    el("figcaption", {}, `${name}: ${count(runs.length, "run")}${change}`),
  );
}

/** @param {Run} run */
function trendView(run) {
  const suites = run.suites.filter((suite) => suite.past.runs.length > 1);
  const slower = run.suites.flatMap((suite) => suite.past.slower);
  /** @type {Column<Past["slower"][number]>[]} */
  const columns = [
    { title: "Became slower", cell: methodCell },
    numberColumn("Before", (row) => row.before, duration),
    numberColumn("Now", (row) => row.now, duration),
    numberColumn("Runs since", (row) => row.runs),
  ];
  if (suites.length === 0) return section("trend", "Trend", aside("History is too short for a trend."));
  return section(
    "trend",
    "Trend",
    el("div", { class: "pair" }, suites.map(trend)),
    aside("Red runs had failures, and grey ones left tests out."),
    slower.length > 0
      ? table("Slower tests", columns, slower)
      : aside("No test has become slower in its last five runs."),
  );
}

/** @param {Run} run */
function flakyView(run) {
  const rate = (/** @type {TestRecord} */ record) => Math.min(1, record.flaky / record.runs);
  const flaky = run.suites.flatMap((suite) => suite.past.records).filter((record) => record.flaky > 0);
  /** @type {Column<TestRecord>[]} */
  const columns = [
    { title: "Test", cell: methodCell },
    numberColumn("Rate", rate, percent),
    numberColumn("Times", (record) => record.flaky),
    numberColumn("Runs", (record) => record.runs),
  ];
  return (
    flaky.length > 0 &&
    section(
      "flaky",
      "Flaky tests",
      table(
        "Flaky tests",
        columns,
        flaky.sort((a, b) => rate(b) - rate(a)),
      ),
    )
  );
}

/** @param {Run} run */
function worthView({ suites }) {
  const records = suites.flatMap((suite) => suite.past.records).sort((a, b) => a.score - b.score);
  const runs = most(suites, (suite) => suite.past.runs.length);
  const spent = sum(suites, (suite) => sum(suite.past.runs, (past) => past.seconds));
  const tiles = FATES.map(({ key, title, meaning }) =>
    el(
      "div",
      { class: "tile" },
      el("dt", {}, title),
      el("dd", {}, String(sum(records, (record) => record[key]))),
      el("dd", { class: "aside" }, meaning),
    ),
  );
  /** @type {Column<TestRecord>[]} */
  const columns = [
    { title: "Test", cell: methodCell },
    numberColumn("Score", (record) => record.score),
    ...FATES.map(({ key, title }) => numberColumn(title, (/** @type {TestRecord} */ record) => record[key])),
    numberColumn("In all runs", (record) => record.seconds * record.runs, duration),
  ];
  return section(
    "worth",
    "Cost and catch",
    suites.some((suite) => suite.past.is_short) &&
      el(
        "p",
        { class: "warning" },
        "History is too short to judge a test by: some suites have fewer than 20 runs on record.",
      ),
    el(
      "p",
      {},
      `The last ${count(runs, "run")} took ${duration(spent)}. Each failure is followed to the test's next pass, and counts by what changed in between.`,
    ),
    el("dl", { class: "tiles" }, tiles),
    records.length > 0 && table("Scores", columns, records),
    aside(
      "A test gains a point for each fault, and loses one for each flake or upkeep. Tests that have never failed score 0.",
    ),
  );
}
