package dev.evenfork.it;

import static org.assertj.core.api.Assertions.assertThat;

import dev.evenfork.bench.Reports;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.api.parallel.Isolated;

/** These follow the machine's live load, so nothing else may run beside them. */
@Isolated
@Tag(BothTools.IN_TURNS)
class DefaultPlanTest {
  @TempDir Path temp;

  /** Situation 1: dealt round robin, both slow classes would go to one fork. */
  @BothTools
  void theFirstRunIsParallelAndLaterOnesStartWithTheLongest(Tool tool) {
    Project project = new Project(tool, temp);
    project.test("ATest", "j.await(\"CTest\"); j.sleep(2000);").test("BTest", "");
    project.test("CTest", "j.await(\"ATest\"); j.sleep(2000);").test("DTest", "");

    assertThat(project.runTests().green().saying("no history yet").journal().of("[AC]Test").jvms())
        .hasSize(2);
    Journal journal = project.runTests().green().saying("on 2 forks, about").journal();
    assertThat(journal.names().subList(0, 2)).containsExactlyInAnyOrder("ATest", "CTest");
  }

  @BothTools
  void aShortSuiteGetsOurFlagsAndKeepsItsStockVerdict(Tool tool) throws IOException {
    Project project = new Project(tool, temp);
    String isTuned =
        "java.lang.management.ManagementFactory.getRuntimeMXBean().getInputArguments().toString().contains(\"Tier\")";
    String when = "if (new java.io.File(\"%s\").exists()) j.check(%s, \"%1$s\");";
    project
        .test("ATest", when.formatted("tuned", isTuned))
        .test("BTest", when.formatted("once", "!j.mark(\"tried\")"))
        .test("CTest", when.formatted("stock", "!" + isTuned))
        .source("AnEmptyTest", "class AnEmptyTest {}");

    project.file("tuned", "");
    for (String plan : List.of("no history yet", "on 1 fork, about")) {
      Build build = project.runTests().green().saying(plan).without("provisional");
      assertThat(build.journal().names()).containsExactly("ATest", "BTest", "CTest");
    }

    Files.move(project.folder.resolve("tuned"), project.folder.resolve("once"));
    project.runTests().red().reporting("ATest passed", "BTest failed", "CTest passed");

    Files.move(project.folder.resolve("once"), project.folder.resolve("stock"));
    project.runTests().green().without("provisional");
    Build cleared = project.runTests().green().saying("FLAKY fx.CTest", "fresh = true");
    assertThat(cleared.cases())
        .extracting(Reports.Case::outcome)
        .containsExactlyInAnyOrder("passed", "passed", "flakyFailure");
  }

  @BothTools
  void aShortSuiteReportsEachClassAsItEndsAndItsCrashIsFinal(Tool tool) {
    Project project = new Project(tool, temp);
    String awaitingTheFirst =
        """
        java.nio.file.Path log = java.nio.file.Paths.get("../build.log");
        for (int i = 0; !new String(java.nio.file.Files.readAllBytes(log)).contains("ATest"); i++) {
          j.check(i < 3000, "the first class is held back");
          java.util.concurrent.locks.LockSupport.parkNanos(10_000_000);
        }
        if (new java.io.File("crash").delete()) Runtime.getRuntime().halt(9);
        """;
    project.configure("", "testLogging.events 'passed'");
    project.test("ATest", "").test("BTest", awaitingTheFirst).test("CTest", "");
    project.runTests().green();
    project.file("crash", "");

    Build crashed = project.runTests().red().saying("on 1 fork, about", "JVM died in fx.BTest");

    assertThat(crashed.cases())
        .filteredOn(test -> test.outcome().equals("passed"))
        .extracting(Reports.Case::className)
        .containsExactly("fx.ATest", "fx.CTest");
  }

  @BothTools
  void testsThatWaitGetMoreForksThanCores(Tool tool) {
    int cores = Runtime.getRuntime().availableProcessors();
    Project project = new Project(tool, temp);
    for (int i = 0; i < 2 * cores; i++) {
      project.test("Wait" + i + "Test", "j.sleep(3500);");
    }
    project.runTests().green();

    assertThat(project.runTests().green().saying("tests mostly wait").journal().mostAtOnce())
        .isGreaterThan(cores);
  }
}
