package dev.evenfork.it;

import static org.assertj.core.api.Assertions.assertThat;

import dev.evenfork.it.FixtureModule.Framework;
import java.nio.file.Path;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.io.TempDir;

/** Each framework gives stock's reports, totals and status. The version matrix runs these. */
class FrameworksTest {
  private static final String ROOT_STORE =
      """
      import org.junit.jupiter.api.extension.*;
      public class Server implements BeforeAllCallback {
        public void beforeAll(ExtensionContext context) {
          context.getRoot().getStore(ExtensionContext.Namespace.GLOBAL).getOrComputeIfAbsent("server", key -> {
            Journal.write("root store");
            return key;
          });
        }
      }
      """;

  @TempDir Path temp;

  /** Situations 6, 7, 14, 15 and 23. */
  @BothTools
  void jupiter(Tool tool) {
    Project project = new Project(tool, temp);
    String server = "@org.junit.jupiter.api.extension.ExtendWith(Server.class)";
    project
        .source("Server", ROOT_STORE)
        .test(server, "ATest", "j.await(\"BTest\");")
        .test(server, "BTest", "j.await(\"ATest\");");
    project
        .test(server, "CTest", "")
        .test(server + "@org.junit.jupiter.api.parallel.ResourceLock(\"r\")", "LockedTest", "");
    project
        .test("@Disabled", "DisabledTest", "")
        .test("AssumingTest", "Assumptions.assumeTrue(false);");
    project.test(
        "NoisyTest",
        """
        for (int i = 0; i < 15000; i++) System.out.println("line " + i + " \\uD83D\\uDE00");
        new ProcessBuilder(System.getProperty("java.home") + "/bin/java", "-version").inheritIO().start().waitFor();
        """);
    project.configure("<redirectTestOutputToFile>true</redirectTestOutputToFile>", "");
    project.source(
        "Base",
        "abstract class Base { @Test void base() {} @Nested class Inherited { @Test void inner() {} } }");
    project
        .source("FirstChildTest", "class FirstChildTest extends Base {}")
        .source("SecondChildTest", "class SecondChildTest extends Base {}");
    project.source(
        "ShapesTest",
        """
        import org.junit.jupiter.params.*;
        import org.junit.jupiter.params.provider.*;
        @TestMethodOrder(MethodOrderer.OrderAnnotation.class)
        class ShapesTest {
          static int step;
          @Test @Order(1) void z() { step++; }
          @Test @Order(2) void a() { Assertions.assertEquals(1, step); }
          @ParameterizedTest @ValueSource(ints = {1, 2, 3}) void each(int i) {}
          @TestFactory java.util.List<DynamicTest> made() { return java.util.Arrays.asList(DynamicTest.dynamicTest("one", () -> {})); }
          @Test @Disabled void off() {}
          @Nested class Inner { @Test void once() { Journal.write("nested"); } }
          static class StaticTest { @Test void apart() {} }
        }
        """);
    if (FixtureModule.JUNIT.matches("5\\.1[3-9].*|6.*")) {
      project.source(
          "TemplateTest",
          """
          @org.junit.jupiter.params.ParameterizedClass @org.junit.jupiter.params.provider.ValueSource(ints = {1, 2})
          class TemplateTest { TemplateTest(int i) {} @Test void each() {} }
          """);
    }
    Build build = project.runLikeStock().green().without("provisional");

    assertThat(build.journal().of("root store").entries()).hasSize(2);
    assertThat(build.journal().of("nested").entries()).hasSize(1);
    Path output =
        project.folder.resolve(
            tool.pick(
                "target/surefire-reports/fx.NoisyTest-output.txt",
                "build/test-results/test/TEST-fx.NoisyTest.xml"));
    assertThat(output).content().contains("line 0 ").contains("line 14999 ");
  }

  @BothTools
  void junit4(Tool tool) {
    Project project = junit4Project(tool);
    project.test("FailingTest", "j.check(false, \"broken\");");
    Build build = project.runLikeStock().red();

    assertThat(build.journal().of("[AB]Test").jvms()).hasSizeGreaterThan(1);
  }

  /** Surefire switches to another provider for categories. */
  @BothTools
  void junit4WithCategories(Tool tool) {
    Project project = junit4Project(tool);
    project
        .source("Slow", "public interface Slow {}")
        .test("@org.junit.experimental.categories.Category(Slow.class)", "SlowTest", "");
    project.configure(
        "<excludedGroups>fx.Slow</excludedGroups>", "useJUnit { excludeCategories 'fx.Slow' }");

    assertThat(project.runLikeStock().green().journal().names())
        .containsExactlyInAnyOrder("ATest", "BTest");
  }

  private Project junit4Project(Tool tool) {
    Project project = new Project(tool, temp);
    project
        .with(Framework.JUNIT4)
        .test("ATest", "j.await(\"BTest\");")
        .test("BTest", "j.await(\"ATest\");");
    project.test("@Ignore", "IgnoredTest", "").source("TestHelper", "public class TestHelper {}");
    project.source(
        "OldTest",
        "public class OldTest extends junit.framework.TestCase { public void testOld() {} }");
    project.source(
        "RowsTest",
        """
        import org.junit.runners.Parameterized;
        @org.junit.runner.RunWith(Parameterized.class)
        public class RowsTest {
          @Parameterized.Parameters public static Object[] rows() { return new Object[] {1, 2}; }
          @Parameterized.Parameter public int row;
          @Test public void each() {}
        }
        """);
    return project;
  }

  @BothTools
  void testng(Tool tool) {
    Project project = new Project(tool, temp);
    project.with(Framework.TESTNG);
    if (FixtureModule.SUREFIRE.startsWith("3.7")) {
      // In alphabetical order it finds no TestNG test, in stock either.
      project.leaveUnordered();
    }
    project.source(
        "SetUpTest",
        "public class SetUpTest { @BeforeSuite public void start() { Journal.state = \"up\"; Journal.write(\"suite\"); } }");
    String needsSuite = "j.check(Journal.state.equals(\"up\"), \"no set-up\"); j.sleep(10);";
    // Stock Surefire 3.6 never runs a class that holds set-up alone.
    boolean runsSetUp = tool == Tool.GRADLE || !FixtureModule.SUREFIRE.matches("3\\.[67].*");
    String body = runsSetUp ? needsSuite : "";
    project.test("ATest", body).test("BTest", body).test("CTest", body);
    // Stock Surefire 3.7 discovers class by class, and then misses the group.
    if (tool == Tool.GRADLE || !FixtureModule.SUREFIRE.startsWith("3.7")) {
      project.source(
          "FirstTest",
          "public class FirstTest { static boolean ran; @Test(groups = \"first\") public void first() { ran = true; } }");
      project.source(
          "AfterTest1Test",
          "public class AfterTest1Test { @Test(dependsOnGroups = \"first\") public void then() { Journal.check(FirstTest.ran, \"early\"); } }");
    }
    Journal journal = project.runLikeStock().green().without("provisional").journal();

    assertThat(journal.of("suite").entries()).hasSize(runsSetUp ? 2 : 0);
    assertThat(journal.jvms()).hasSize(2);
  }

  /** Situation 24. */
  @BothTools
  @Tag("modern")
  void javaModules(Tool tool) {
    Project project = new Project(tool, temp);
    project
        .file("src/main/java/module-info.java", "module app { exports app; }")
        .file("src/main/java/app/App.java", "package app; public class App {}");
    project.file(
        "src/test/java/module-info.java",
        "open module fx { requires app; requires java.management; requires org.junit.jupiter.api; }");
    String inModule =
        "j.check(getClass().getModule().isNamed() && app.App.class.getModule().isNamed(), \"not modular\");";
    project
        .test("ATest", inModule + "j.await(\"BTest\");")
        .test("BTest", inModule + "j.await(\"ATest\");")
        .test("CTest", inModule);

    project.runLikeStock().green().without("provisional");
  }
}
