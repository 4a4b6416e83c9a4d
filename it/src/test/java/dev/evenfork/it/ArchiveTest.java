package dev.evenfork.it;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.io.TempDir;

/** Suites that start a JVM for each class, and so get a class-data archive while they run. */
@Tag("modern")
@Tag(BothTools.IN_TURNS)
class ArchiveTest {
  private static final int CLASSES = 24;

  /**
   * Writes down whether JUnit came from an archive, and all that a test can see of its class path.
   */
  private static final String WITNESS =
      """
      import java.nio.file.*;
      import java.util.*;
      class Witness {
        static String see() throws Exception {
          String pid = java.lang.management.ManagementFactory.getRuntimeMXBean().getName().split("@")[0];
          String log = new String(Files.readAllBytes(Paths.get("loaded-" + pid + ".log")), "UTF-8");
          List<Object> seen = new ArrayList<>();
          seen.add(Paths.get(Witness.class.getResource("/").toURI()));
          seen.add(Paths.get(Witness.class.getProtectionDomain().getCodeSource().getLocation().toURI()));
          seen.add(Test.class.getProtectionDomain().getCodeSource().getLocation());
          seen.add(Test.class.getPackage().getImplementationVersion());
          seen.add(new org.opentest4j.TestSkippedException("shadowed").toString());
          seen.add(Collections.list(ClassLoader.getSystemResources("META-INF/LICENSE.md")).toString().toLowerCase());
          seen.add(System.getProperty("java.class.path"));
          return (log.contains("org.junit.jupiter.api.Test source: shared") ? "archived " : "parsed ") + seen;
        }
      }
      """;

  @TempDir Path temp;

  @BothTools
  void laterJvmsLoadFromTheArchiveAndSeeTheStockClassPath(Tool tool) {
    Project project = new Project(tool, temp.resolve("a folder #1"));
    String log = "-Xlog:class+load:file=loaded-%p.log";
    project.configure(
        "<reuseForks>false</reuseForks><argLine>" + log + "</argLine>",
        "forkEvery = 1; jvmArgs '" + log + "'");
    project.source("Witness", WITNESS).file("src/test/resources/META-INF/LICENSE.md", "own");
    project.file(
        "src/test/java/org/opentest4j/TestSkippedException.java",
        "package org.opentest4j; public class TestSkippedException { public TestSkippedException(String s) {}"
            + " public String toString() { return \"own\"; } }");
    for (int i = 0; i < CLASSES; i++) {
      project.test("C" + i + "Test", "j.note = Witness.see();");
    }

    Build build = project.runTests(Project.TWO_FORKS).green().without("provisional", "Corrupted");

    List<String> notes = build.journal().entries().stream().map(Journal.Entry::note).toList();
    assertThat(build.journal().jvms()).hasSize(CLASSES);
    assertThat(notes.get(0)).startsWith("parsed").contains(", own, ");
    assertThat(notes.get(CLASSES - 1)).startsWith("archived");
    assertThat(notes.stream().map(note -> note.substring(note.indexOf(' '))).distinct()).hasSize(1);
  }
}
