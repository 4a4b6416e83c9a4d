// What ties tests to each other: recorded dependencies, and the rules learned from failures.

/** @param {Resource} resource */
function resourceEntry({ name, classes, findings, more }) {
  const entries = () =>
    findings.map(({ sentence, stacks }) =>
      disclosure([sentence], () =>
        stacks.flatMap(({ title, frames }) => [aside(title), el("pre", { tabindex: "0" }, frames.join("\n"))]),
      ),
    );
  const reach = el("span", { class: "aside" }, classes === 1 ? " within one class" : ` ${classes} classes`);
  return disclosure([el("code", {}, name), reach], () => [
    ...entries(),
    more > 0 && aside(`And ${more} more; the goal explain shows those of one test.`),
  ]);
}

/** @param {Dependencies} dependencies */
function recorded({ summary, stale, gaps, resources }) {
  const warning = (/** @type {string} */ text) => el("p", { class: "warning" }, text);
  return [
    el("p", {}, `${summary}.`),
    stale > 0 && warning(`Classes that have changed since they were recorded are left out: ${stale}.`),
    ...gaps.map((gap) => warning(`Some footprints are unknown beyond what they hold: ${gap}.`)),
    ...resources.map(resourceEntry),
  ];
}

/** @param {Run} run */
function dependenciesView({ suites }) {
  const all = suites.flatMap(({ dependencies }) => dependencies ?? []);
  const benign = () => [
    aside(
      'This state ties no test to another. To add to it, copy a name from above into benign = ["…"] in evenfork.toml.',
    ),
    el(
      "pre",
      { tabindex: "0" },
      [...new Set(all.flatMap((found) => found.benign)), ...all[0].built_in_benign].join("\n"),
    ),
  ];
  const ofSuite = (/** @type {SuiteRun} */ { name, dependencies, rules }) => [
    suites.length > 1 && (dependencies || rules.length > 0) && el("h3", {}, name),
    ...(dependencies ? recorded(dependencies) : []),
    rules.length > 0 &&
      el("p", {}, "These rules were learned from failures. In evenfork.toml, they hold for runs without history too."),
    rules.length > 0 && el("pre", { tabindex: "0" }, rules.join("\n\n")),
  ];
  return section(
    "dependencies",
    "Dependencies",
    suites.flatMap(ofSuite),
    all.length > 0
      ? disclosure(["Benign state"], benign)
      : aside("None are recorded. A run with -Devenfork.record=true finds them."),
  );
}
