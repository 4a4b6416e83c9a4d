package dev.evenfork.bench;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * One timed build.
 *
 * @param outcomes how often each method had each outcome
 */
record Run(
    double wall,
    double cpu,
    int exit,
    boolean wasStopped,
    Map<String, Long> outcomes,
    double longestTest) {
  static Run of(List<String> command, Path project, Path log, double limitSeconds)
      throws IOException, InterruptedException {
    Reports.delete(project);
    ProcessBuilder builder = new ProcessBuilder(command).directory(project.toFile());
    builder.redirectErrorStream(true).redirectOutput(log.toFile());
    double cpuBefore = machineCpuSeconds();
    long start = System.nanoTime();
    Process build = builder.start();
    boolean wasStopped = !build.waitFor((long) (limitSeconds * 1e3), TimeUnit.MILLISECONDS);
    if (wasStopped) {
      build.descendants().forEach(ProcessHandle::destroy);
      build.destroy();
    }
    int exit = build.waitFor();
    double wall = (System.nanoTime() - start) / 1e9;
    double cpu = machineCpuSeconds() - cpuBefore;
    Map<String, Long> outcomes =
        (wasStopped ? Stream.<Reports.Case>empty() : Reports.read(project).stream())
            .collect(Collectors.groupingBy(Run::key, Collectors.counting()));
    return new Run(
        wall, cpu, exit, wasStopped, outcomes, wasStopped ? 0 : Reports.longestSeconds(project));
  }

  long tests() {
    return outcomes.values().stream().mapToLong(Long::longValue).sum();
  }

  /** Arguments such as temporary paths show in some names, and may differ from run to run. */
  private static String key(Reports.Case test) {
    return String.join(
        " ",
        test.className(),
        test.name().replaceFirst("(?s)[\\[(/].*", ""),
        test.outcome().replaceFirst("flaky.*", "passed"));
  }

  /** Of the whole machine, since Gradle's daemon and its forks are not our children. Linux only. */
  private static double machineCpuSeconds() throws IOException {
    Path stat = Path.of("/proc/stat");
    if (!Files.exists(stat)) {
      return Double.NaN;
    }
    String[] ticks = Files.readAllLines(stat).get(0).split(" +", -1);
    return (Long.parseLong(ticks[1]) + Long.parseLong(ticks[2]) + Long.parseLong(ticks[3])) / 100.0;
  }
}
