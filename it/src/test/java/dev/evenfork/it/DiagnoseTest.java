package dev.evenfork.it;

import java.io.IOException;
import java.nio.file.Path;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.io.TempDir;

@Tag(BothTools.IN_TURNS)
class DiagnoseTest {
  @TempDir Path temp;

  @BothTools
  void findsTheMethodThatPollutesAndPrintsACommandThatShowsIt(Tool tool) {
    Project project = new Project(tool, temp);
    project.source(
        "BTest",
        "class BTest { @Test void harmless() {} @Test void dirties() { Journal.state = \"dirty\"; } }");
    project.test("ATest", "").test("CTest", "j.check(Journal.state.isEmpty(), \"polluted\");");
    Build build =
        diagnose(project, tool, "CTest")
            .green()
            .saying("fx.CTest#runs is polluted by fx.BTest#dirties");

    String command =
        build
            .log()
            .lines()
            .filter(line -> line.contains("to reproduce it"))
            .findFirst()
            .orElseThrow();
    String[] arguments =
        command.replaceFirst(".*: (mvn|gradle) ", "").replace("'", "").split(" ", -1);
    project.run(arguments).red().reporting("BTest passed", "CTest failed");
  }

  @BothTools
  @Tag("long")
  void tellsTheOtherCausesApart(Tool tool) throws IOException {
    Project project = new Project(tool, temp);
    project
        .test("ASetterTest", "Journal.state = \"set\";")
        .test("BrokenTest", "j.check(false, \"broken\");");
    project
        .test("FlakyTest", "j.check(!j.mark(\"tried\"), \"first try\");")
        .test("NeedyTest", "j.check(!Journal.state.isEmpty(), \"unset\");");
    String listen =
        "try (java.net.ServerSocket s = new java.net.ServerSocket("
            + VerdictTest.freePort()
            + ", 1, java.net.InetAddress.getLoopbackAddress())) { j.sleep(2000); }";
    project.test("Port1Test", listen).test("Port2Test", listen);

    diagnose(project, tool, "BrokenTest").green().saying("fx.BrokenTest#runs is broken");
    diagnose(project, tool, "FlakyTest").green().saying("is flaky alone: it failed 1 of");
    diagnose(project, tool, "NeedyTest").green().saying("needs fx.ASetterTest#runs to run first");
    diagnose(project, tool, "Port1Test").green().saying("collides with fx.Port2Test#runs");
    diagnose(project, tool, "NoSuchTest").red().saying("no test class has that name");
  }

  private static Build diagnose(Project project, Tool tool, String test) {
    return project.run(tool.pick("evenfork:diagnose", "evenforkDiagnose"), "-Dtest=" + test);
  }
}
