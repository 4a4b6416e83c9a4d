package dev.evenfork.it;

import static dev.evenfork.it.Project.TWO_FORKS;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

@Tag(BothTools.IN_TURNS)
class SelectionTest {
  static final String CHANGED = "-Devenfork.select=changed";
  static final String STATIC = "-Devenfork.select=static";
  static final String ONE_FORK = "-Devenfork.forks=1";
  private static final String MODULES = "-Devenfork.select=modules";
  private static final String NOTHING = "no change affects";
  private static final String PRICE = "src/main/java/fx/Price.java";

  @TempDir Path temp;

  @BothTools
  void newFailedFlakyAndCrashedClassesRunAndAFilterVouchesForNoOther(Tool tool) {
    Project project = priced(new Project(tool, temp));
    // The journal is scratch, so what is marked in it is no input.
    project
        .test("CrashTest", "if (Price.of() == 1) Runtime.getRuntime().halt(1);")
        .test("FailTest", "j.check(Price.of() == 2, \"wrong price\");")
        .test("FlakyTest", "j.check(!Journal.mark(\"once\"), \"by chance\");");
    project.runTests(CHANGED, TWO_FORKS).red();

    project.test("NewTest", "");
    Build again = project.runTests(CHANGED, TWO_FORKS).red();
    again.saying(
        "2 since the last run failed", "1 since the last run was flaky", "1 since no pass");
    assertThat(again.journal().names())
        .contains("FailTest", "FlakyTest", "NewTest")
        .doesNotContain("PriceTest");

    project.edit(PRICE, "1", "2");
    project
        .runTests(CHANGED, tool.pick("-Dtest=OtherTest", "--tests=OtherTest"))
        .green()
        .reporting("OtherTest passed");
    project
        .runTests(CHANGED)
        .green()
        .saying("left out 2 tests in 2 classes, which saved about")
        .reporting(
            "CrashTest passed", "FailTest passed", "FlakyTest flakyFailure", "PriceTest passed");
  }

  @BothTools
  void aCleanRebuildAnotherBranchOrAMovedCheckoutSelectsNothingAndDamageAll(Tool tool)
      throws IOException {
    Project project = priced(new Project(tool, temp.resolve("first")));
    project.configure("<failIfNoTests>true</failIfNoTests>", "");
    project.runTests("-Devenfork.record=true").green();
    project.edit(PRICE, "1", "2");
    project
        .runTests(CHANGED)
        .green()
        .reporting("PriceTest passed")
        .saying("class fx.Price changed");

    // Another checkout, on the first branch, with the same history.
    Project moved = new Project(tool, temp.resolve("second"));
    Files.createDirectories(moved.folder);
    for (String path : List.of("src", "pom.xml", "build.gradle", "settings.gradle")) {
      Files.move(project.folder.resolve(path), moved.folder.resolve(path));
    }
    Files.move(project.history, moved.history);
    moved.keepBuildFiles().edit(PRICE, "2", "1");
    moved
        .runTests(CHANGED)
        .green()
        .saying(NOTHING, "left out 2 tests")
        .without(" fork")
        .reporting();

    try (Stream<Path> files = Files.walk(moved.history)) {
      for (Path file : files.filter(path -> path.getParent().endsWith("selections")).toList()) {
        Files.writeString(file, "{\"inputs\": [");
      }
    }
    moved
        .runTests(CHANGED)
        .green()
        .saying("is damaged")
        .reporting("OtherTest passed", "PriceTest passed");
  }

  @BothTools
  void aChangeToTheSetUpSelectsAll(Tool tool) {
    Project project = priced(new Project(tool, temp));
    project
        .library("org.apiguardian:apiguardian-api:1.1.2")
        .configure("<argLine>${flag}</argLine>", "jvmArgs System.getProperty('flag')");
    project.runTests(CHANGED, "-Dflag=-Xss2m").green();

    project
        .runTests(CHANGED, "-Dflag=-Xss3m")
        .green()
        .saying("since the JVM's options changed")
        .without("left out");
    project.runTests(CHANGED, "-Dflag=-Duser.timezone=Asia/Seoul").green().without("left out");
    project.edit(
        tool.pick("pom.xml", "build.gradle"),
        "org.apiguardian(.*)apiguardian-api(.*)1.1.2",
        "org.hamcrest$1hamcrest-core$21.3");
    project
        .runTests(CHANGED, "-Dflag=-Duser.timezone=Asia/Seoul")
        .green()
        .saying("since the libraries changed")
        .without("left out");
  }

  @BothTools
  void aModuleSeesAnotherClassByClassAndModulesRunAsAWhole(Tool tool) {
    Project project = new Project(tool, temp);
    project
        .module("base")
        .file(PRICE, "package fx; public class Price { static int of() { return 1; } }")
        .test("BaseTest", "")
        .file("src/main/java/fx/Tax.java", "package fx; public class Tax { static void of() {} }");
    project
        .module("shop")
        .test("PriceTest", "Price.of();")
        .test("TaxTest", "Tax.of();")
        .library("fx:base:1")
        .extend(
            "",
            "configurations.all { resolutionStrategy.dependencySubstitution { substitute module('fx:base') using project(':base') } }");
    project.module("apart").test("ApartTest", "");
    // Then Maven too hands on a module as its jar.
    String packed = tool.pick("package", "test");
    project.run(packed, CHANGED).green();
    project.run(packed, MODULES).green();
    project.edit("base/" + PRICE, "1", "2");

    project.run(packed, CHANGED).green().reporting("PriceTest passed");
    project
        .run(packed, MODULES)
        .green()
        .saying(NOTHING)
        .reporting("BaseTest passed", "PriceTest passed", "TaxTest passed");
  }

  @BothTools
  void aClassBringsWhatItNeedsAndNewPollutionIsFoundInTheSameRun(Tool tool) {
    Project project = new Project(tool, temp);
    project
        .source("State", "class State { static int set, dirty, later; }")
        .test("ASetterTest", "State.set = 1;")
        .test("BNeedsTest", "j.check(State.set == 1, \"not set\"); j.note = \"1\";")
        .test("CPolluterTest", "State.dirty = 1; j.note = \"1\";")
        .test("DCleanerTest", "State.dirty = 0;")
        .test("EVictimTest", "j.check(State.dirty == 0, \"dirty\");")
        .test("FHarmlessTest", "j.note = \"1\";")
        .test("GReaderTest", "j.check(State.later == 0, \"newly polluted\");")
        .test("HApartTest", "j.note = \"1\";")
        .extend("", "test.include '**/*Test.class'");
    project.runTests(CHANGED, ONE_FORK).green();

    project.edit(test("BNeeds"), "\"1\"", "\"2\"");
    project.edit(test("CPolluter"), "\"1\"", "\"2\"");
    assertThat(project.runTests(CHANGED, TWO_FORKS).green().without("confirming").journal().names())
        .containsExactlyInAnyOrder(
            "ASetterTest", "BNeedsTest", "CPolluterTest", "DCleanerTest", "EVictimTest");

    project.edit(test("FHarmless"), "j.note", "State.later = 1; j.note");
    project.edit(test("HApart"), "j.note", "j.check(State.set == 1, \"newly needed\"); j.note");
    project
        .runTests(CHANGED, TWO_FORKS)
        .red()
        .saying("newly polluted")
        .reporting(
            "ASetterTest passed",
            "FHarmlessTest passed",
            "GReaderTest failed",
            "HApartTest flakyFailure");
    assertThat(project.runTests(CHANGED, TWO_FORKS).red().journal().names())
        .contains("FHarmlessTest", "GReaderTest");
  }

  @BothTools
  void aBuildThatMeasuresCoverageRunsAllUnlessPartOfItWillDo(Tool tool) {
    Project project = priced(new Project(tool, temp));
    project.extend(
        RecordingTest.JACOCO_PLUGIN, "apply plugin: 'jacoco'; jacoco.toolVersion = '0.8.14'");
    project.runTests(CHANGED).green();

    project
        .runTests(CHANGED)
        .green()
        .saying("the build measures coverage")
        .reporting("OtherTest passed", "PriceTest passed");
    project.runTests(CHANGED, "-Devenfork.coverage=partial").green().saying(NOTHING).reporting();
  }

  @BothTools
  void aClassThatFailsWithoutAnothersRowsGetsTheStockVerdict(Tool tool) {
    Project project = new Project(tool, temp);
    String run =
        "java.sql.DriverManager.getConnection(\"jdbc:h2:mem:fx;DB_CLOSE_DELAY=-1\").createStatement().execute(\"%s\");";
    project
        .library("com.h2database:h2:2.2.224")
        .test("ATest", run.formatted("create table t(i int)"))
        .source("State", "class State { static int value; }")
        .test("BTest", run.formatted("select 1 from t"))
        .test("CTest", "j.note = \"1\";")
        .test("DTest", "j.note = \"\" + State.value;" + run.formatted("select 1 from t"));
    project.runTests(CHANGED, ONE_FORK).green();

    project.edit(test("B"), "select 1", "select 2");

    project.runTests(CHANGED).green().saying("selected 1 of", "2 classes in stock order");

    // The new writer takes back its reader, which was left out with the class that makes its table.
    project.edit(test("C"), "j.note", "State.value = 1; j.note");
    project.runTests(CHANGED).green().saying("turn out to share state", "4 classes in stock order");
  }

  @BothTools
  void aTestNgSuiteKeepsItsSetUpAndRunsWholeIfThatChanges(Tool tool) {
    Project project = new Project(tool, temp);
    project
        .with(FixtureModule.Framework.TESTNG)
        .source(
            "SetUpTest",
            "public class SetUpTest { @BeforeSuite public void start() { Journal.state = \"one\"; } }");
    priced(project)
        .test("ReaderTest", "j.check(Journal.state.equals(\"one\"), \"not set up\" + Price.of());");
    project.runTests(STATIC).green();

    project.edit(PRICE, "1", "2");
    project.runTests(STATIC).green().reporting("PriceTest passed", "ReaderTest passed");
    project.edit(test("SetUp"), "one", "two");
    project.runTests(STATIC).red().saying("the suite's set-up classes changed", "not set up");
  }

  @Test
  void gradleTakesNoSelectiveRunForAFullOne() {
    Project project = priced(new Project(Tool.GRADLE, temp)).writeBuildFiles();
    project.edit("settings.gradle", "\\z", "buildCache.local.directory = file('.cache')");
    project.runTests(STATIC, "--build-cache").green();
    project.edit(PRICE, "1", "2");
    project.runTests(STATIC, "--build-cache").green().reporting("PriceTest passed");

    project.await(project.start("test", "--build-cache")).green().saying("2 tests in");
    project.edit(PRICE, "2", "3");
    project.runTests(STATIC, "--build-cache").green().reporting("PriceTest passed");
    project.run("cleanTest", "test", "--build-cache").green().saying("2 tests in");
    project.await(project.start("test", "--build-cache")).green().saying(":test UP-TO-DATE");
  }

  private static Project priced(Project project) {
    project
        .file(PRICE, "package fx; class Price { static int of() { return 1; } }")
        .test("PriceTest", "Price.of();")
        .test("OtherTest", "");
    return project;
  }

  private static String test(String name) {
    return "src/test/java/fx/" + name + "Test.java";
  }
}
