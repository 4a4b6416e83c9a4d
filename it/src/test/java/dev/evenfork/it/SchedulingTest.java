package dev.evenfork.it;

import static dev.evenfork.it.Project.TWO_FORKS;
import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

@Tag(BothTools.IN_TURNS)
class SchedulingTest {
  @TempDir Path temp;

  /** Situation 2, and 11: no two live forks of a build share a number. */
  @BothTools
  void capacityThatOneSuiteFreesGoesToAnother(Tool tool) {
    Project project = new Project(tool, temp);
    project.module("brief").test("BriefTest", "j.await(\"Long1Test\"); j.sleep(500);");
    // The first can end only once a second fork has taken the next.
    project
        .module("long")
        .test("Long1Test", "j.await(\"Long2Test\"); j.sleep(300);")
        .test("Long2Test", "j.await(\"Long1Test\"); j.sleep(300);");
    Journal journal =
        project.runTests(tool.parallel, TWO_FORKS).green().without("provisional").journal();

    assertThat(journal.mostAtOnce()).isEqualTo(2);
    assertThat(journal.of("Long.*").jvms()).hasSize(2);
    for (Journal.Entry entry : journal.entries()) {
      assertThat(entry.fork()).isBetween(1, 2);
      assertThat(journal.entries())
          .filteredOn(entry::overlaps)
          .noneMatch(other -> other.fork() == entry.fork());
    }
  }

  /** Situation 3. */
  @BothTools
  void aTrivialSuiteStaysInOneForkAndStockOrder(Tool tool) {
    Project project = new Project(tool, temp);
    project.test("ATest", "").test("BTest", "").test("CTest", "");
    project.runTests().green().saying("on 1 fork");
    Journal journal =
        project
            .runTests()
            .green()
            .saying("more forks would cost more", "3 tests in", "bounded by")
            .journal();

    assertThat(journal.jvms()).hasSize(1);
    assertThat(journal.names()).containsExactly("ATest", "BTest", "CTest");
  }

  /** Situation 11. */
  @Test
  void surefireForkNumbersStayInStocksRange() {
    Project project = new Project(Tool.MAVEN, temp);
    for (String name : List.of("a", "b")) {
      FixtureModule module =
          project
              .module(name)
              .configure(
                  "<systemPropertyVariables><db>db${surefire.forkNumber}</db></systemPropertyVariables>",
                  "");
      String other = name.equals("a") ? "b" : "a";
      for (String test : List.of("1Test", "2Test")) {
        module.test(
            name + test,
            "j.note = System.getProperty(\"db\"); j.await(\"" + other + "1Test\"); j.sleep(200);");
      }
    }
    Journal journal = project.runTests("-T2").green().saying("uses surefire.forkNumber").journal();

    assertThat(journal.entries()).extracting(Journal.Entry::note).containsOnly("db1", "db2");
    assertThat(journal.of("a.*").entries().get(0).note())
        .isNotEqualTo(journal.of("b.*").entries().get(0).note());
  }

  @BothTools
  void aWrittenForkCountIsACeiling(Tool tool) {
    Project project = sleepers(tool);
    project.configure("<forkCount>1</forkCount>", "maxParallelForks = 1");

    assertThat(project.runTests(TWO_FORKS).green().saying("is a ceiling").journal().jvms())
        .hasSize(1);
  }

  @Test
  void maxWorkersIsACeiling() {
    assertThat(sleepers(Tool.GRADLE).runTests("--max-workers=1").green().journal().mostAtOnce())
        .isEqualTo(1);
  }

  /** Situation 20. */
  @BothTools
  void aForkStartsOnlyIfItsMemoryFits(Tool tool) {
    long megabytes =
        ((com.sun.management.OperatingSystemMXBean)
                    java.lang.management.ManagementFactory.getOperatingSystemMXBean())
                .getTotalMemorySize()
            >> 20;
    String heap = megabytes * 6 / 10 + "m";
    Project project = sleepers(tool);
    project.configure(
        "<argLine>-Xms%s -Xmx%1$s</argLine>".formatted(heap),
        "minHeapSize = '%s'; maxHeapSize = '%1$s'".formatted(heap));

    assertThat(project.runTests(TWO_FORKS).green().saying("no more fit in memory").journal().jvms())
        .hasSize(1);
  }

  /** Situation 12. */
  @BothTools
  void eachForkHasATemporaryFolderThatIsRemovedAfterwards(Tool tool) {
    Project project = new Project(tool, temp);
    String note = "j.note = java.io.File.createTempFile(\"left\", null).getParent();";
    project.test("ATest", note + "j.await(\"BTest\");").test("BTest", note + "j.await(\"ATest\");");
    List<Journal.Entry> entries = project.runTests(TWO_FORKS).green().journal().entries();

    assertThat(entries)
        .extracting(Journal.Entry::note)
        .hasSize(2)
        .doesNotHaveDuplicates()
        .noneMatch(folder -> Files.exists(Path.of(folder)));
  }

  @BothTools
  void declaredLocksAndWrittenRulesHold(Tool tool) {
    Project project = new Project(tool, temp);
    String lock = "@org.junit.jupiter.api.parallel.ResourceLock(\"db\")";
    project
        .module("a")
        .test(lock, "Locked1Test", "j.sleep(600);")
        .test(lock, "Locked2Test", "j.sleep(600);");
    project
        .module("a")
        .test("@org.junit.jupiter.api.parallel.Isolated", "IsolatedTest", "j.sleep(400);");
    project
        .module("b")
        .test("Locked3Test", "j.sleep(600);")
        .test("AloneTest", "j.sleep(400);")
        .test("FreshTest", "");
    project.module("b").test("Step1Test", "j.sleep(20);").test("Step2Test", "j.sleep(20);");
    project.file(
        "evenfork.toml",
        """
        forks = 4
        [[rule]]
        classes = ["Locked3Test"]
        lock = "db"
        [[rule]]
        classes = ["fx.Alone*"]
        alone = true
        [[rule]]
        classes = ["FreshTest"]
        fresh = true
        [[rule]]
        classes = ["Step2Test", "Step1Test"]
        together = true
        """);
    Journal journal = project.runTests(tool.parallel).green().journal();

    assertThat(journal.entries()).hasSize(8);
    assertThat(journal.of("Locked.*").mostAtOnce()).isEqualTo(1);
    assertThat(journal.of("(Isolated|Alone)Test").entries())
        .allMatch(alone -> journal.entries().stream().noneMatch(alone::overlaps));
    assertThat(journal.of("(?!Fresh).*").jvms())
        .doesNotContainAnyElementsOf(journal.of("FreshTest").jvms());
    assertThat(journal.of("Step.*").names()).containsExactly("Step2Test", "Step1Test");
    assertThat(journal.of("Step.*").jvms()).hasSize(1);
  }

  @BothTools
  void aSuiteThatSharesAnH2ServerKeepsItsStockForksUntilAsked(Tool tool) throws Exception {
    org.h2.tools.Server server =
        org.h2.tools.Server.createTcpServer("-tcpPort", "0", "-ifNotExists").start();
    try {
      Project project = new Project(tool, temp);
      project.library("com.h2database:h2:2.2.224");
      String use =
          """
          try (java.sql.Connection c = java.sql.DriverManager.getConnection("jdbc:h2:tcp://127.0.0.1:%d/mem:%s")) {
            c.createStatement().execute("create table t(i int)");
            if (Boolean.getBoolean("meet")) j.await(OTHER);
            j.sleep(1500);
            c.createStatement().execute("drop table t");
          }
          """
              .formatted(server.getPort(), tool);
      project.configure("", "systemProperty 'meet', System.getProperty('meet')");
      project
          .test("ATest", use.replace("OTHER", "\"BTest\""))
          .test("BTest", use.replace("OTHER", "\"ATest\""));

      assertThat(
              project
                  .runTests()
                  .green()
                  .saying("names an H2 server", "forks = \"auto\"")
                  .journal()
                  .jvms())
          .hasSize(1);
      project.runTests(TWO_FORKS, "-Dmeet=true").green().saying("FLAKY");
    } finally {
      server.stop();
    }
  }

  private Project sleepers(Tool tool) {
    Project project = new Project(tool, temp);
    project.test("ATest", "j.sleep(300);").test("BTest", "j.sleep(300);");
    return project;
  }
}
