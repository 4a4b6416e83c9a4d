package dev.evenfork.it;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.io.TempDir;

@Tag(BothTools.IN_TURNS)
class ShardTest {
  private static final String PLAN = "-Devenfork.plan=plan.toml";

  @TempDir Path temp;

  @BothTools
  void shardsWithCachesOfTheirOwnRunEachTestOnceAndAreVerified(Tool tool) {
    Project project = new Project(tool, temp);
    project.file("evenfork.toml", "[[rule]]\nclasses = ['ATest', 'BTest']\ntogether = true");
    project.module("one").test("ATest", "").test("BTest", "");
    project.module("two").test("CTest", "").test("DTest", "");
    String verify = tool.pick("evenfork:verify-shards", "evenforkVerifyShards");
    project.run(tool.pick("evenfork:plan", "evenforkPlan"), PLAN).green().reporting();

    List<String> ran = new ArrayList<>(shard(project, "1/2").green().journal().names());
    assertThat(ran).containsExactly("ATest", "BTest");
    assertThat(project.history).doesNotExist();
    project.run(verify).red().saying("shard 2/2 is missing", "never ran: fx.CTest, fx.DTest");
    ran.addAll(shard(project, "2/2").green().journal().names());
    project.run(verify).green().saying("2 shards ran each of");

    assertThat(ran).containsExactlyInAnyOrder("ATest", "BTest", "CTest", "DTest");
    assertThat(project.report().toString()).contains("(shard 1/2)", "(shard 2/2)");
    project
        .runTests()
        .green()
        .saying(", about ")
        .reporting("ATest passed", "BTest passed", "CTest passed", "DTest passed");
  }

  @BothTools
  @Tag("long")
  void aClassThatNeedsAnotherShardsGetsTheStockVerdict(Tool tool) {
    Project project = new Project(tool, temp);
    project.configure("<failIfNoTests>true</failIfNoTests>", "");
    project
        .test("ATest", "Journal.state = \"set\";")
        .test("BTest", "j.check(!Journal.state.isEmpty(), \"unset\");");
    project.run(tool.pick("evenfork:plan", "evenforkPlan"), PLAN).green();

    shard(project, "1/4").green().reporting("BTest flakyFailure");
    shard(project, "4/4").green().reporting();
    shard(project, "5/4").red().saying("not \"5/4\"");
    project.edit("plan.toml", "classes = ", "classes = 1");
    shard(project, "1/4").red().saying("plan.toml names ");
  }

  private Build shard(Project project, String shard) {
    Path history = temp.resolve("history of " + shard.charAt(0));
    return project.runTests("-Devenfork.shard=" + shard, PLAN, "-Devenfork.history=" + history);
  }
}
