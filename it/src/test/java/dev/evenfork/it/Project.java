package dev.evenfork.it;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.gson.JsonObject;
import com.google.gson.JsonParser;
import dev.evenfork.bench.Plugin;
import dev.evenfork.bench.Reports;
import java.io.File;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.stream.Collectors;

/** A fixture project that one of the real tools builds. */
final class Project extends FixtureModule {
  static final String TWO_FORKS = "-Devenfork.forks=2";
  static final String STOCK = "-Devenfork.skip=true";
  static final String GRADLE_PLUGIN = "id 'dev.evenfork' version '" + Plugin.VERSION + "'";
  static final String GRADLE_REPOSITORIES =
      "pluginManagement { repositories { mavenLocal(); mavenCentral() } }\n";

  final Path history;
  final Path journal;
  final Map<String, String> variables = new LinkedHashMap<>();

  /** What goes before the tool on its command line. */
  final List<String> launcher = new ArrayList<>();

  private final Tool tool;
  private final Path log;
  private final Map<String, FixtureModule> modules = new LinkedHashMap<>();
  private boolean hasBuildFiles;

  Project(Tool tool, Path temp) {
    super(temp.resolve("project"), temp.resolve("journal"));
    this.tool = tool;
    history = temp.resolve("history");
    journal = temp.resolve("journal");
    log = temp.resolve("build.log");
    // Lean JVMs for the tools themselves, and a daemon that does not outlive the tests for long.
    file(".mvn/jvm.config", "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC");
    file(
        "gradle.properties",
        "org.gradle.daemon.idletimeout=180000\norg.gradle.jvmargs=-Xmx768m -XX:TieredStopAtLevel=1 -XX:+UseSerialGC");
  }

  FixtureModule module(String name) {
    return modules.computeIfAbsent(name, key -> new FixtureModule(folder.resolve(name), journal));
  }

  /** Writes the build files now, so that a scenario can change them. */
  Project writeBuildFiles() {
    hasBuildFiles = true;
    String head = "";
    String settings = GRADLE_REPOSITORIES;
    if (modules.isEmpty()) {
      writeJournalClass();
      file("build.gradle", gradleBuild(GRADLE_PLUGIN));
    } else {
      head =
          modules.keySet().stream()
              .collect(
                  Collectors.joining(
                      "</module><module>",
                      "<packaging>pom</packaging><modules><module>",
                      "</module></modules>"));
      settings +=
          "plugins { "
              + GRADLE_PLUGIN
              + " }\ninclude '"
              + String.join("', '", modules.keySet())
              + "'\n";
    }
    file("pom.xml", pom("project", head, Plugin.MAVEN_BLOCK));
    file("settings.gradle", settings);
    modules.forEach(
        (name, module) -> {
          module.writeJournalClass();
          module.file(
              "pom.xml",
              module.pom(
                  name,
                  "<parent><groupId>fx</groupId><artifactId>project</artifactId><version>1</version></parent>",
                  ""));
          module.file("build.gradle", module.gradleBuild(""));
        });
    return this;
  }

  /** For a project whose build files have come from another. */
  Project keepBuildFiles() {
    hasBuildFiles = true;
    return this;
  }

  void edit(String path, String pattern, String replacement) {
    try {
      String before = Files.readString(folder.resolve(path));
      assertThat(before).containsPattern(pattern);
      file(path, before.replaceAll(pattern, replacement));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  Path output() {
    return folder.resolve(tool.pick("target", "build")).resolve("evenfork");
  }

  JsonObject report() {
    try {
      return JsonParser.parseString(Files.readString(output().resolve("run.json")))
          .getAsJsonObject();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  Build runTests(String... arguments) {
    List<String> all = new ArrayList<>(List.of("test"));
    all.addAll(List.of(arguments));
    return run(all.toArray(String[]::new));
  }

  /**
   * Runs stock and then two forks, checks that their reports and status agree, and returns the
   * second.
   */
  Build runLikeStock(String... arguments) {
    List<String> all = new ArrayList<>(List.of(arguments));
    all.add(STOCK);
    Build stock = runTests(all.toArray(String[]::new));
    all.set(all.size() - 1, TWO_FORKS);
    Build ours = runTests(all.toArray(String[]::new));
    assertThat(stock.cases()).as(stock.log()).isNotEmpty();
    assertThat(ours.cases()).as(ours.log()).containsExactlyElementsOf(stock.cases());
    assertThat(ours.exit()).as(ours.log()).isEqualTo(stock.exit());
    assertThat(ours.totals()).as(ours.log()).isEqualTo(stock.totals());
    return ours.without("stepping aside");
  }

  Build run(String... arguments) {
    Reports.delete(folder);
    Build build = await(start(arguments));
    // In a build with test tasks, other plugins may be the cause.
    return arguments[0].startsWith("evenfork") ? build.without("Deprecated Gradle") : build;
  }

  Process start(String... arguments) {
    if (!hasBuildFiles) {
      writeBuildFiles();
    }
    List<String> command = new ArrayList<>(launcher);
    command.addAll(tool.command());
    command.add("-Devenfork.history=" + history);
    command.addAll(List.of(arguments));
    try {
      for (File entry : Files.createDirectories(journal).toFile().listFiles()) {
        Files.delete(entry.toPath());
      }
      ProcessBuilder builder = new ProcessBuilder(command);
      // A fixture must not write into the summary of the job that runs these tests.
      builder.environment().keySet().removeAll(List.of("GITHUB_STEP_SUMMARY", "TF_BUILD"));
      builder.environment().put("GRADLE_OPTS", "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC");
      builder.environment().putAll(variables);
      return builder
          .directory(folder.toFile())
          .redirectErrorStream(true)
          .redirectOutput(log.toFile())
          .start();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  Build await(Process process) {
    try {
      boolean ended = process.waitFor(5, TimeUnit.MINUTES);
      process.destroy();
      String text = new String(Files.readAllBytes(log), UTF_8);
      assertThat(ended).as("the build hangs:%n%s", text).isTrue();
      return new Build(process.exitValue(), text, Reports.read(folder), Journal.read(journal));
    } catch (IOException | InterruptedException e) {
      throw new IllegalStateException(e);
    }
  }
}
