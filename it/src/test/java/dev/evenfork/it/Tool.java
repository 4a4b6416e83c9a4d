package dev.evenfork.it;

import java.util.List;

/** The build tools, as the system properties {@code it.maven} and {@code it.gradle} locate them. */
enum Tool {
  MAVEN("-T2"),
  GRADLE("--parallel");

  /** Maven 4 would otherwise ask each repository that some POM mentions for its index. */
  private static final String ONLY_NAMED_REPOSITORIES =
      "-Daether.remoteRepositoryFilter.prefixes=false";

  /** The option that builds two modules at once. */
  final String parallel;

  Tool(String parallel) {
    this.parallel = parallel;
  }

  List<String> command() {
    String repository = "-Dmaven.repo.local=" + System.getProperty("it.repository");
    return this == MAVEN
        ? List.of(
            System.getProperty("it.maven", "mvn"),
            "-B",
            "-ntp",
            "-fae",
            ONLY_NAMED_REPOSITORIES,
            repository)
        : List.of(
            System.getProperty("it.gradle", "gradle"), "--console=plain", "--continue", repository);
  }

  <T> T pick(T forMaven, T forGradle) {
    return this == MAVEN ? forMaven : forGradle;
  }
}
