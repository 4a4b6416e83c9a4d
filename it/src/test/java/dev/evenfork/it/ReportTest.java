package dev.evenfork.it;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.gson.JsonElement;
import com.google.gson.JsonObject;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.io.TempDir;

class ReportTest {
  private static final String SECRET = "hunter2";

  @TempDir Path temp;

  @BothTools
  void aRedBuildIsReportedAndItsFailureIsFollowedToItsCure(Tool tool) throws IOException {
    Project project = new Project(tool, temp);
    Path jobSummary = Files.writeString(temp.resolve("job.md"), "An earlier step.\n");
    project.variables.put("GITHUB_STEP_SUMMARY", jobSummary.toString());
    project.variables.put("DB_PASSWORD", SECRET);
    project
        .file(
            "src/main/java/fx/Cart.java",
            "package fx; class Cart { static int size() { return 1; } }")
        .test(
            "CartTest",
            "j.check(Cart.size() == 0, \"<b>*full*</b> \\u001b[2J \\uD83D\\uDED2 \" + System.getenv(\"DB_PASSWORD\"));")
        .test("FlakyTest", "j.check(!j.mark(\"tried\"), \"first try\");")
        .test("SoundTest", "");

    project.runTests(Project.TWO_FORKS).red().saying("evenfork: see ", "report.html");

    JsonObject run = project.report();
    assertThat(run.get("result").getAsString()).isEqualTo("failed");
    assertThat(ofSuite(run, "classes"))
        .flatMap(owner -> objects(owner, "tests"))
        .map(test -> test.get("outcome").getAsString())
        .containsExactly("failed", "flaky", "passed");
    assertThat(ofSuite(run, "forks")).anyMatch(fork -> fork.get("confirms").getAsBoolean());
    assertThat(run.toString()).doesNotContain(SECRET);
    assertThat(Files.readString(jobSummary))
        .startsWith("An earlier step.\n")
        .contains(
            "1 failed of 3 tests", "\\<b\\>\\*full\\*\\<\\/b\\> \\\\u\\{1b\\}\\[2J 🛒 \\<secret ")
        .doesNotContain(SECRET);

    project.edit("src/main/java/fx/Cart.java", "return 1", "return 0");
    project.edit("src/test/java/fx/FlakyTest.java", "j.check\\(", "j.check(true || ");
    project.runTests(Project.TWO_FORKS).green();

    JsonObject past = suite(project.report()).getAsJsonObject("past");
    assertThat(objects(past, "runs")).hasSize(2);
    assertThat(objects(past, "records"))
        .map(
            found ->
                "%s %s %s %s"
                    .formatted(
                        found.get("class").getAsString(),
                        found.get("code"),
                        found.get("flaky"),
                        found.get("score")))
        .containsExactly("fx.CartTest 1 0 1", "fx.FlakyTest 0 1 -1");
  }

  @BothTools
  void adviseReadsStocksReportsAndTheFirstRunIsPlannedFromThem(Tool tool) {
    Project project = new Project(tool, temp);
    project
        .file(
            "src/test/resources/junit-platform.properties",
            "junit.jupiter.execution.parallel.mode.default = concurrent")
        .test("ATest", "Thread.sleep(2000);")
        .test("BTest", "Thread.sleep(2000);");
    project.runTests(Project.STOCK).green().without("report.html");
    project.file(
        tool.pick("target/surefire-reports", "build/test-results/test") + "/cut.xml",
        "<testsuite>");

    Build advice = project.await(project.start(tool.pick("evenfork:advise", "evenforkAdvise")));

    advice
        .green()
        .saying(
            "stock runs sequentially",
            "parallel.mode.default has no effect",
            "cut.xml: it is cut off",
            "history now has the times of 2 classes",
            "it is short",
            "the predicted gain is")
        .without("compile");
    assertThat(project.journal).isEmptyDirectory();
    project.runTests().green().saying(" on 2 forks, about ");
  }

  private static JsonObject suite(JsonObject run) {
    return objects(run, "suites").get(0);
  }

  private static List<JsonObject> ofSuite(JsonObject run, String key) {
    return objects(suite(run), key);
  }

  static List<JsonObject> objects(JsonObject parent, String key) {
    return parent.getAsJsonArray(key).asList().stream().map(JsonElement::getAsJsonObject).toList();
  }
}
