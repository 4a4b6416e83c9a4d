// Unpacks the run, and puts the views together. The core joins all scripts into one, so they share one scope.

/** @returns {Promise<Run>} */
function readRun() {
  const text = atob(document.getElementById("run")?.textContent ?? "");
  const bytes = new Uint8Array(text.length).map((_, index) => text.charCodeAt(index));
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).json();
}

/** @param {Run} run */
function views(run) {
  const tests = listTests(run);
  if (run.suites.length === 0) return [resultView(run, tests)];
  const all = [
    resultView(run, tests),
    failuresView(run, tests),
    adviceView(run),
    timelineView(run),
    testsView(tests),
    forecastView(run),
    trendView(run),
    flakyView(run),
    worthView(run),
    selectionView(run),
    dependenciesView(run),
  ];
  return all.filter((view) => view instanceof HTMLElement);
}

readRun().then((run) => {
  const sections = views(run);
  const result = el("span", { class: `badge ${run.result}` }, RESULTS[run.result]);
  const origin = aside(`Evenfork report of ${new Date(run.at).toLocaleString()}, on ${count(run.cores, "core")}`);
  const links = sections.map((view) => el("a", { href: `#${view.id}` }, view.ariaLabel));
  document.title = `${run.project}: Evenfork report`;
  document.body.append(
    el("header", {}, el("h1", {}, run.project, " ", result), origin),
    el("nav", {}, links),
    el("main", {}, sections),
  );
});
