package dev.evenfork.maven;

import dev.evenfork.host.Session;
import java.util.Optional;
import java.util.function.IntSupplier;
import java.util.stream.Stream;
import org.apache.maven.execution.MavenSession;
import org.apache.maven.plugin.AbstractMojo;
import org.apache.maven.plugin.MojoFailureException;
import org.apache.maven.plugins.annotations.Parameter;

/**
 * A goal that asks about suites or their classes. The work is done in the test phase, where each
 * execution answers instead of running its suite.
 */
abstract class InquiryMojo extends AbstractMojo {
  @Parameter(defaultValue = "${session}", readonly = true)
  private MavenSession session;

  static Optional<String> goalOf(MavenSession session) {
    return Stream.of("diagnose", "explain", "plan")
        .filter(
            name ->
                session.getGoals().stream()
                    .anyMatch(goal -> goal.contains("evenfork") && goal.endsWith(":" + name)))
        .findFirst();
  }

  @Override
  public void execute() throws MojoFailureException {
    Object build = EvenforkExtension.buildOf(session);
    if (build == null) {
      throw new MojoFailureException(HelpMojo.NOT_AN_EXTENSION);
    }
    if (((IntSupplier) build).getAsInt() == 0) {
      throw new MojoFailureException(Session.unanswered(goalOf(session).orElse("")));
    }
  }
}
