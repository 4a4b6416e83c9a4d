package dev.evenfork.it;

import static org.assertj.core.api.Assertions.assertThat;

import dev.evenfork.bench.Reports;
import java.util.List;

/** What one build left behind. */
record Build(int exit, String log, List<Reports.Case> cases, Journal journal) {
  Build green() {
    assertThat(exit).as("%s", log).isZero();
    return this;
  }

  Build red() {
    assertThat(exit).as("%s", log).isNotZero();
    return this;
  }

  Build saying(String... texts) {
    assertThat(log).contains(texts);
    return this;
  }

  Build without(String... texts) {
    assertThat(log).doesNotContain(texts);
    return this;
  }

  /** Checks the reports, given as "Class outcome" for each test case. */
  Build reporting(String... expected) {
    assertThat(
            cases.stream()
                .map(
                    test ->
                        test.className().replace("fx.", "")
                            + " "
                            + (test.failed() ? "failed" : test.outcome())))
        .as("%s", log)
        .containsExactlyInAnyOrder(expected);
    return this;
  }

  /** The tool's own closing counts. */
  List<String> totals() {
    return log.lines()
        .filter(
            line ->
                line.matches(".*Tests run: [^-]*|\\d+ tests? completed.*")
                    && !line.contains("Time elapsed"))
        .toList();
  }
}
