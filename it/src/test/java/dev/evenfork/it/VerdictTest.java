package dev.evenfork.it;

import static dev.evenfork.it.Project.TWO_FORKS;
import static org.assertj.core.api.Assertions.assertThat;

import dev.evenfork.bench.Reports;
import dev.evenfork.it.FixtureModule.Framework;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.io.TempDir;

/** Going parallel never turns a green build red, nor a red one green. */
@Tag(BothTools.IN_TURNS)
class VerdictTest {
  private static final String CLEAN = "j.check(Journal.state.isEmpty(), \"polluted\");";
  private static final String FAIL_ONCE = "j.check(!j.mark(\"tried\"), \"first <try> & \\u0007\");";

  @TempDir Path temp;

  /** Situation 10. */
  @BothTools
  void aPortCollisionIsClearedAndLearned(Tool tool) throws IOException {
    Project project = new Project(tool, temp);
    String listen =
        "try (java.net.ServerSocket s = new java.net.ServerSocket("
            + freePort()
            + ", 1, java.net.InetAddress.getLoopbackAddress())) {";
    String untilBothBegan = "if (!Boolean.getBoolean(\"apart\")) j.await(\"%s\"); j.sleep(1500); }";
    project.configure("", "systemProperty 'apart', System.getProperty('apart')");
    project
        .test("ATest", listen + untilBothBegan.formatted("BTest"))
        .test("BTest", listen + untilBothBegan.formatted("ATest"))
        .test("CTest", "");

    Build first =
        project
            .runTests(TWO_FORKS)
            .green()
            .saying("FLAKY", "[[rule]]", "classes = [\"fx.ATest\", \"fx.BTest\"", "lock = ");
    assertThat(first.cases())
        .extracting(Reports.Case::outcome)
        .containsExactlyInAnyOrder("passed", "passed", "flakyFailure");

    Build second = project.runTests(TWO_FORKS, "-Dapart=true").green().without("provisional");
    assertThat(second.journal().names()).containsExactlyInAnyOrder("ATest", "BTest", "CTest");
  }

  /** Situation 13: only a fresh JVM is rid of the state. */
  @BothTools
  void pollutionThatOnlyOurOrderCausesIsCleared(Tool tool) {
    Project project = polluting(tool, "ZPolluterTest", "AVictimTest");

    project
        .runTests(TWO_FORKS)
        .green()
        .saying("FLAKY fx.AVictimTest", "fresh = true")
        .without("lock = ");
    assertThat(project.runTests(TWO_FORKS).green().without("provisional").journal().entries())
        .hasSize(3);
  }

  @BothTools
  void pollutionThatStockWouldCatchStaysRed(Tool tool) {
    Project project = polluting(tool, "APolluterTest", "ZVictimTest");

    project
        .runTests(TWO_FORKS)
        .red()
        .saying("polluted")
        .reporting("APolluterTest passed", "MBlockerTest passed", "ZVictimTest failed");
    // A class that failed goes first, which must not hide the failure.
    project.runTests(TWO_FORKS).red().saying("polluted");
  }

  /** The blocker keeps one fork busy, so the victim follows the polluter in the other. */
  private Project polluting(Tool tool, String polluter, String victim) {
    Project project = new Project(tool, temp);
    project
        .test(polluter, "Journal.state = \"dirty\"; j.await(\"MBlockerTest\");")
        .test(victim, CLEAN);
    project.test("MBlockerTest", "j.await(\"" + victim + "\");");
    return project;
  }

  @BothTools
  void aClassThatNeedsAnEarlierOneGetsIt(Tool tool) {
    Project project = new Project(tool, temp);
    project
        .test("AOtherTest", "")
        .test("BSetterTest", "Journal.state = \"set\";")
        .test("COtherTest", "");
    project.test("DNeedyTest", "j.sleep(0); j.check(Journal.state.equals(\"set\"), \"unset\");");

    project
        .runTests(TWO_FORKS)
        .green()
        .saying(
            "in stock order",
            "classes = [\"fx.BSetterTest\", \"fx.DNeedyTest\"]",
            "together = true");
    assertThat(project.runTests(TWO_FORKS).green().without("provisional").journal().entries())
        .hasSize(4);
  }

  @BothTools
  void aSkipThatOnlyOurOrderCausesIsConfirmed(Tool tool) {
    Project project = polluting(tool, "ZPolluterTest", "AVictimTest");
    project.test("AVictimTest", "Assumptions.assumeTrue(Journal.state.isEmpty());");

    project
        .runTests(TWO_FORKS)
        .green()
        .saying("skipped tests under our schedule")
        .reporting("AVictimTest passed", "MBlockerTest passed", "ZPolluterTest passed");
  }

  /** Situation 19, under our schedule and in a single fork. */
  @BothTools
  void aDeadForkFailsTheBuildByNameAndTheRestStillRun(Tool tool) {
    Project project = new Project(tool, temp);
    project
        .test("ATest", "")
        .test("BExitTest", "System.exit(0);")
        .test("CTest", "")
        .test("DTest", "");

    for (String forks : List.of(TWO_FORKS, "-Devenfork.forks=1")) {
      Build build = project.runTests(forks).red().saying("the test JVM died in fx.BExitTest");
      assertThat(build.cases())
          .filteredOn(test -> test.outcome().equals("passed"))
          .extracting(Reports.Case::className)
          .containsExactly("fx.ATest", "fx.CTest", "fx.DTest");
    }
  }

  @BothTools
  void aCrashThatDoesNotRepeatIsCleared(Tool tool) {
    Project project = new Project(tool, temp);
    project
        .with(Framework.JUNIT4)
        .test("ATest", "")
        .test("BTest", "if (j.mark(\"tried\")) Runtime.getRuntime().halt(9);")
        .test("CTest", "");

    project
        .runTests(TWO_FORKS)
        .green()
        .saying("FLAKY fx.BTest ended its JVM")
        .reporting("ATest passed", "BTest flakyFailure", "CTest passed");
  }

  @BothTools
  void aFailureInATestNgBatchLeavesItsOtherClassesAlone(Tool tool) {
    Project project = new Project(tool, temp);
    project
        .with(Framework.TESTNG)
        .test("ATest", FAIL_ONCE)
        .test("BTest", "")
        .test("CTest", "")
        .test("DTest", "j.check(false, \"broken\");");

    project
        .runTests(TWO_FORKS)
        .red()
        .reporting("ATest flakyFailure", "BTest passed", "CTest passed", "DTest failed");
  }

  @BothTools
  void flakesCanBeMadeToFailTheBuild(Tool tool) {
    Project project = new Project(tool, temp);
    project.test("ATest", FAIL_ONCE).test("BTest", "");

    project
        .runTests(TWO_FORKS, "-Devenfork.flaky=fail")
        .red()
        .saying("flaky = \"fail\" is set")
        .reporting("ATest flakyFailure", "BTest passed");
    if (tool == Tool.MAVEN) {
      // Surefire accepts the limit only with reruns, which one failure more outlasts.
      project.test("ATest", "j.check(!j.mark(\"first\") && !j.mark(\"rerun\"), \"not yet\");");
      project
          .runTests(
              TWO_FORKS, "-Dsurefire.failOnFlakeCount=1", "-Dsurefire.rerunFailingTestsCount=1")
          .red()
          .saying("failOnFlakeCount is set to 1");
    }
  }

  @BothTools
  void manyRealFailuresCostOneMoreJvm(Tool tool) {
    Project project = new Project(tool, temp);
    for (int i = 0; i < 40; i++) {
      project.test("Broken" + i + "Test", "j.check(false, \"broken\");");
    }
    Build build = project.runTests(TWO_FORKS).red();

    assertThat(build.cases()).hasSize(40).allMatch(Reports.Case::failed);
    assertThat(build.journal().jvms()).hasSizeLessThanOrEqualTo(3);
  }

  static int freePort() throws IOException {
    try (ServerSocket socket = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
      return socket.getLocalPort();
    }
  }
}
