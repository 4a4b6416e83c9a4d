package dev.evenfork.it;

import static dev.evenfork.it.Project.TWO_FORKS;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.io.TempDir;

@Tag(BothTools.IN_TURNS)
class RecordingTest {
  static final String JACOCO_PLUGIN =
      """
            <plugin>
              <groupId>org.jacoco</groupId><artifactId>jacoco-maven-plugin</artifactId><version>0.8.14</version>
              <executions><execution><goals><goal>prepare-agent</goal></goals></execution></executions>
            </plugin>
            """;
  private static final String RECORD = "-Devenfork.record=true";
  private static final String SECRET = "s3cr3t-planted-value";
  private static final String STATE =
      """
      import java.util.*;
      import java.nio.file.*;
      public class State {
        static int number;
        static final Map<String, String> MAP = new HashMap<>();
        static final State DEEP = new State();
        static final ThreadLocal<String> LOCAL = new ThreadLocal<>();
        private static String hidden;
        static final Map<Object, Object> CACHE = new HashMap<>();
        static final java.util.logging.Logger LOG = java.util.logging.Logger.getLogger("fx");
        static final List<String> FILLED = new ArrayList<>();
        static { fill(); }
        static String overwritten;
        private static State lazy;
        final List<int[]> rows = new ArrayList<>(Collections.singleton(new int[1]));

        static void fill() { FILLED.add("at initialization"); }
        static State lazy() { if (lazy == null) lazy = new State(); return lazy; }
        static void hide(String value) throws Exception {
          java.lang.reflect.Field field = State.class.getDeclaredField("hidden");
          field.setAccessible(true);
          field.set(null, value);
        }
        @SuppressWarnings("unchecked") static Map<String, String> environment() throws Exception {
          java.lang.reflect.Field field = System.getenv().getClass().getDeclaredField("m");
          field.setAccessible(true);
          return (Map<String, String>) field.get(System.getenv());
        }
        static void listen(int port) throws Exception {
          new java.net.ServerSocket(port, 1, java.net.InetAddress.getLoopbackAddress()).close();
        }
        static void readAll() {
          System.out.println(Arrays.asList(number, MAP.size(), DEEP.rows.get(0)[0], LOCAL.get() == null, hidden == null,
              CACHE.size(), FILLED, lazy().rows.size(), System.getProperty("fx.mode") == null, System.getenv("FX_MODE") == null,
              Locale.getDefault(), TimeZone.getDefault().getID(), Files.exists(Paths.get("<i>made"))));
          Unit.of(new Throwable().getStackTrace()[1].getClassName());
          new Ticket();
        }
      }
      final class Unit {
        private static final Map<String, Unit> ALL = new HashMap<>();
        private final String name;
        Unit(String name) { this.name = name; }
        static Unit of(String name) { return ALL.computeIfAbsent(name, Unit::new); }
      }
      class Ticket {
        private static int issued;
        final int number = issued++;
      }
      final class Tally {
        private static final Map<String, Tally> ALL = new HashMap<>();
        private static int limit;
        private final int[] cells = {0};
        Tally() { if (limit == 0) limit += 10; }
        static Tally of(String name) { return ALL.computeIfAbsent(name, key -> new Tally()); }
        void add() { cells[0]++; }
      }
      class Account {
        private static final Map<String, Account> ALL = new HashMap<>();
        private static int opened;
        int balance = opened++;
        static Account of(String name) { return ALL.computeIfAbsent(name, key -> new Account()); }
        static int opened() { return opened; }
      }
      """;
  private static final String CHANGES =
      """
      State.number = 1; State.MAP.put("key", secret); State.DEEP.rows.get(0)[0] = 1; State.LOCAL.set(secret);
      State.hide(secret); System.setProperty("fx.mode", secret); State.environment().put("FX_MODE", secret);
      Locale.setDefault(Locale.KOREA); TimeZone.setDefault(TimeZone.getTimeZone("Asia/Seoul"));
      System.setOut(new java.io.PrintStream(System.out)); Files.write(Paths.get("<i>made"), secret.getBytes());
      """;

  @TempDir Path temp;

  @BothTools
  void findsEachKindOfDependencyButNotItsHarmlessTwinAndStoresNoSecret(Tool tool)
      throws IOException {
    Project project = new Project(tool, temp);
    int port = VerdictTest.freePort();
    FixtureModule dirty = withState(project.module("dirty"));
    write(
        dirty,
        "AWriterTest",
        CHANGES
            + "Account.of(\"a\").balance++; Tally.of(\"a\").add(); State.listen("
            + port
            + ");");
    write(
        dirty,
        "BReaderTest",
        "State.readAll(); Account.of(\"a\"); Account.opened(); Tally.of(\"b\"); State.listen("
            + port
            + ");");
    write(
        dirty,
        "SecretTest",
        """
        new java.io.File(secret).exists();
        new ProcessBuilder(System.getProperty("java.home") + "/bin/java", "-D" + secret, "-version").start().waitFor();
        """);
    FixtureModule clean = withState(project.module("clean"));
    for (String name : List.of("ATest", "BTest")) {
      write(
          clean,
          name,
          """
          State.readAll(); State.listen(0); State.CACHE.put(this, secret); State.LOG.setLevel(java.util.logging.Level.OFF);
          State.overwritten = getClass().getName(); Files.delete(Files.createTempFile("fx", ""));
          """);
    }
    write(
        clean,
        "RestorerTest",
        "Locale locale = Locale.getDefault(); Locale format = Locale.getDefault(Locale.Category.FORMAT);"
            + "TimeZone zone = TimeZone.getDefault(); java.io.PrintStream out = System.out;"
            + CHANGES.replace("<i>made", "own")
            + """
            State.number = 0; State.MAP.clear(); State.DEEP.rows.get(0)[0] = 0; State.LOCAL.remove(); State.hide(null);
            System.clearProperty("fx.mode"); State.environment().remove("FX_MODE"); Locale.setDefault(locale);
            Locale.setDefault(Locale.Category.FORMAT, format); TimeZone.setDefault(zone); System.setOut(out); Files.delete(Paths.get("own"));
            """);

    project
        .runTests(RECORD, "-Devenfork.forks=1")
        .green()
        .saying(
            "clean%s: 3 classes recorded, with 0 dependencies between classes and 0 within"
                .formatted(tool.pick("", ":test")))
        .without("unknown beyond", "confirming");

    assertThat(ReportTest.objects(project.report(), "suites"))
        .flatMap(suite -> ReportTest.objects(suite.getAsJsonObject("dependencies"), "resources"))
        .map(resource -> resource.get("name").getAsString())
        .containsExactlyInAnyOrder(
            "field fx.State#number",
            "field fx.State#MAP",
            "field fx.State#DEEP",
            "field fx.State#LOCAL",
            "field fx.State#hidden",
            "field fx.Account#ALL",
            "field fx.Tally#ALL",
            "field fx.Tally#limit",
            "field fx.Account#opened",
            "property fx.mode",
            "env FX_MODE",
            "field java.util.Locale#defaultLocale",
            "field java.util.TimeZone#defaultTimeZone",
            "field java.lang.System#out",
            "file ./<i>made",
            "port " + port);
    assertThat(project.report().toString()).doesNotContain(SECRET);
    try (Stream<Path> files = Files.walk(project.history)) {
      List<Path> stored = files.filter(Files::isRegularFile).toList();
      assertThat(stored).hasSize(6);
      for (Path file : stored) {
        assertThat(Files.readString(file)).doesNotContain(SECRET);
      }
    }
    explain(project, tool, "BReaderTest,SecretTest")
        .saying(
            "fx.BReaderTest#runs reads field fx.State#number as fx.AWriterTest#runs leaves it",
            "at fx.AWriterTest.runs(AWriterTest.java:",
            "at fx.State.readAll(State.java:",
            "It starts java.");
  }

  @BothTools
  void theScheduleFollowsTheFootprintsUntilTheirClassChanges(Tool tool) {
    Project project = new Project(tool, temp);
    project
        .test("AEarlyTest", "j.check(Journal.state.isEmpty(), \"polluted\");")
        .test("BSetterTest", "Journal.state = \"set\";")
        .test("CFreeTest", "")
        .test("DNeedyTest", "j.check(Journal.state.equals(\"set\"), \"unset\");");
    explain(project, tool, "DNeedyTest").saying("has not been recorded");
    project.runTests(Project.STOCK).green();
    // Under Gradle the task is up to date now, which must not stop a recording.
    project.runTests(RECORD, TWO_FORKS).green().saying("4 classes recorded");

    Journal journal =
        project
            .runTests(TWO_FORKS, tool.pick("-o", "--rerun"))
            .green()
            .without("confirming")
            .journal();

    assertThat(journal.of("[BD].*").names()).containsExactly("BSetterTest", "DNeedyTest");
    assertThat(journal.of("[BD].*").jvms())
        .hasSize(1)
        .doesNotContainAnyElementsOf(journal.of("[AC].*").jvms());
    project.test("BSetterTest", "");
    explain(project, tool, "BSetterTest,DNeedyTest")
        .saying("fx.BSetterTest has changed since it was recorded", "No dependency was found");
  }

  @BothTools
  void aRecordingIsRedIfItsForksKeptAVictimFromItsPolluter(Tool tool) {
    Project project = new Project(tool, temp);
    project
        .test("ATest", "Journal.state = \"set\"; if (j.mark(\"first\")) j.await(\"BTest\");")
        .test("BTest", "j.check(Journal.state.isEmpty(), \"polluted\");");

    project
        .runTests(RECORD, TWO_FORKS)
        .red()
        .saying("they turn out to share state", "fx.BTest fails in stock order");
  }

  @BothTools
  void aRecordingStaysGreenIfAClassCannotRunTwice(Tool tool) {
    Project project = new Project(tool, temp);
    String once = "java.nio.file.Files.createFile(java.nio.file.Paths.get(\"once\"));";
    project
        .test("ATest", "Journal.state = \"set\"; j.await(\"BTest\");" + once)
        .test("BTest", "System.out.println(Journal.state);");

    project.runTests(RECORD, TWO_FORKS).green().saying("fx.ATest failed when it ran again");
  }

  @BothTools
  void aFileIsWrittenBeforeItIsReadAlthoughEachClassHasItsOwnJvm(Tool tool) throws IOException {
    Project project = new Project(tool, temp);
    project
        .with(FixtureModule.Framework.JUNIT4)
        .configure("<reuseForks>false</reuseForks>", "forkEvery = 1");
    String file = "new java.io.File(\"handed-over\")";
    project
        .test("AWriterTest", "j.sleep(1500); " + file + ".createNewFile();")
        .test("BReaderTest", "j.check(" + file + ".exists(), \"missing\");");
    project.runTests(RECORD, "-Devenfork.forks=1").green();

    Files.delete(project.folder.resolve("handed-over"));
    Build build =
        project.runTests(TWO_FORKS, tool.pick("-o", "--rerun")).green().without("confirming");

    assertThat(build.journal().names()).containsExactly("AWriterTest", "BReaderTest");
    assertThat(build.journal().jvms()).hasSize(2);
  }

  @BothTools
  void whatCannotBeProbedOrReportedMakesFootprintsUnknown(Tool tool) {
    Project project = new Project(tool, temp);
    project.source(
        "Huge",
        "class Huge { static int a, b; static void run() { " + "a = b;".repeat(10_000) + " } }");
    project.test("ATest", "Huge.run();");
    project.test(
        "BTest",
        "for (int i = 0; i < 1200; i++) try { Class.forName(i + new String(new char[60_000]).replace('\\0', 'a')); } catch (ClassNotFoundException e) {}");

    project
        .runTests(RECORD)
        .green()
        .saying("fx.Huge cannot be probed", "too many long names")
        .without("confirming");

    explain(project, tool, "ATest").saying("Its dependencies are unknown");
  }

  @BothTools
  @Tag("modern")
  void recordsBesideJacocoAndMockitoInJavaModules(Tool tool) throws IOException {
    Project project = new Project(tool, temp);
    project
        .library("org.mockito:mockito-core:5.20.0")
        .extend(
            JACOCO_PLUGIN,
            "apply plugin: 'jacoco'; jacoco.toolVersion = '0.8.14'; jacocoTestReport.reports.csv.required = true")
        .file("src/main/java/module-info.java", "open module app { exports app; }")
        .file(
            "src/main/java/app/Till.java",
            "package app; public final class Till { private static int sales; public int sell() { return ++sales; } }")
        .file(
            "src/test/java/module-info.java",
            "open module fx { requires app; requires java.management; requires org.junit.jupiter.api; requires org.mockito; }")
        .test(
            "ATest",
            "j.check(getClass().getModule().isNamed() && org.mockito.Mockito.mock(app.Till.class).sell() == 0, \"not mocked\");")
        .test("BTest", "new app.Till().sell();")
        .test("CTest", "new app.Till().sell();");

    project
        .runTests(RECORD, "-Devenfork.forks=1", tool.pick("jacoco:report", "jacocoTestReport"))
        .green()
        .saying("field app.Till#sales joins the most (2)")
        .without("unknown beyond", "confirming");

    String coverage =
        tool.pick(
            "target/site/jacoco/jacoco.csv", "build/reports/jacoco/test/jacocoTestReport.csv");
    assertThat(project.folder.resolve(coverage)).content().containsPattern("app,Till,0,[1-9]");
  }

  private static FixtureModule withState(FixtureModule module) {
    String opens = "-XX:+IgnoreUnrecognizedVMOptions --add-opens=java.base/java.util=ALL-UNNAMED";
    return module
        .source("State", STATE)
        .configure(
            "<argLine>%s</argLine><environmentVariables><FX_TOKEN>%s</FX_TOKEN></environmentVariables>"
                .formatted(opens, SECRET),
            "jvmArgs '%s'.split(' '); environment 'FX_TOKEN', '%s'".formatted(opens, SECRET));
  }

  private static void write(FixtureModule module, String name, String statements) {
    module.source(
        name,
        """
        import java.util.*;
        import java.nio.file.*;
        class %s { @Test void runs() throws Exception { String secret = System.getenv("FX_TOKEN"); %s } }
        """
            .formatted(name, statements));
  }

  private static Build explain(Project project, Tool tool, String test) {
    return project.run(tool.pick("evenfork:explain", "evenforkExplain"), "-Dtest=" + test).green();
  }
}
