package dev.evenfork.it;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.stream.Stream;

/** Where and when the fixtures' tests really ran, as they wrote it down themselves. */
record Journal(List<Entry> entries) {
  /**
   * The fixtures' side. Tests that must overlap wait for each other, so no scenario relies on
   * timing.
   */
  static final String SOURCE =
      """
      package fx;
      import java.nio.file.*;
      public class Journal implements AutoCloseable {
        public static final Path HOME = Paths.get("FOLDER");
        public static final String FORK = System.getProperty("evenfork.forkNumber", "0");
        public static volatile String state = "";
        private static final String JVM = java.lang.management.ManagementFactory.getRuntimeMXBean().getName().split("@")[0];
        private final String name;
        private final long start = System.currentTimeMillis();
        public String note = "";
        public Journal(String name) { this.name = name; mark(name); }
        /** True for the first caller in a build. */
        public static boolean mark(String name) {
          try { return HOME.resolve(name).toFile().createNewFile(); } catch (Exception e) { throw new IllegalStateException(e); }
        }
        public static void sleep(long millis) throws Exception { Thread.sleep(millis); }
        /** Waits until another test has begun, unless this is the stock build. */
        public static void await(String name) throws Exception {
          for (int i = 0; !FORK.equals("0") && !Files.exists(HOME.resolve(name)); i++) {
            check(i < 1200, name + " never began");
            Thread.sleep(50);
          }
        }
        public static void check(boolean holds, String message) { if (!holds) throw new AssertionError(message); }
        public static void write(String name) { new Journal(name).close(); }
        @Override public void close() {
          String text = String.join("\\n", name, JVM, FORK, "" + start, "" + System.currentTimeMillis(), note + " ");
          try { Files.write(HOME.resolve(java.util.UUID.randomUUID() + ".entry"), text.getBytes("UTF-8")); }
          catch (Exception e) { throw new IllegalStateException(e); }
        }
      }
      """;

  record Entry(String name, long jvm, int fork, long start, long end, String note) {
    boolean overlaps(Entry other) {
      return !equals(other) && start < other.end && other.start < end;
    }
  }

  static Journal read(Path folder) throws IOException {
    List<Entry> entries = new ArrayList<>();
    try (Stream<Path> files = Files.list(folder)) {
      for (Path file : files.filter(path -> path.toString().endsWith(".entry")).toList()) {
        List<String> line = Files.readAllLines(file);
        entries.add(
            new Entry(
                line.get(0),
                Long.parseLong(line.get(1)),
                Integer.parseInt(line.get(2)),
                Long.parseLong(line.get(3)),
                Long.parseLong(line.get(4)),
                line.get(5).strip()));
      }
    }
    entries.sort(Comparator.comparingLong(Entry::start).thenComparingLong(Entry::end));
    return new Journal(entries);
  }

  Journal of(String namePattern) {
    return new Journal(entries.stream().filter(entry -> entry.name.matches(namePattern)).toList());
  }

  List<String> names() {
    return entries.stream().map(Entry::name).toList();
  }

  List<Long> jvms() {
    return entries.stream().map(Entry::jvm).distinct().toList();
  }

  long mostAtOnce() {
    return entries.stream()
        .mapToLong(
            entry ->
                1
                    + entries.stream()
                        .filter(other -> other.overlaps(entry) && other.start <= entry.start)
                        .count())
        .max()
        .orElse(0);
  }
}
