package dev.evenfork.it;

import static dev.evenfork.it.Project.TWO_FORKS;
import static org.assertj.core.api.Assertions.assertThat;

import dev.evenfork.bench.Reports;
import dev.evenfork.it.FixtureModule.Framework;
import java.nio.file.Path;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The build tools' own options work as in stock. */
class OptionsTest {
  private static final String FAIL = "j.check(false, \"broken\");";

  @TempDir Path temp;

  @BothTools
  void filtersAndTags(Tool tool) {
    Project project = new Project(tool, temp);
    project.source("ATest", "class ATest { @Test void one() {} @Test void two() {} }");
    project
        .source(
            "BTest", "class BTest { @Test void quick() {} @Test @Tag(\"slow\") void slow() {} }")
        .test("CTest", "");
    project.configure(
        "<excludedGroups>slow</excludedGroups>", "useJUnitPlatform { excludeTags 'slow' }");
    String[] filter =
        tool.pick(
            new String[] {"-Dtest=ATest#one,BTest"},
            new String[] {"--tests", "ATest.one", "--tests", "BTest"});

    project.runLikeStock(filter).green().reporting("ATest passed", "BTest passed");
  }

  @BothTools
  void oneJvmForEachClass(Tool tool) {
    Project project = new Project(tool, temp);
    project.configure("<reuseForks>false</reuseForks>", "forkEvery = 1");
    project
        .test("ATest", "j.await(\"BTest\");")
        .test("BTest", "j.await(\"ATest\");")
        .test("CTest", "")
        .test("DTest", "");

    assertThat(project.runLikeStock().green().journal().jvms()).hasSize(4);
  }

  @BothTools
  void ignoredFailures(Tool tool) {
    Project project = new Project(tool, temp);
    project
        .configure("<testFailureIgnore>true</testFailureIgnore>", "ignoreFailures = true")
        .test("ATest", FAIL)
        .test("BTest", "");

    project.runLikeStock().green().reporting("ATest failed", "BTest passed");
  }

  @BothTools
  void stoppingAtTheFirstFailure(Tool tool) {
    Project project = new Project(tool, temp);
    project
        .with(Framework.JUNIT4)
        .configure("<skipAfterFailureCount>1</skipAfterFailureCount>", "failFast = true");
    project.test(
        "ATest",
        "j.sleep(0); j.sleep(0);"
            + FAIL
            + "/* the largest class goes first */ System.out.println(\"unreached\");");
    for (int i = 0; i < 8; i++) {
      project.test("Later" + i + "Test", "j.await(\"ATest\"); j.sleep(700);");
    }
    Build build = project.runTests(TWO_FORKS).red().saying("broken");

    assertThat(build.cases()).filteredOn(Reports.Case::failed).hasSize(1);
    assertThat(build.journal().of("Later.*").entries()).hasSizeLessThan(8);
    assertThat(project.report().toString()).contains("\"result\":\"failed\"", "broken");
  }

  @BothTools
  void threadsInsideForks(Tool tool) {
    Project project = new Project(tool, temp);
    project.file(
        "src/test/resources/junit-platform.properties",
        """
        junit.jupiter.execution.parallel.enabled=true
        junit.jupiter.execution.parallel.mode.default=concurrent
        junit.jupiter.execution.parallel.config.strategy=fixed
        junit.jupiter.execution.parallel.config.fixed.parallelism=4
        """);
    String allAtOnce = "for (String name : \"A B C D\".split(\" \")) j.await(name + \"Test\");";
    project
        .test("ATest", allAtOnce)
        .test("BTest", allAtOnce)
        .test("CTest", allAtOnce)
        .test("DTest", allAtOnce);

    assertThat(project.runTests().green().saying("several threads").journal().jvms()).hasSize(1);
    Build spread =
        project
            .runTests(TWO_FORKS)
            .green()
            .reporting("ATest passed", "BTest passed", "CTest passed", "DTest passed");
    assertThat(spread.journal().jvms()).hasSize(2);
  }

  @Test
  void surefiresParallelSetting() {
    Project project = new Project(Tool.MAVEN, temp);
    project
        .with(Framework.JUNIT4)
        .configure("<parallel>classes</parallel><threadCount>2</threadCount>", "");
    project
        .test("ATest", "j.await(\"BTest\");")
        .test("BTest", "j.await(\"ATest\");")
        .test("CTest", FAIL)
        .test("DTest", "");

    project.runLikeStock().red();
  }

  @Test
  void surefiresOwnReruns() {
    Project project = new Project(Tool.MAVEN, temp);
    project.configure("<rerunFailingTestsCount>1</rerunFailingTestsCount>", "");
    project
        .test("ATest", "j.check(!j.mark(\"tried\"), \"first try\");")
        .test("BTest", FAIL)
        .test("CTest", "")
        .test("DTest", "");

    project
        .runLikeStock()
        .red()
        .saying("Flakes: 1")
        .without("FLAKY")
        .reporting("ATest flakyFailure", "BTest failed", "CTest passed", "DTest passed");
  }

  /** Situation 22: stock's own error, not ours. */
  @BothTools
  void aJvmThatCannotStartFailsTheBuild(Tool tool) {
    Project project = new Project(tool, temp);
    project
        .configure("<argLine>@{undefined}</argLine>", "jvmArgs '-XX:+NoSuchFlag'")
        .test("ATest", "")
        .test("BTest", "");

    project
        .runTests(TWO_FORKS)
        .red()
        .saying(
            tool.pick("Error occurred in starting fork", "non-zero exit value"),
            "never ran: fx.ATest, fx.BTest");
  }

  /** Before 5.7, JUnit gives no way to hand one execution class after class. */
  @BothTools
  void stepsAsideForAnOldJUnit(Tool tool) {
    Project project = new Project(tool, temp);
    project.test("ATest", "").test("BTest", "").test("CTest", "");
    project.writeBuildFiles();
    String buildFile = tool.pick("pom.xml", "build.gradle");
    project.edit(buildFile, Pattern.quote(FixtureModule.JUNIT), "5.6.3");
    project.edit(buildFile, Pattern.quote(FixtureModule.PLATFORM), "1.6.3");

    assertThat(project.runTests(TWO_FORKS).green().saying("needs JUnit 5.7").journal().names())
        .containsExactlyInAnyOrder("ATest", "BTest", "CTest");
  }

  /** Situation 17. */
  @BothTools
  void stepsAsideForSuiteXml(Tool tool) {
    Project project = new Project(tool, temp);
    project.with(Framework.TESTNG).test("ATest", "").test("BTest", "");
    project.file(
        "suite.xml",
        "<suite name='s'><test name='t'><classes><class name='fx.ATest'/></classes></test></suite>");
    project.configure(
        "<suiteXmlFiles><file>suite.xml</file></suiteXmlFiles>",
        "useTestNG { suites 'suite.xml' }");

    assertThat(
            project
                .runTests(TWO_FORKS)
                .green()
                .saying("stepping aside, because a suite XML")
                .journal()
                .names())
        .containsExactly("ATest");
  }

  @BothTools
  void stepsAsideForADebuggerAndForRunsWithoutForks(Tool tool) {
    Project project = new Project(tool, temp);
    String agent =
        "-agentlib:jdwp=transport=dt_socket,server=y,suspend=n,quiet=y,address=127.0.0.1:0";
    project
        .configure("<argLine>" + agent + "</argLine>", "jvmArgs '" + agent + "'")
        .test("ATest", "");

    project
        .runTests()
        .green()
        .saying("stepping aside, because a debugger")
        .reporting("ATest passed");
    project
        .runTests(tool.pick("-DforkCount=0", "--test-dry-run"))
        .green()
        .saying(tool.pick("because forkCount is 0", "because this is a dry run"));
    assertThat(project.report().get("stepped_aside").toString())
        .contains(tool.pick("forkCount is 0", "dry run"));
  }
}
