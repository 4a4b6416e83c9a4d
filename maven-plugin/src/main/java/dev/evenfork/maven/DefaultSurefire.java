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
 * Raises the Surefire 2 that Maven 3.8 binds when the POM names no version, where the same tests
 * would run.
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

  /** Surefire 3 also runs classes named *Tests, and it would put a module on the module path. */
  private static final Pattern TREATED_DIFFERENTLY =
      Pattern.compile(".*Tests\\.(java|kt|groovy|scala|class)|module-info\\.java");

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
          "evenfork {}: using Surefire {} in place of Maven's default, {}; the same tests run",
          project.getArtifactId(),
          VERSION,
          plugin.getVersion());
      plugin.setVersion(VERSION);
    }
  }

  private boolean hasUnnamedOldVersion(MavenProject project) {
    Plugin plugin = project.getPlugin(SUREFIRE);
    if (plugin == null || project.getPlugin("dev.evenfork:evenfork-maven-plugin") == null) {
      return false;
    }
    InputLocation origin = plugin.getLocation("version");
    boolean isUnnamed =
        origin != null
            && origin.getSource() != null
            && String.valueOf(origin.getSource().getModelId())
                .endsWith("default-lifecycle-bindings");
    // A packaging that a plugin brings may bind no version, and then gets the newest.
    return isUnnamed && String.valueOf(plugin.getVersion()).startsWith("2.");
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
      return !hasSourcesTreatedDifferently(project) && usesOnlyOldFrameworks(project);
    } catch (IOException | DependencyResolutionException e) {
      return false;
    }
  }

  private static boolean hasSourcesTreatedDifferently(MavenProject project) throws IOException {
    List<String> roots = new ArrayList<>(project.getTestCompileSourceRoots());
    roots.addAll(project.getCompileSourceRoots());
    roots.add(new File(project.getBasedir(), "src/test").getPath());
    for (String root : roots) {
      Path folder = new File(root).toPath();
      try (Stream<Path> files = Files.isDirectory(folder) ? Files.walk(folder) : Stream.empty()) {
        if (files.anyMatch(
            file -> TREATED_DIFFERENTLY.matcher(String.valueOf(file.getFileName())).matches())) {
          return true;
        }
      }
    }
    return false;
  }

  /** Surefire 2.12 ignores JUnit 5 tests, which the new version would start to run. */
  private boolean usesOnlyOldFrameworks(MavenProject project) throws DependencyResolutionException {
    DependencyResolutionRequest request =
        new DefaultDependencyResolutionRequest(project, maven.getRepositorySession());
    // The graph is enough, and sibling modules have no jars yet.
    request.setResolutionFilter((node, parents) -> false);
    List<String> artifacts = new ArrayList<>();
    collect(resolver.resolve(request).getDependencyGraph(), artifacts);
    return artifacts.stream().noneMatch(artifact -> artifact.startsWith("org.junit."))
        && artifacts.stream()
            .anyMatch(
                artifact -> artifact.matches("junit:junit:jar:4\\..*|org\\.testng:testng:.*"));
  }

  private static void collect(DependencyNode node, List<String> artifacts) {
    for (DependencyNode child : node.getChildren()) {
      artifacts.add(child.getArtifact().toString());
      collect(child, artifacts);
    }
  }
}
