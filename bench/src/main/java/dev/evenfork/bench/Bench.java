package dev.evenfork.bench;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** Times a project's tests under several settings, alternating between them. */
public final class Bench {
  private static final String USAGE =
      """
      usage: ./dev bench maven|gradle PROJECT [ROUNDS [SETTING...]]
        stock      the build as it is configured
        per-core   one stock fork for each core
        NUMBER     that many stock forks
        classes    one fork, with threads over classes
        methods    one fork, with threads over classes and methods
        sweep      all of the above, with 2 and 4 forks for each core
        cold       Evenfork with no history
        history    Evenfork with the history of the earlier runs
        record     Evenfork recording footprints, with no history
        recorded   Evenfork with the history and the footprints of `record`
      The default is one round of: per-core cold history. All compare with the first setting.""";
  private static final String SETTING =
      "stock|per-core|[1-9]\\d{0,3}|classes|methods|sweep|cold|history|record|recorded";

  /** These are tried only to find the best stock setting, and thread modes can deadlock a suite. */
  private static final String CHALLENGER = "\\d+|classes|methods";

  /** A challenger is stopped at this multiple of the best stock time so far. */
  private static final double PATIENCE = 1.1;

  private static final double NO_LIMIT = Double.POSITIVE_INFINITY;

  private final Subject subject;
  private final Path scratch;
  private final Map<String, List<Run>> runs = new LinkedHashMap<>();

  private Bench(Subject subject, Path scratch) {
    this.subject = subject;
    this.scratch = scratch;
  }

  public static void main(String[] args) throws IOException, InterruptedException {
    List<String> asked =
        args.length > 3
            ? List.of(args).subList(3, args.length)
            : List.of("per-core", "cold", "history");
    if (args.length < 2
        || !args[0].matches("maven|gradle")
        || !Files.isDirectory(Path.of(args[1]))
        || (args.length > 2 && !args[2].matches("[1-9]\\d{0,3}"))
        || !asked.stream().allMatch(setting -> setting.matches(SETTING))) {
      System.err.println(USAGE);
      System.exit(2);
    }
    Path scratch = Files.createTempDirectory("evenfork-bench");
    System.out.println(args[0] + " " + args[1] + "; the copy and its logs are in " + scratch);
    Bench bench =
        new Bench(new Subject(Path.of(args[1]), args[0].equals("gradle"), scratch), scratch);
    if (bench.execute(bench.subject.preparation(), "preparation", NO_LIMIT).exit() != 0) {
      System.err.println("the project does not build; see preparation.log");
      System.exit(1);
    }
    List<String> settings = expand(asked);
    for (int round = 0; round < (args.length > 2 ? Integer.parseInt(args[2]) : 1); round++) {
      for (String setting : settings) {
        bench.time(setting, round);
      }
      // So that a drift in the machine's speed favours no setting.
      Collections.reverse(settings);
    }
    new Table(bench.runs).print();
  }

  private static List<String> expand(List<String> asked) {
    List<String> sweep =
        List.of(
            "per-core",
            "stock",
            "" + 2 * Subject.CORES,
            "" + 4 * Subject.CORES,
            "classes",
            "methods");
    return new ArrayList<>(
        asked.stream()
            .flatMap(setting -> (setting.equals("sweep") ? sweep : List.of(setting)).stream())
            .distinct()
            .toList());
  }

  private void time(String setting, int round) throws IOException, InterruptedException {
    // The first cold run leaves the history that the others use.
    Path history = scratch.resolve("history");
    if (setting.equals("cold") && Files.exists(history)) {
      history = scratch.resolve("cold" + round);
    } else if (setting.equals("history") && !Files.exists(history)) {
      execute(subject.evenfork(history), "warm-up", NO_LIMIT);
    }
    Path footprints = scratch.resolve("footprints");
    if (setting.equals("record") && Files.exists(footprints)) {
      footprints = scratch.resolve("record" + round);
    } else if (setting.equals("recorded") && !Files.exists(footprints)) {
      execute(subject.recording(footprints), "first-recording", NO_LIMIT);
    }
    List<String> command =
        switch (setting) {
          case "record" -> subject.recording(footprints);
          case "recorded" -> subject.evenfork(footprints);
          case "cold", "history" -> subject.evenfork(history);
          case "stock" -> subject.stock();
          case "per-core" -> subject.forks(Subject.CORES);
          case "classes", "methods" -> subject.threads(setting.equals("methods"));
          default -> subject.forks(Integer.parseInt(setting));
        };
    double limit = setting.matches(CHALLENGER) ? PATIENCE * Table.bestStockSeconds(runs) : NO_LIMIT;
    Run run = execute(command, setting + "-" + round, limit);
    runs.computeIfAbsent(setting, key -> new ArrayList<>()).add(run);
  }

  private Run execute(List<String> command, String name, double limitSeconds)
      throws IOException, InterruptedException {
    return Run.of(command, subject.folder, scratch.resolve(name + ".log"), limitSeconds);
  }
}
