package dev.evenfork.bench;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/**
 * A copy of the project to time. Each method sets the copy up for a setting and gives the command.
 */
final class Subject {
  static final int CORES = Runtime.getRuntime().availableProcessors();
  private static final String PARALLEL = "junit.jupiter.execution.parallel.";

  final Path folder;
  private final Path original;
  private final boolean isGradle;
  private final Path initScript;

  Subject(Path project, boolean isGradle, Path scratch) throws IOException {
    this.isGradle = isGradle;
    original = project.toRealPath();
    // Gradle names a project after its folder.
    folder =
        Files.createDirectory(scratch.resolve("copy"))
            .resolve(String.valueOf(original.getFileName()));
    initScript = scratch.resolve("setting.gradle");
    try (Stream<Path> files = Files.walk(original)) {
      for (Path file : files.toList()) {
        Path copy = folder.resolve(original.relativize(file));
        Files.copy(file, copy, StandardCopyOption.COPY_ATTRIBUTES, LinkOption.NOFOLLOW_LINKS);
      }
    }
  }

  /** Compiles and downloads, so that no timed run has to. */
  List<String> preparation() throws IOException {
    return isGradle ? gradle(Plugin.INIT_SCRIPT, "testClasses") : maven(true, "-DskipTests");
  }

  List<String> stock() throws IOException {
    return isGradle ? gradle("", "test") : maven(false);
  }

  List<String> forks(int count) throws IOException {
    return isGradle
        ? gradle(
            forTestTasks("maxParallelForks = " + count),
            "test",
            "--max-workers=" + Math.max(count, CORES))
        : maven(false, "-DforkCount=" + count);
  }

  /** Each framework ignores the switches of the others. Gradle has none for JUnit 4. */
  List<String> threads(boolean overMethods) throws IOException {
    Map<String, String> jupiter =
        Map.of(
            PARALLEL + "enabled", "true",
            PARALLEL + "mode.classes.default", "concurrent",
            PARALLEL + "mode.default", overMethods ? "concurrent" : "same_thread");
    List<String> switches = new ArrayList<>();
    if (isGradle) {
      jupiter.forEach(
          (key, value) -> switches.add("systemProperty '%s', '%s'".formatted(key, value)));
      return gradle(forTestTasks(String.join("\n", switches)), "test");
    }
    jupiter.forEach((key, value) -> switches.add("-D" + key + "=" + value));
    switches.addAll(
        List.of(
            "-Dparallel=" + (overMethods ? "classesAndMethods" : "classes"), "-DthreadCount=1"));
    return maven(false, switches.toArray(String[]::new));
  }

  List<String> evenfork(Path history) throws IOException {
    String setting = "-Devenfork.history=" + history;
    return isGradle ? gradle(Plugin.INIT_SCRIPT, "test", setting) : maven(true, setting);
  }

  List<String> recording(Path history) throws IOException {
    return Stream.concat(evenfork(history).stream(), Stream.of("-Devenfork.record=true")).toList();
  }

  private static String forTestTasks(String statements) {
    return "afterProject { it.tasks.withType(Test).configureEach { " + statements + " } }";
  }

  private List<String> gradle(String script, String... arguments) throws IOException {
    Files.writeString(initScript, script);
    Stream<String> usual =
        Stream.of(
            "gradle",
            "--no-build-cache",
            "--console=plain",
            "--continue",
            "-I",
            initScript.toString());
    return Stream.concat(usual, Stream.of(arguments)).toList();
  }

  private List<String> maven(boolean withPlugin, String... arguments) throws IOException {
    Path pom = folder.resolve("pom.xml");
    Files.copy(original.resolve("pom.xml"), pom, StandardCopyOption.REPLACE_EXISTING);
    if (withPlugin) {
      Plugin.addTo(pom);
    }
    return Stream.concat(Stream.of("mvn", "-B", "-fae", "test"), Stream.of(arguments)).toList();
  }
}
