package dev.evenfork.it;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.api.parallel.Isolated;

/** These follow the machine's live load, so nothing else may run beside them. */
@Isolated
@Tag(BothTools.IN_TURNS)
class DefaultPlanTest {
  @TempDir Path temp;

  /** Situation 1: dealt round robin, both slow classes would go to one fork. */
  @BothTools
  void theFirstRunIsParallelAndLaterOnesStartWithTheLongest(Tool tool) {
    Project project = new Project(tool, temp);
    project.test("ATest", "j.await(\"CTest\"); j.sleep(2000);").test("BTest", "");
    project.test("CTest", "j.await(\"ATest\"); j.sleep(2000);").test("DTest", "");

    assertThat(project.runTests().green().saying("no history yet").journal().of("[AC]Test").jvms())
        .hasSize(2);
    Journal journal = project.runTests().green().saying("on 2 forks, about").journal();
    assertThat(journal.names().subList(0, 2)).containsExactlyInAnyOrder("ATest", "CTest");
  }

  @BothTools
  void testsThatWaitGetMoreForksThanCores(Tool tool) {
    int cores = Runtime.getRuntime().availableProcessors();
    Project project = new Project(tool, temp);
    for (int i = 0; i < 2 * cores; i++) {
      project.test("Wait" + i + "Test", "j.sleep(3500);");
    }
    project.runTests().green();

    assertThat(project.runTests().green().saying("tests mostly wait").journal().mostAtOnce())
        .isGreaterThan(cores);
  }
}
