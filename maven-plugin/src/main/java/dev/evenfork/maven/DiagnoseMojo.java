package dev.evenfork.maven;

import dev.evenfork.host.Session;
import java.util.function.IntSupplier;
import org.apache.maven.execution.MavenSession;
import org.apache.maven.plugin.AbstractMojo;
import org.apache.maven.plugin.MojoFailureException;
import org.apache.maven.plugins.annotations.Execute;
import org.apache.maven.plugins.annotations.LifecyclePhase;
import org.apache.maven.plugins.annotations.Mojo;
import org.apache.maven.plugins.annotations.Parameter;

/**
 * Finds out why the class given by {@code -Dtest} fails. The work is done in the test phase, where
 * each execution diagnoses instead of running its suite.
 */
@Mojo(name = "diagnose", aggregator = true, threadSafe = true)
@Execute(phase = LifecyclePhase.TEST)
public final class DiagnoseMojo extends AbstractMojo {
  @Parameter(defaultValue = "${session}", readonly = true)
  private MavenSession session;

  static boolean isAsked(MavenSession session) {
    return session.getGoals().stream()
        .anyMatch(goal -> goal.contains("evenfork") && goal.endsWith(":diagnose"));
  }

  @Override
  public void execute() throws MojoFailureException {
    Object build = EvenforkExtension.buildOf(session);
    if (build == null) {
      throw new MojoFailureException(HelpMojo.NOT_AN_EXTENSION);
    }
    if (((IntSupplier) build).getAsInt() == 0) {
      throw new MojoFailureException(Session.NOTHING_TO_DIAGNOSE);
    }
  }
}
