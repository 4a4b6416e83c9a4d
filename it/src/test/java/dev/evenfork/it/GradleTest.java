package dev.evenfork.it;

import static dev.evenfork.it.Project.STOCK;
import static dev.evenfork.it.Project.TWO_FORKS;
import static org.assertj.core.api.Assertions.assertThat;

import dev.evenfork.bench.Plugin;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** What only Gradle has. */
class GradleTest {
  private static final String FAIL_ONCE = "j.check(!j.mark(\"tried\"), \"first try\");";

  @TempDir Path temp;

  @Test
  @Tag("long")
  void aKotlinMultiProjectBuildReusesItsConfigurationCache() throws IOException {
    Project project = new Project(Tool.GRADLE, temp);
    for (String name : List.of("api", "app")) {
      project.module(name).test("ATest", "j.sleep(10);");
      project
          .module(name)
          .file(
              "src/test/kotlin/fx/KotlinTest.kt",
              "package fx\nclass KotlinTest { @org.junit.jupiter.api.Test fun `has spaces`() {} }");
    }
    project.writeBuildFiles().edit("settings.gradle", "plugins \\{.*", "");
    project.file("build.gradle.kts", "plugins { kotlin(\"jvm\") version \"2.2.21\" apply false }");
    for (String name : List.of("api", "app")) {
      Files.delete(project.folder.resolve(name + "/build.gradle"));
      project.file(
          name + "/build.gradle.kts",
          """
          plugins { kotlin("jvm"); jacoco; id("dev.evenfork") version "%s" }
          repositories { mavenCentral() }
          testing.suites {
            named<JvmTestSuite>("test") { useJUnitJupiter("%s") }
          }
          """
              .formatted(Plugin.VERSION, FixtureModule.JUNIT));
    }
    String[] arguments = {
      "jacocoTestReport",
      "--configuration-cache",
      "--parallel",
      "-Pkotlin.compiler.execution.strategy=in-process",
      TWO_FORKS
    };
    Build first = project.runTests(arguments).green().saying("Configuration cache entry stored");
    Build second =
        project
            .runTests(arguments)
            .green()
            .saying(
                "Configuration cache entry reused",
                "evenfork :api:test: 2 tests",
                "evenfork :app:test: 2 tests");

    assertThat(second.cases()).hasSize(4).isEqualTo(first.cases());
    assertThat(project.folder.resolve("app/build/jacoco/test.exec")).isNotEmptyFile();
  }

  @Test
  void cleanRunsAreCachedAndFlakyOnesAreNot() {
    Project project = new Project(Tool.GRADLE, temp);
    project.test("ATest", "").test("BTest", "");
    project.writeBuildFiles();
    project.edit("settings.gradle", "\\z", "buildCache { local { directory = file('cache') } }");

    project
        .runTests("--build-cache", "--configuration-cache", TWO_FORKS)
        .green()
        .saying("2 tests in");
    project
        .await(project.start("test", "--build-cache", "--configuration-cache"))
        .green()
        .saying(":test UP-TO-DATE");
    project.runTests("--build-cache", "--configuration-cache").green().saying(":test FROM-CACHE");
    project.test("BTest", FAIL_ONCE);
    project.runTests("--build-cache", TWO_FORKS).green().saying("FLAKY");
    project.runTests("--build-cache", TWO_FORKS).green().without(":test FROM-CACHE");
  }

  @Test
  void forksGetTheTasksLauncherAndArgumentProviders() {
    Project project = new Project(Tool.GRADLE, temp);
    String check = "j.check(Boolean.getBoolean(\"provided\"), \"no argument\");";
    project
        .test("ATest", check + "j.await(\"BTest\");")
        .test("BTest", check + "j.await(\"ATest\");");
    project.configure(
        "",
        """
          jvmArgumentProviders.add({ ['-Dprovided=true'] } as CommandLineArgumentProvider)
          javaLauncher = javaToolchains.launcherFor { languageVersion = JavaLanguageVersion.of(Runtime.version().feature()) }
          """);

    assertThat(project.runLikeStock().green().journal().jvms()).hasSize(2);
  }

  @Test
  void stepsAsideForAnotherPluginsExecuter() {
    Project project = new Project(Tool.GRADLE, temp);
    project.test("ATest", "").test("BTest", "");
    project.configure(
        "",
        """
          def stock = createTestExecuter()
          setTestExecuter([execute: { spec, results -> stock.execute(spec, results) }, stopNow: {}]
              as org.gradle.api.internal.tasks.testing.TestExecuter)
          """);

    project
        .runTests(TWO_FORKS)
        .green()
        .saying("stepping aside, because another plugin")
        .reporting("ATest passed", "BTest passed");
  }

  @Test
  void theRetryPluginWorksAppliedBeforeOrAfter() {
    Project project = new Project(Tool.GRADLE, temp);
    project
        .test("ATest", "")
        .test(
            "BTest",
            "j.check(!j.mark(\"first\") && !j.mark(\"second\") && !j.mark(\"third\"), \"not yet\");");
    project.writeBuildFiles();
    String classPath =
        """
        buildscript {
          repositories { mavenLocal(); mavenCentral() }
          dependencies { classpath 'org.gradle:test-retry-gradle-plugin:1.6.2', 'dev.evenfork:evenfork-gradle-plugin:%s' }
        }
        """
            .formatted(Plugin.VERSION);
    for (String order :
        List.of(
            "'org.gradle.test-retry', 'dev.evenfork'", "'dev.evenfork', 'org.gradle.test-retry'")) {
      project.file(
          "build.gradle",
          classPath
              + project.gradleBuild("")
              + "["
              + order
              + "].each { apply plugin: it }\ntest.retry.maxRetries = 1");
      project
          .runTests(TWO_FORKS)
          .green()
          .saying("confirming")
          .reporting("ATest passed", "BTest failed", "BTest passed");
      assertThat(project.report().toString())
          .contains("\"outcome\":\"flaky\"")
          .doesNotContain(":\"failed\"");
    }
  }

  @Test
  void anInitScriptNeedsNoChangeToTheBuildAndListenersHearStocksEvents() {
    Project project = new Project(Tool.GRADLE, temp);
    project
        .test("ATest", "System.out.println(\"said\"); j.await(\"BTest\");")
        .test("BTest", "j.await(\"ATest\");");
    project.source(
        "CTest", "class CTest { @Nested class Inner { @Test @Disabled void off() {} } }");
    project.extend(
        "",
        "tasks.register('integrationTest', Test) { useJUnitPlatform(); testClassesDirs = test.testClassesDirs; classpath = test.classpath; include '**/CTest*' }");
    project
        .writeBuildFiles()
        .file("build.gradle", project.gradleBuild(""))
        .file("init.gradle", Plugin.INIT_SCRIPT);

    project.runLikeStock("-I", "init.gradle").green();
    project
        .run("integrationTest", "-I", "init.gradle")
        .green()
        .saying("evenfork :integrationTest: 1 test in");
    assertThat(ideEvents(project, TWO_FORKS))
        .contains("ATest > runs() succeeded")
        .isEqualTo(ideEvents(project, STOCK));
  }

  /**
   * The test events that the Tooling API gives an IDE. A second build is the client, as only Gradle
   * ships the API.
   */
  private List<String> ideEvents(Project project, String setting) {
    Project client = new Project(Tool.GRADLE, temp.resolve("client")).writeBuildFiles();
    client.file(
        "build.gradle",
        """
        import org.gradle.tooling.*
        import org.gradle.tooling.events.*
        def home = gradle.gradleHomeDir
        tasks.register('listen') { doLast {
          def events = [].asSynchronized()
          GradleConnector.newConnector().useInstallation(home).forProjectDirectory(new File('%s')).connect().withCloseable {
            it.newBuild().forTasks('cleanTest', 'test').withArguments('-I', 'init.gradle', '%s', '-Devenfork.history=%s', '-Dmaven.repo.local=%s')
              .addProgressListener({ events << it } as org.gradle.tooling.events.ProgressListener, OperationType.TEST).run()
          }
          events.findAll { it.descriptor.className }.each {
            println 'event ' + it.descriptor.className.replace('fx.', '') + ' > ' + it.descriptor.name + ' ' + it.displayName.split(' ').last()
          }
        } }
        """
            .formatted(
                project.folder, setting, project.history, System.getProperty("it.repository")));
    return client
        .run("listen")
        .green()
        .log()
        .lines()
        .filter(line -> line.startsWith("event "))
        .map(line -> line.substring(6))
        .sorted()
        .toList();
  }

  @Test
  @Tag("long")
  void fiftyBuildsInOneDaemonLeakNothing() throws IOException {
    Project project = new Project(Tool.GRADLE, temp);
    // Its own heap size gives this scenario a daemon of its own.
    project.file(
        "gradle.properties", "org.gradle.daemon.idletimeout=20000\norg.gradle.jvmargs=-Xmx701m");
    project.test("ATest", "").test("BTest", "");
    project.extend(
        "",
        """
        tasks.register('census') { doLast {
          System.gc()
          def threads = new File('/proc/self/task').listFiles().count { new File(it, 'comm').text.startsWith('evenfork') }
          def copies = new File('/proc/self/maps').readLines().findAll { it.contains('libevenfork') }.collect { it.split(' +')[4] }.unique().size()
          println "census $threads $copies ${new File('/proc/self/fd').list().length} ${(Runtime.runtime.totalMemory() - Runtime.runtime.freeMemory()) >> 20}"
        } }
        """);
    List<Integer> early = List.of();
    for (int build = 1; build <= 50; build++) {
      project.runTests(TWO_FORKS).green();
      early = build == 10 ? census(project) : early;
    }
    List<Integer> late = census(project);

    assertThat(late.subList(0, 2)).as("threads and library copies").containsExactly(0, 1);
    assertThat(late.get(2)).as("open files").isLessThan(early.get(2) + 20);
    assertThat(late.get(3)).as("megabytes of heap").isLessThan(early.get(3) + 20);
  }

  private static List<Integer> census(Project project) {
    String line =
        project
            .run("census")
            .green()
            .log()
            .lines()
            .filter(text -> text.startsWith("census "))
            .findFirst()
            .orElseThrow();
    return Stream.of(line.split(" ", -1)).skip(1).map(Integer::valueOf).toList();
  }
}
