package dev.evenfork.maven;

import dev.evenfork.fork.Message;
import dev.evenfork.host.BadInput;
import dev.evenfork.host.Session;
import dev.evenfork.host.StepAside;
import java.io.File;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.maven.execution.MavenSession;
import org.apache.maven.model.ConfigurationContainer;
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

  private final MavenSession maven;
  private final ProjectDependenciesResolver resolver;

  DefaultSurefire(MavenSession maven, ProjectDependenciesResolver resolver) {
    this.maven = maven;
    this.resolver = resolver;
  }

  void raiseWhereSafe() {
    List<MavenProject> projects =
        EvenforkExtension.coveredProjects(maven).stream()
            .filter(this::hasUnnamedOldVersion)
            .collect(Collectors.toList());
    if (projects.isEmpty() || !isAvailable()) {
      return;
    }
    try (Session session = MavenBuild.open(maven)) {
      projects.removeIf(project -> !mayRaise(session, project));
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
    if (plugin == null) {
      return false;
    }
    // A packaging that a plugin brings may bind no version, and then gets the newest.
    return String.valueOf(plugin.getVersion()).startsWith("2.")
        && (isBoundByMaven(plugin) || isOutsideParent(project, sourceOfVersion(plugin)));
  }

  private static boolean isBoundByMaven(Plugin plugin) {
    return sourceOfVersion(plugin).endsWith("default-lifecycle-bindings");
  }

  private static String sourceOfVersion(Plugin plugin) {
    InputLocation origin = plugin.getLocation("version");
    return origin == null || origin.getSource() == null
        ? ""
        : String.valueOf(origin.getSource().getModelId());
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

  private boolean mayRaise(Session session, MavenProject project) {
    Plugin plugin = project.getPlugin(SUREFIRE);
    Map<?, ?> properties = MavenBuild.properties(maven, project);
    Message module =
        new Message("suite")
            .withPairs("variable", System.getenv())
            .withPairs("setting", Session.settingsIn(properties))
            .with("version", plugin.getVersion())
            .with("is-bound-by-maven", isBoundByMaven(plugin))
            .with("has-providers", !plugin.getDependencies().isEmpty())
            .with("parameter", properties.containsKey("forkMode") ? "forkMode" : null)
            .with("sources", new File(project.getBasedir(), "src/test"));
    Stream.concat(
            project.getTestCompileSourceRoots().stream(), project.getCompileSourceRoots().stream())
        .forEach(root -> module.with("sources", root));
    Stream.concat(Stream.of(plugin), plugin.getExecutions().stream())
        .map(ConfigurationContainer::getConfiguration)
        .filter(Xpp3Dom.class::isInstance)
        .flatMap(configuration -> Arrays.stream(((Xpp3Dom) configuration).getChildren()))
        .forEach(parameter -> module.with("parameter", parameter.getName()));
    if (!session.mayRaise(module)) {
      return false;
    }
    DependencyResolutionRequest request =
        new DefaultDependencyResolutionRequest(project, maven.getRepositorySession());
    // The graph is enough, and sibling modules have no jars yet.
    request.setResolutionFilter((node, parents) -> false);
    try {
      collect(resolver.resolve(request).getDependencyGraph(), module);
    } catch (DependencyResolutionException e) {
      return false;
    }
    return session.mayRaise(module.with("is-resolved", true));
  }

  private static void collect(DependencyNode node, Message module) {
    for (DependencyNode child : node.getChildren()) {
      module.with("artifact", child.getArtifact());
      collect(child, module);
    }
  }
}
