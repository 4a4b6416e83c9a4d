// How the time is spread over the tests, each test's figures, and why classes were selected.

/** @typedef {{owner: ClassRun, test: TestRun}} ListedTest */

const MOST_OF_THE_TIME = 0.8;

/** Slowest first. @param {Run} run @returns {ListedTest[]} */
function listTests(run) {
  const classes = run.suites.flatMap((suite) => suite.classes);
  const tests = classes.flatMap((owner) => owner.tests.map((test) => ({ owner, test })));
  return tests.sort((a, b) => b.test.seconds - a.test.seconds);
}

/** @param {ListedTest} listed */
function testCell({ owner, test: { name, outcome, failure } }) {
  const title = [testName(owner.name, name), " ", outcome !== "passed" && badge(outcome)];
  if (!failure) return el("span", {}, title);
  const message = el("span", { class: "message" }, failure.message);
  return disclosure([...title, message], () => [el("pre", { tabindex: "0" }, failure.trace || failure.message)]);
}

/** @param {ListedTest[]} tests @param {number} total */
function spread(tests, total) {
  let seconds = 0;
  const few =
    1 +
    tests.findIndex(({ test }) => {
      seconds += test.seconds;
      return seconds >= MOST_OF_THE_TIME * total;
    });
  const bounds = [0, 1, 10, 100, 1000, 10000].filter((bound) => bound < tests.length);
  const parts = bounds.map((from, index) => {
    const to = bounds[index + 1] ?? tests.length;
    const share = sum(tests.slice(from, to), ({ test }) => test.seconds) / total;
    const label = from === 0 ? "the slowest" : `the next ${(to - from).toLocaleString("en")}`;
    return { share, label: `${label}: ${percent(share)}`, shade: `--shade:${100 - 17 * index}%` };
  });
  return [
    el(
      "p",
      {},
      el("b", {}, `${count(few, "test")} of ${tests.length.toLocaleString("en")} (${percent(few / tests.length)})`),
      ` ${few === 1 ? "takes" : "take"} ${percent(seconds / total)} of the ${duration(total)} spent in tests.`,
    ),
    el(
      "div",
      { class: "spread", "aria-hidden": "true" },
      parts.map(({ share, shade }) => el("span", { style: `flex:${share};${shade}` })),
    ),
    el(
      "ul",
      { class: "legend" },
      parts.map(({ label, shade }) => el("li", {}, el("span", { class: "shaded", style: shade }), label)),
    ),
  ];
}

/** @param {ListedTest[]} tests */
function testsView(tests) {
  if (tests.length === 0) return null;
  const total = sum(tests, ({ test }) => test.seconds);
  /** @type {Column<ListedTest>[]} */
  const columns = [
    { title: "Test", cell: testCell },
    numberColumn("Time", ({ test }) => test.seconds, duration),
    numberColumn("In all runs", ({ owner, test }) => test.seconds * owner.runs, duration),
    numberColumn("Score", ({ test }) => test.score ?? 0),
  ];
  const outcome = el(
    "select",
    { "aria-label": "Outcome" },
    ["any outcome", "failed", "flaky", "skipped", "passed"].map((name) => el("option", {}, name)),
  );
  const search = searchBox("Filter tests", () => filter());
  const list = el("div");
  const filter = () => {
    const query = search.value.trim().toLowerCase();
    const matches = tests.filter(
      ({ owner, test }) =>
        (outcome.selectedIndex === 0 || test.outcome === outcome.value) &&
        (!query || `${owner.name}#${test.name}`.toLowerCase().includes(query)),
    );
    list.replaceChildren(matches.length > 0 ? table("Tests", columns, matches) : aside("No test matches."));
  };
  outcome.addEventListener("change", filter);
  filter();
  return section(
    "tests",
    "Tests",
    total > 0 && spread(tests, total),
    el("div", { class: "controls" }, search, outcome),
    list,
  );
}

/** @param {Run} run */
function selectionView(run) {
  const classes = run.suites
    .flatMap((suite) => suite.classes)
    .filter((owner) => owner.left_out || owner.selected_since);
  if (classes.length === 0) return null;
  const reasonOf = (/** @type {ClassRun} */ owner) =>
    owner.left_out
      ? "left out, since they have passed with the same inputs"
      : `selected, since ${owner.selected_since}`;
  /** @type {Column<ClassRun>[]} */
  const columns = [{ title: "Class", cell: (owner) => testName(owner.name) }];
  const groups = [...Map.groupBy(classes, reasonOf)].sort((a, b) => b[1].length - a[1].length);
  return section(
    "selection",
    "Selection",
    groups.map(([reason, group]) =>
      disclosure([`${count(group.length, "class")} ${reason}`], () => [table(reason, columns, group)]),
    ),
  );
}
