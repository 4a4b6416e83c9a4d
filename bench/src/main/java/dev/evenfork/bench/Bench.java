package dev.evenfork.bench;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Collectors;

/**
 * Times a project's tests under several settings, alternating between them, and compares the
 * results.
 */
public final class Bench {
  private static final String USAGE =
      """
      usage: bench maven|gradle PROJECT [ROUNDS [SETTING...]]
      Settings: stock (as configured), per-core, a number of stock forks, cold, history.
      The default is one round of: per-core cold history. Ratios compare with the first setting.""";

  private final Subject subject;
  private final Path scratch;
  private final Map<String, List<Run>> runs = new LinkedHashMap<>();

  private record Run(double wall, double cpu, int exit, Map<String, Long> outcomes) {}

  private Bench(Subject subject, Path scratch) {
    this.subject = subject;
    this.scratch = scratch;
  }

  public static void main(String[] args) throws IOException, InterruptedException {
    if (args.length < 2 || !args[0].matches("maven|gradle")) {
      System.err.println(USAGE);
      System.exit(2);
    }
    int rounds = args.length > 2 ? Integer.parseInt(args[2]) : 1;
    List<String> settings =
        new ArrayList<>(
            args.length > 3
                ? List.of(args).subList(3, args.length)
                : List.of("per-core", "cold", "history"));
    Path scratch = Files.createTempDirectory("evenfork-bench");
    try (Subject subject = new Subject(Path.of(args[1]).toAbsolutePath(), args[0], scratch)) {
      Bench bench = new Bench(subject, scratch);
      System.out.println(args[0] + " " + subject.folder.getFileName() + "; logs are in " + scratch);
      bench.execute(subject.preparation(), "preparation");
      for (int round = 0; round < rounds; round++) {
        for (String setting : settings) {
          bench.time(setting, round);
        }
        // So that a drift in the machine's speed favours no setting.
        Collections.reverse(settings);
      }
      bench.print();
    }
  }

  private void time(String setting, int round) throws IOException, InterruptedException {
    // The first cold run leaves the history that the others use.
    Path history =
        scratch.resolve(
            setting.equals("cold") && Files.exists(scratch.resolve("history"))
                ? "cold" + round
                : "history");
    if (setting.equals("history") && !Files.exists(history)) {
      execute(subject.evenfork(history), "warm-up");
    }
    List<String> command =
        switch (setting) {
          case "cold", "history" -> subject.evenfork(history);
          case "stock" -> subject.stock(0);
          case "per-core" -> subject.stock(Runtime.getRuntime().availableProcessors());
          default -> subject.stock(Integer.parseInt(setting));
        };
    runs.computeIfAbsent(setting, key -> new ArrayList<>())
        .add(execute(command, setting + "-" + round));
  }

  private Run execute(List<String> command, String name) throws IOException, InterruptedException {
    Reports.delete(subject.folder);
    ProcessBuilder builder = new ProcessBuilder(command).directory(subject.folder.toFile());
    builder.redirectErrorStream(true).redirectOutput(scratch.resolve(name + ".log").toFile());
    double cpuBefore = machineCpuSeconds();
    long start = System.nanoTime();
    int exit = builder.start().waitFor();
    double wall = (System.nanoTime() - start) / 1e9;
    double cpu = machineCpuSeconds() - cpuBefore;
    // Arguments show in some names, and may differ from run to run.
    Map<String, Long> outcomes =
        Reports.read(subject.folder).stream()
            .collect(
                Collectors.groupingBy(
                    test ->
                        test.className()
                            + " "
                            + test.name().replaceFirst("(?s)[\\[(].*", "")
                            + " "
                            + test.outcome().replaceFirst("flaky.*", "passed"),
                    Collectors.counting()));
    return new Run(wall, cpu, exit, outcomes);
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

  private void print() {
    List<Run> baseline = runs.values().iterator().next();
    System.out.printf(
        "%-9s %7s %7s %22s %7s  %s%n",
        "setting", "wall s", "CPU s", "speed-up (range)", "tests", "results");
    runs.forEach(
        (setting, own) -> {
          List<Double> ratios = new ArrayList<>();
          for (int round = 0; round < own.size(); round++) {
            ratios.add(baseline.get(round).wall / own.get(round).wall);
          }
          System.out.printf(
              "%-9s %7.1f %7.1f %7.2f (%.2f to %.2f) %7d  %s%n",
              setting,
              median(own.stream().map(Run::wall).toList()),
              median(own.stream().map(Run::cpu).toList()),
              median(ratios),
              Collections.min(ratios),
              Collections.max(ratios),
              own.get(0).outcomes.values().stream().mapToLong(Long::longValue).sum(),
              differences(baseline.get(0), own));
        });
  }

  private static String differences(Run expected, List<Run> runs) {
    for (Run run : runs) {
      List<String> keys = new ArrayList<>(expected.outcomes.keySet());
      keys.addAll(run.outcomes.keySet());
      keys.removeIf(key -> Objects.equals(expected.outcomes.get(key), run.outcomes.get(key)));
      if (run.exit != 0 || !keys.isEmpty()) {
        return "exit " + run.exit + "; differs in " + keys.stream().distinct().limit(4).toList();
      }
    }
    return "green, same cases and outcomes";
  }

  private static double median(List<Double> values) {
    List<Double> sorted = values.stream().sorted().toList();
    return (sorted.get((sorted.size() - 1) / 2) + sorted.get(sorted.size() / 2)) / 2;
  }
}
