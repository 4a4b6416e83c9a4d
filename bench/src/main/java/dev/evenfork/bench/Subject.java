package dev.evenfork.bench;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/** A project to time, and the command for each setting. Its own files are never changed. */
final class Subject implements AutoCloseable {
  private static final String POM_COPY = "evenfork-bench-pom.xml";

  final Path folder;
  private final boolean isGradle;
  private final Path scratch;

  Subject(Path folder, String tool, Path scratch) throws IOException {
    this.folder = folder;
    this.scratch = scratch;
    isGradle = tool.equals("gradle");
    if (isGradle) {
      Files.writeString(scratch.resolve("evenfork.gradle"), Plugin.INIT_SCRIPT);
    } else {
      String pom = Files.readString(folder.resolve("pom.xml"));
      // The build's own list of plugins, not one under pluginManagement.
      String withPlugin =
          pom.replaceFirst(
              "(?s)(<build>(?:<pluginManagement>.*?</pluginManagement>|.)*?<plugins>)",
              "$1" + Plugin.MAVEN_BLOCK);
      if (withPlugin.equals(pom) || pom.contains("<modules>")) {
        throw new IllegalArgumentException(
            "only a single-module POM with a <build><plugins> section can be timed");
      }
      Files.writeString(folder.resolve(POM_COPY), withPlugin);
    }
  }

  /** The stock build, with its own fork count if {@code forks} is 0. */
  List<String> stock(int forks) throws IOException {
    if (!isGradle) {
      return forks == 0 ? command() : command("-DforkCount=" + forks);
    }
    String body = forks == 0 ? "" : "maxParallelForks = " + forks;
    Path script = scratch.resolve("forks" + forks + ".gradle");
    Files.writeString(
        script, "afterProject { it.tasks.withType(Test).configureEach { " + body + " } }");
    int workers = Math.max(forks, Runtime.getRuntime().availableProcessors());
    return command("-I", script.toString(), "--max-workers=" + workers);
  }

  List<String> evenfork(Path history) {
    String folderSetting = "-Devenfork.history=" + history;
    return isGradle
        ? command("-I", scratch.resolve("evenfork.gradle").toString(), folderSetting)
        : command("-f", POM_COPY, folderSetting);
  }

  /** Compiles and downloads, so that no timed run has to. */
  List<String> preparation() {
    return isGradle
        ? List.of("gradle", "-I", scratch.resolve("evenfork.gradle").toString(), "testClasses")
        : command("-f", POM_COPY, "-DskipTests");
  }

  private List<String> command(String... arguments) {
    List<String> command =
        new ArrayList<>(
            isGradle
                ? List.of("gradle", "--no-build-cache", "--console=plain", "test")
                : List.of("mvn", "-B", "test"));
    command.addAll(List.of(arguments));
    return command;
  }

  @Override
  public void close() throws IOException {
    Files.deleteIfExists(folder.resolve(POM_COPY));
  }
}
