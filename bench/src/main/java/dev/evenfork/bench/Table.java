package dev.evenfork.bench;

import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.function.ToDoubleFunction;
import java.util.stream.IntStream;

/** Prints the runs of each setting, compared round by round with those of the first. */
final class Table {
  private static final List<String> OURS = List.of("cold", "history", "record", "recorded");

  private final Map<String, List<Run>> runs;
  private final List<Run> baseline;

  Table(Map<String, List<Run>> runs) {
    this.runs = runs;
    baseline = runs.values().iterator().next();
  }

  void print() {
    System.out.printf(
        "%-9s %7s %7s %7s  %-20s %7s  %s%n",
        "setting", "wall s", "CPU s", "bound s", "speed-up (range)", "tests", "results");
    runs.forEach(
        (setting, own) ->
            System.out.printf(
                "%-9s %7.1f %7.1f %7.1f  %-20s %7d  %s%n",
                setting,
                median(own, Run::wall),
                median(own, Run::cpu),
                median(own, run -> Math.max(run.longestTest(), run.cpu() / Subject.CORES)),
                speedUp(baseline, own),
                own.get(0).tests(),
                flaw(own).orElse("green, same cases and outcomes")));
    bestStock().ifPresent(best -> printAgainst(best.getKey(), best.getValue()));
  }

  static double bestStockSeconds(Map<String, List<Run>> runs) {
    return (runs.isEmpty()
            ? Optional.<Map.Entry<String, List<Run>>>empty()
            : new Table(runs).bestStock())
        .map(best -> median(best.getValue(), Run::wall))
        .orElse(Double.POSITIVE_INFINITY);
  }

  private Optional<Map.Entry<String, List<Run>>> bestStock() {
    return runs.entrySet().stream()
        .filter(entry -> !OURS.contains(entry.getKey()) && flaw(entry.getValue()).isEmpty())
        .min(Comparator.comparingDouble(entry -> median(entry.getValue(), Run::wall)));
  }

  private void printAgainst(String bestStock, List<Run> best) {
    runs.forEach(
        (setting, own) -> {
          if (OURS.contains(setting)) {
            System.out.printf(
                "%s against the best stock setting (%s): %s%n",
                setting, bestStock, speedUp(best, own));
          }
        });
  }

  private static String speedUp(List<Run> other, List<Run> own) {
    List<Double> ratios =
        IntStream.range(0, own.size())
            .mapToObj(round -> other.get(round).wall() / own.get(round).wall())
            .toList();
    return "%.2f (%.2f to %.2f)"
        .formatted(
            median(ratios, ratio -> ratio), Collections.min(ratios), Collections.max(ratios));
  }

  /** A setting that fails or loses tests has no claim to be fast. */
  private Optional<String> flaw(List<Run> own) {
    Map<String, Long> expected = baseline.get(0).outcomes();
    for (Run run : own) {
      if (run.wasStopped()) {
        return Optional.of("STOPPED: it was slower than another stock setting");
      }
      List<String> keys = new ArrayList<>(expected.keySet());
      keys.addAll(run.outcomes().keySet());
      keys.removeIf(key -> Objects.equals(expected.get(key), run.outcomes().get(key)));
      if (run.exit() != 0 || !keys.isEmpty()) {
        return Optional.of(
            "MARKED: exit "
                + run.exit()
                + "; differs in "
                + keys.stream().distinct().limit(4).toList());
      }
    }
    return Optional.empty();
  }

  private static <T> double median(List<T> items, ToDoubleFunction<T> value) {
    double[] sorted = items.stream().mapToDouble(value).sorted().toArray();
    return (sorted[(sorted.length - 1) / 2] + sorted[sorted.length / 2]) / 2;
  }
}
