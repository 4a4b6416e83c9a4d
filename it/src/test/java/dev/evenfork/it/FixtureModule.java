package dev.evenfork.it;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;

/** One module of a fixture project: its sources, and its settings for both tools. */
class FixtureModule {
  static final String JUNIT = System.getProperty("it.junit", "5.13.4");
  static final String PLATFORM = JUNIT.replaceFirst("^5", "1");
  static final String SUREFIRE = System.getProperty("it.surefire", "3.5.4");

  enum Framework {
    JUPITER(
        "org.junit.jupiter.api.*",
        "useJUnitPlatform()",
        "org.junit.jupiter:junit-jupiter:" + JUNIT,
        "org.junit.platform:junit-platform-launcher:" + PLATFORM),
    JUNIT4("org.junit.*", "useJUnit()", "junit:junit:4.13.2"),
    TESTNG("org.testng.annotations.*", "useTestNG()", "org.testng:testng:7.5.1");

    private final String imports;
    private final String gradle;
    private final String libraries;

    Framework(String imports, String gradle, String... libraries) {
      this.imports = imports;
      this.gradle = gradle;
      this.libraries = String.join(" ", libraries);
    }
  }

  final Path folder;
  private final Path journal;
  private final List<String> libraries = new ArrayList<>();
  private Framework framework = Framework.JUPITER;
  private String surefire = "";
  private String runOrder = "alphabetical";
  private String testTask = "";
  private String mavenPlugins = "";
  private String gradleScript = "";

  FixtureModule(Path folder, Path journal) {
    this.folder = folder;
    this.journal = journal;
  }

  FixtureModule with(Framework chosen) {
    framework = chosen;
    return this;
  }

  /** Surefire 3.6 applies an alphabetical order to methods too. */
  void leaveUnordered() {
    runOrder = "filesystem";
  }

  FixtureModule library(String... coordinates) {
    libraries.addAll(List.of(coordinates));
    return this;
  }

  /** Adds to Surefire's configuration and to Gradle's test task. */
  FixtureModule configure(String forSurefire, String forTestTask) {
    surefire += forSurefire;
    testTask += forTestTask + "\n";
    return this;
  }

  /** Adds to the POM's plugins and to the Gradle script. */
  FixtureModule extend(String forMaven, String forGradle) {
    mavenPlugins += forMaven;
    gradleScript += forGradle + "\n";
    return this;
  }

  /** A class with one test, whose run is written to the journal. */
  FixtureModule test(String name, String statements) {
    return test("", name, statements);
  }

  FixtureModule test(String annotations, String name, String statements) {
    String body =
        "@Test public void runs() throws Throwable { try (Journal j = new Journal(\"%s\")) { %s } }"
            .formatted(name, statements);
    return source(name, "%s public class %s { %s }".formatted(annotations, name, body));
  }

  FixtureModule source(String name, String code) {
    return file(
        "src/test/java/fx/" + name + ".java",
        "package fx;\nimport " + framework.imports + ";\n" + code);
  }

  FixtureModule file(String path, String content) {
    try {
      Files.createDirectories(folder.resolve(path).getParent());
      Files.writeString(folder.resolve(path), content);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    return this;
  }

  void writeJournalClass() {
    file(
        "src/test/java/fx/Journal.java",
        Journal.SOURCE.replace("FOLDER", journal.toString().replace("\\", "/")));
  }

  private List<String> allLibraries() {
    List<String> all = new ArrayList<>(List.of(framework.libraries.split(" ", -1)));
    all.addAll(libraries);
    return all;
  }

  /**
   * @param head the parent or the modules
   * @param plugin the block for Evenfork, if this module declares it
   */
  String pom(String name, String head, String plugin) {
    String dependencies =
        allLibraries().stream()
            .map(library -> library.split(":", -1))
            .map(
                parts ->
                    "<dependency><groupId>%s</groupId><artifactId>%s</artifactId><version>%s</version><scope>test</scope></dependency>"
                        .formatted(parts[0], parts[1], parts[2]))
            .collect(Collectors.joining("\n"));
    String jvm =
        System.getProperty("it.testJvm") == null
            ? ""
            : "<jvm>" + System.getProperty("it.testJvm") + "</jvm>";
    return """
    <project xmlns="http://maven.apache.org/POM/4.0.0">
      <modelVersion>4.0.0</modelVersion>
      %s
      <groupId>fx</groupId><artifactId>%s</artifactId><version>1</version>
      <properties>
        <maven.compiler.release>%s</maven.compiler.release>
        <project.build.sourceEncoding>UTF-8</project.build.sourceEncoding>
      </properties>
      <dependencies>%s</dependencies>
      <build><plugins>
        %s
        <plugin><artifactId>maven-compiler-plugin</artifactId><version>3.14.0</version></plugin>
        <plugin><artifactId>maven-resources-plugin</artifactId><version>3.3.1</version></plugin>
        <plugin>
          <artifactId>maven-surefire-plugin</artifactId><version>%s</version>
          <configuration>%s</configuration>
        </plugin>
        %s
      </plugins></build>
    </project>
    """
        .formatted(
            head,
            name,
            release(),
            dependencies,
            plugin,
            SUREFIRE,
            "<runOrder>" + runOrder + "</runOrder>" + jvm + surefire,
            mavenPlugins);
  }

  String gradleBuild(String plugin) {
    String dependencies =
        allLibraries().stream()
            .map("testImplementation '%s'"::formatted)
            .collect(Collectors.joining("\n"));
    String jvm =
        System.getProperty("it.testJvm") == null
            ? ""
            : "executable = '" + System.getProperty("it.testJvm") + "'";
    return """
    plugins { id 'java'; %s }
    repositories { mavenCentral() }
    dependencies { %s }
    tasks.withType(JavaCompile).configureEach { options.release = %s; options.encoding = 'UTF-8' }
    test {
      %s
      testLogging.exceptionFormat = 'full'
      %s
      %s
    }
    %s
    """
        .formatted(plugin, dependencies, release(), framework.gradle, jvm, testTask, gradleScript);
  }

  private static String release() {
    return System.getProperty("it.release", "17");
  }
}
