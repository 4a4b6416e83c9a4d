package dev.evenfork.maven;

import java.io.Closeable;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.List;
import java.util.stream.Collectors;
import javax.inject.Inject;
import javax.inject.Named;
import javax.inject.Singleton;
import org.apache.maven.AbstractMavenLifecycleParticipant;
import org.apache.maven.execution.MavenSession;
import org.apache.maven.execution.MojoExecutionEvent;
import org.apache.maven.execution.MojoExecutionListener;
import org.apache.maven.model.Plugin;
import org.apache.maven.model.PluginManagement;
import org.apache.maven.plugin.MojoExecutionException;
import org.apache.maven.project.MavenProject;
import org.apache.maven.project.ProjectDependenciesResolver;
import org.eclipse.aether.SessionData;
import org.jspecify.annotations.Nullable;

/** What {@code <extensions>true</extensions>} or {@code .mvn/extensions.xml} switches on. */
@Named("evenfork")
@Singleton
public final class EvenforkExtension extends AbstractMavenLifecycleParticipant
    implements MojoExecutionListener {
  private static final String BUILD_KEY = "dev.evenfork.build";

  private static final String ARTIFACT = "evenfork-maven-plugin";
  private static final String PLUGIN = "dev.evenfork:" + ARTIFACT;

  private final ProjectDependenciesResolver resolver;

  @Inject
  public EvenforkExtension(ProjectDependenciesResolver resolver) {
    this.resolver = resolver;
  }

  /**
   * The build's one {@link MavenBuild}, if the extension is on. Modules with different extensions
   * load this class separately, so it is known only by interfaces that they all share.
   */
  static @Nullable Object buildOf(MavenSession session) {
    return data(session).get(BUILD_KEY);
  }

  /** Where no POM declares the plugin, it is an extension of the whole build. */
  static List<MavenProject> coveredProjects(MavenSession session) {
    boolean coversAll = isUndeclared(session);
    return session.getProjects().stream()
        .filter(project -> coversAll || project.getPlugin(PLUGIN) != null)
        .collect(Collectors.toList());
  }

  private static boolean isUndeclared(MavenSession session) {
    return session.getProjects().stream().allMatch(project -> project.getPlugin(PLUGIN) == null);
  }

  /** Maven looks a goal's prefix up among the plugins that the project names. */
  private static void offerGoals(MavenProject project) {
    Plugin plugin = new Plugin();
    plugin.setGroupId("dev.evenfork");
    plugin.setArtifactId(ARTIFACT);
    plugin.setVersion(EvenforkExtension.class.getPackage().getImplementationVersion());

    PluginManagement plugins =
        project.getPluginManagement() == null
            ? new PluginManagement()
            : project.getPluginManagement().clone();
    plugins.addPlugin(plugin);
    project.getBuild().setPluginManagement(plugins);
  }

  private static SessionData data(MavenSession session) {
    return session.getRepositorySession().getData();
  }

  @Override
  public void afterProjectsRead(MavenSession session) {
    if (data(session).set(BUILD_KEY, null, new MavenBuild(session))) {
      new DefaultSurefire(session, resolver).raiseWhereSafe();
      if (isUndeclared(session)
          && session.getGoals().stream().anyMatch(goal -> goal.startsWith("evenfork:"))) {
        session.getProjects().forEach(EvenforkExtension::offerGoals);
      }
    }
  }

  @Override
  public void beforeMojoExecution(MojoExecutionEvent event) throws MojoExecutionException {
    Object build = buildOf(event.getSession());
    if (build != null) {
      ((MojoExecutionListener) build).beforeMojoExecution(event);
    }
  }

  @Override
  public void afterMojoExecutionSuccess(MojoExecutionEvent event) {}

  @Override
  public void afterExecutionFailure(MojoExecutionEvent event) {}

  @Override
  public void afterSessionEnd(MavenSession session) {
    Object build = buildOf(session);
    data(session).set(BUILD_KEY, null);
    try {
      if (build != null) {
        ((Closeable) build).close();
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
