package dev.evenfork.it;

import static dev.evenfork.it.Project.TWO_FORKS;
import static org.assertj.core.api.Assertions.assertThat;

import dev.evenfork.bench.Reports;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.io.TempDir;

/**
 * In each giant class the first method waits until another has begun, so it ends only once the
 * class has been sliced.
 */
@Tag(BothTools.IN_TURNS)
class SlicingTest {
  private static final String MEET =
      "if (Journal.mark(\"first\")) j.await(\"second\"); else Journal.mark(\"second\");";

  @TempDir Path temp;

  /** Situations 4 and 5. */
  @BothTools
  void aGiantClassIsSlicedAndReportedAsOne(Tool tool) {
    Project project = unordered(tool);
    project.source(
        "GiantTest",
        giant(
            "",
            "GiantTest",
            MEET,
            """
            @BeforeAll static void setUp() { Journal.write("set-up"); }
            @Test @Disabled void off() {}
            @Test @org.junit.jupiter.api.parallel.ResourceLock("java.lang.System.properties") void locked() {}
            @org.junit.jupiter.params.ParameterizedTest @org.junit.jupiter.params.provider.ValueSource(ints = {1, 2})
            void each(int i) {}
            """));

    Build build = project.runLikeStock().green().without("provisional");

    assertThat(build.journal().of("GiantTest").entries()).hasSize(8);
    assertThat(build.journal().of("GiantTest").jvms()).hasSize(2);
    assertThat(build.journal().of("set-up").entries()).hasSize(2);
    assertThat(Reports.files(project.folder))
        .singleElement()
        .satisfies(file -> assertThat(file).content().contains("tests=\"12\""));
  }

  @BothTools
  void aClassThatFailsOnlyInSlicesIsClearedAndLearned(Tool tool) {
    Project project = unordered(tool);
    String counts =
        "static int ran; @AfterEach void count() { ran++; } @AfterAll static void all() { Assertions.assertEquals(8, ran); }";
    String meetOnce = "if (Boolean.getBoolean(\"meet\")) { " + MEET + " }";
    project.configure("", "systemProperty 'meet', System.getProperty('meet')");
    project.source("GiantTest", giant("", "GiantTest", meetOnce, counts));

    project
        .runTests(TWO_FORKS, "-Dmeet=true")
        .green()
        .saying("FLAKY fx.GiantTest", "unsplit = true");
  }

  /** Situation 6. Each class runs long enough to be sliced, were that allowed. */
  @BothTools
  void classesWhoseMethodsBelongTogetherAreNeverSliced(Tool tool) {
    Project project = unordered(tool);
    String slow = "j.sleep(Journal.mark(\"slow \" + getClass()) ? 6000 : 200);";
    String sameThread =
        "@org.junit.jupiter.api.parallel.Execution(org.junit.jupiter.api.parallel.ExecutionMode.SAME_THREAD)";
    project
        .source(
            "OrderedTest",
            giant("@TestMethodOrder(MethodOrderer.MethodName.class)", "OrderedTest", slow, ""))
        .source(
            "SharedTest",
            giant("@TestInstance(TestInstance.Lifecycle.PER_CLASS)", "SharedTest", slow, ""))
        .source("SerialTest", giant(sameThread, "SerialTest", slow, ""))
        .source("RuledTest", giant("", "RuledTest", slow, ""));
    project.file("evenfork.toml", "forks = 6\n[[rule]]\nclasses = ['RuledTest']\nunsplit = true\n");

    Journal journal = project.runTests().green().without("provisional").journal();

    assertThat(journal.entries().stream().map(entry -> entry.name() + " " + entry.jvm()).distinct())
        .hasSize(4);
  }

  @BothTools
  void aParameterizedMethodIsSharedOnlyWhileItsForksSeeTheSameArguments(Tool tool)
      throws IOException {
    Project project = unordered(tool);
    project.configure("", "systemProperty 'mode', System.getProperty('mode')");
    // History offers a method for sharing only if its invocations took some time in the last run.
    project.source(
        "EachTest",
        """
        class EachTest {
          static final String MODE = "" + System.getProperty("mode");
          static java.util.stream.IntStream numbers() {
            boolean reverses = MODE.equals("differ") && Journal.FORK.equals("2");
            return java.util.stream.IntStream.range(10, 30).map(i -> reverses ? 39 - i : i);
          }
          @org.junit.jupiter.params.ParameterizedTest @org.junit.jupiter.params.provider.MethodSource("numbers")
          void each(int i) throws Exception {
            try (Journal j = new Journal("n" + i)) { if (MODE.matches("meet|differ")) { %s } j.sleep(20); }
          }
        }
        """
            .formatted(MEET));
    project.runTests(TWO_FORKS).green();
    Build whole = project.runTests(TWO_FORKS).green();
    assertThat(whole.journal().jvms()).hasSize(1);

    recordAsLong(project);
    Build shared = project.runTests(TWO_FORKS, "-Dmode=meet").green().without("provisional");
    assertThat(shared.journal().jvms()).hasSize(2);
    assertThat(shared.journal().names())
        .containsExactlyInAnyOrderElementsOf(whole.journal().names());
    assertThat(shared.cases()).hasSize(20).isEqualTo(whole.cases());

    recordAsLong(project);
    Build differing = project.runTests(TWO_FORKS, "-Dmode=differ").green().saying("unsplit = true");
    assertThat(differing.cases()).isEqualTo(whole.cases());
  }

  /** Makes history say that each class and method waits for ten minutes. */
  private static void recordAsLong(Project project) throws IOException {
    try (Stream<Path> files = Files.walk(project.history)) {
      for (Path file : files.filter(Files::isRegularFile).toList()) {
        Files.writeString(
            file,
            Files.readString(file).replaceAll("\"(wall|wait)\":\\[[\\d,]*]", "\"$1\":[600000]"));
      }
    }
  }

  private Project unordered(Tool tool) {
    Project project = new Project(tool, temp);
    project.leaveUnordered();
    return project;
  }

  private static String giant(String annotations, String name, String statements, String members) {
    String methods =
        IntStream.range(0, 8)
            .mapToObj(
                i ->
                    "@Test void m%d() throws Exception { try (Journal j = new Journal(\"%s\")) { %s } }"
                        .formatted(i, name, statements))
            .collect(Collectors.joining("\n"));
    return "%s class %s { %s %s }".formatted(annotations, name, methods, members);
  }
}
