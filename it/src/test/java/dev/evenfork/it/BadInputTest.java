package dev.evenfork.it;

import static dev.evenfork.it.Project.TWO_FORKS;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;

@Tag(BothTools.IN_TURNS)
class BadInputTest {
  @TempDir Path temp;

  @BothTools
  void aMistypedKeyGetsItsLineAndASuggestion(Tool tool) {
    Project project = new Project(tool, temp);
    project.test("ATest", "").file("evenfork.toml", "# tuning\r\nfroks = 2\r\n");

    project
        .runTests()
        .red()
        .saying("evenfork.toml:2: unknown key `froks`", "did you mean `forks`?")
        .reporting();
  }

  @BothTools
  void historyThatIsDamagedOrUnwritableCostsANoticeEvenInAnOddFolder(Tool tool) throws IOException {
    Project project = new Project(tool, Files.createDirectories(temp.resolve("mon été 2")));
    project.test("ATest", "").test("BTest", "j.check(!j.mark(\"tried\"), \"a secret message\");");
    project.runTests(TWO_FORKS).green();
    try (Stream<Path> files = Files.walk(project.history)) {
      Path file = files.filter(Files::isRegularFile).findFirst().orElseThrow();
      assertThat(file)
          .content()
          .contains("fx.BTest")
          .doesNotContain("secret")
          .doesNotContain(temp.toString());
      Files.writeString(file, "{\"runs\": [");
    }

    project.runTests(TWO_FORKS).green().saying("it is damaged");
    project
        .runTests(
            "-Devenfork.forks=1", "-Devenfork.history=" + project.folder.resolve("pom.xml/below"))
        .red()
        .saying("cannot save history", "a secret");
  }

  @BothTools
  void aCancelledBuildLeavesNoJvmBehind(Tool tool) throws Exception {
    Project project = new Project(tool, temp);
    String hang = "Journal.write(\"began\"); j.await(\"%s\"); j.mark(\"both\"); j.sleep(600_000);";
    project
        .test("ATest", hang.formatted("BTest"))
        .test("BTest", hang.formatted("ATest"))
        .test("CTest", "");
    Process process = project.start("test", TWO_FORKS);
    while (process.isAlive()
        && (!Files.exists(project.journal.resolve("both"))
            || Journal.read(project.journal).entries().size() < 2)) {
      Thread.sleep(100);
    }
    process.destroy();
    Journal journal = project.await(process).red().journal();

    assertThat(journal.jvms()).hasSize(2);
    for (long jvm : journal.jvms()) {
      for (ProcessHandle fork : ProcessHandle.of(jvm).stream().toList()) {
        assertThat(fork.onExit()).succeedsWithin(java.time.Duration.ofSeconds(30));
      }
    }
    assertThat(project.history).doesNotExist();
  }

  @BothTools
  @Tag("long")
  @EnabledOnOs(OS.LINUX)
  void aTemporaryFolderThatIsMountedNoexecWorks(Tool tool) throws IOException {
    Project project = new Project(tool, temp);
    Path mount = Files.createDirectory(temp.resolve("noexec"));
    project.test("ATest", "").file(".mvn/jvm.config", "-Djava.io.tmpdir=" + mount);
    project.file(
        "gradle.properties",
        "org.gradle.daemon=false\norg.gradle.jvmargs=-Djava.io.tmpdir=" + mount);
    // The mount exists only for this build.
    project.launcher.addAll(List.of("unshare", "--map-root-user", "--mount", "sh", "-c"));
    project.launcher.addAll(
        List.of("mount -t tmpfs -o noexec none \"$0\" && exec \"$@\"", mount.toString()));

    project.runTests().green().saying("1 test in").without("stepping aside");
  }

  @BothTools
  void helpListsGoalsAndKeys(Tool tool) {
    Project project = new Project(tool, temp).writeBuildFiles();
    project
        .run(tool.pick("evenfork:help", "evenforkHelp"))
        .green()
        .saying(tool.pick("evenfork:diagnose", "evenforkDiagnose"), "forks = ")
        .without("not switched on");
  }
}
