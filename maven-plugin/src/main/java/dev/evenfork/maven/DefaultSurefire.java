package dev.evenfork.maven;

import dev.evenfork.fork.Message;
import dev.evenfork.host.BadInput;
import dev.evenfork.host.Session;
import dev.evenfork.host.StepAside;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.maven.execution.MavenSession;
import org.apache.maven.model.InputLocation;
import org.apache.maven.model.Plugin;
import org.apache.maven.project.DefaultDependencyResolutionRequest;
import org.apache.maven.project.DependencyResolutionException;
import org.apache.maven.project.DependencyResolutionRequest;
import org.apache.maven.project.MavenProject;
import org.apache.maven.project.ProjectDependenciesResolver;
import org.codehaus.plexus.util.xml.Xpp3Dom;
import org.eclipse.aether.graph.DependencyNode;

/**
 * Raises a Surefire 2 that the user has not chosen, where the same tests would run: the one that
 * Maven 3.8 binds, or the 2.22 of an outside parent such as Spring Boot 2's.
 */
final class DefaultSurefire {
  private static final String VERSION = "3.5.4";
  private static final String SUREFIRE = "org.apache.maven.plugins:maven-surefire-plugin";

  /** Parameters that mean the same in both versions. */
  private static final List<String> STEADY_PARAMETERS =
      Arrays.asList(
          "argLine",
          "includes",
          "excludes",
          "systemPropertyVariables",
          "environmentVariables",
          "skip",
          "skipTests",
          "testFailureIgnore",
          "redirectTestOutputToFile",
          "trimStackTrace",
          "workingDirectory",
          "runOrder");

  /** Surefire 2.12 runs no class named *Tests. */
  private static final Pattern NEWLY_INCLUDED =
      Pattern.compile(".*Tests\\.(java|kt|groovy|scala|class)");

  /** Surefire 2.22 finds no tests with later versions, and Evenfork needs none of the earlier. */
  private static final String SHARED_PLATFORMS =
      "org\\.junit\\.platform:junit-platform-engine:jar:1\\.([7-9]|1[01])\\..*";

  private final MavenSession maven;
  private final ProjectDependenciesResolver resolver;

  DefaultSurefire(MavenSession maven, ProjectDependenciesResolver resolver) {
    this.maven = maven;
    this.resolver = resolver;
  }

  void raiseWhereSafe() {
    List<MavenProject> projects =
        maven.getProjects().stream()
            .filter(this::hasUnnamedOldVersion)
            .collect(Collectors.toList());
    if (projects.isEmpty() || !isAvailable()) {
      return;
    }
    try (Session session = MavenBuild.open(maven)) {
      projects.removeIf(project -> !isAdmitted(session, project) || !runsTheSameTests(project));
    } catch (StepAside | BadInput e) {
      // Each execution says so when its turn comes.
      return;
    }
    for (MavenProject project : projects) {
      Plugin plugin = project.getPlugin(SUREFIRE);
      MavenBuild.LOG.info(
          "evenfork {}: using Surefire {} in place of {}, which the build does not name; the same tests run",
          project.getArtifactId(),
          VERSION,
          plugin.getVersion());
      plugin.setVersion(VERSION);
    }
  }

  private boolean hasUnnamedOldVersion(MavenProject project) {
    Plugin plugin = project.getPlugin(SUREFIRE);
    if (plugin == null || !EvenforkExtension.covers(maven, project)) {
      return false;
    }
    InputLocation origin = plugin.getLocation("version");
    String source =
        origin == null || origin.getSource() == null
            ? ""
            : String.valueOf(origin.getSource().getModelId());
    // A packaging that a plugin brings may bind no version, and then gets the newest.
    return source.endsWith("default-lifecycle-bindings")
        ? String.valueOf(plugin.getVersion()).startsWith("2.")
        : isOfJunit5Days(plugin) && isOutsideParent(project, source);
  }

  private static boolean isOfJunit5Days(Plugin plugin) {
    return String.valueOf(plugin.getVersion()).startsWith("2.22.");
  }

  /** Whether that POM comes from a repository, and no POM on disk sets the version's property. */
  private static boolean isOutsideParent(MavenProject project, String modelId) {
    MavenProject pom = project;
    for (; pom != null && pom.getFile() != null; pom = pom.getParent()) {
      if (pom.getOriginalModel()
          .getProperties()
          .containsValue(project.getPlugin(SUREFIRE).getVersion())) {
        return false;
      }
    }
    for (; pom != null; pom = pom.getParent()) {
      if (modelId.startsWith(pom.getGroupId() + ":" + pom.getArtifactId() + ":")) {
        return true;
      }
    }
    return false;
  }

  private boolean isAvailable() {
    File provider =
        new File(
            maven.getLocalRepository().getBasedir(),
            "org/apache/maven/surefire/surefire-booter/" + VERSION);
    return !maven.isOffline() || provider.isDirectory();
  }

  private boolean isAdmitted(Session session, MavenProject project) {
    try {
      session.admit(
          new Message("suite")
              .withPairs("variable", System.getenv())
              .withPairs("setting", Session.settingsIn(MavenBuild.properties(maven, project))));
      return true;
    } catch (StepAside e) {
      return false;
    }
  }

  private boolean runsTheSameTests(MavenProject project) {
    Plugin plugin = project.getPlugin(SUREFIRE);
    List<Object> configurations = new ArrayList<>();
    plugin.getExecutions().forEach(execution -> configurations.add(execution.getConfiguration()));
    configurations.add(plugin.getConfiguration());
    boolean isSteady =
        configurations.stream()
            .filter(Xpp3Dom.class::isInstance)
            .flatMap(configuration -> Arrays.stream(((Xpp3Dom) configuration).getChildren()))
            .allMatch(parameter -> STEADY_PARAMETERS.contains(parameter.getName()));
    if (!isSteady
        || !plugin.getDependencies().isEmpty()
        || MavenBuild.properties(maven, project).containsKey("forkMode")) {
      return false;
    }
    try {
      return !hasSourcesTreatedDifferently(project) && usesFrameworksOfBoth(project);
    } catch (IOException | DependencyResolutionException e) {
      return false;
    }
  }

  private static boolean hasSourcesTreatedDifferently(MavenProject project) throws IOException {
    boolean hasTodaysIncludes = isOfJunit5Days(project.getPlugin(SUREFIRE));
    // Surefire 3 treats the module path differently.
    Predicate<String> isDifferent =
        name ->
            name.equals("module-info.java")
                || (!hasTodaysIncludes && NEWLY_INCLUDED.matcher(name).matches());
    List<String> roots = new ArrayList<>(project.getTestCompileSourceRoots());
    roots.addAll(project.getCompileSourceRoots());
    roots.add(new File(project.getBasedir(), "src/test").getPath());
    for (String root : roots) {
      Path folder = new File(root).toPath();
      try (Stream<Path> files = Files.isDirectory(folder) ? Files.walk(folder) : Stream.empty()) {
        if (files.map(file -> String.valueOf(file.getFileName())).anyMatch(isDifferent)) {
          return true;
        }
      }
    }
    return false;
  }

  /** The new version must not start to run tests that the old one ignores. */
  private boolean usesFrameworksOfBoth(MavenProject project) throws DependencyResolutionException {
    DependencyResolutionRequest request =
        new DefaultDependencyResolutionRequest(project, maven.getRepositorySession());
    // The graph is enough, and sibling modules have no jars yet.
    request.setResolutionFilter((node, parents) -> false);
    List<String> artifacts = new ArrayList<>();
    collect(resolver.resolve(request).getDependencyGraph(), artifacts);
    Predicate<String> has = pattern -> artifacts.stream().anyMatch(it -> it.matches(pattern));
    boolean hasOldFramework = has.test("junit:junit:jar:4\\..*|org\\.testng:testng:.*");
    if (!has.test("org\\.junit\\..*")) {
      return hasOldFramework;
    }
    return isOfJunit5Days(project.getPlugin(SUREFIRE))
        && has.test(SHARED_PLATFORMS)
        && has.test("org\\.junit\\.jupiter:junit-jupiter-engine:.*")
        && !has.test("org\\.testng:.*")
        && (!hasOldFramework || has.test("org\\.junit\\.vintage:.*"));
  }

  private static void collect(DependencyNode node, List<String> artifacts) {
    for (DependencyNode child : node.getChildren()) {
      artifacts.add(child.getArtifact().toString());
      collect(child, artifacts);
    }
  }
}
