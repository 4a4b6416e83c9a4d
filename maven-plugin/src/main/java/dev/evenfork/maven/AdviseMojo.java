package dev.evenfork.maven;

import dev.evenfork.fork.Message;
import dev.evenfork.host.BadInput;
import dev.evenfork.host.Session;
import dev.evenfork.host.StepAside;
import java.util.ArrayList;
import java.util.List;
import org.apache.maven.execution.MavenSession;
import org.apache.maven.plugin.AbstractMojo;
import org.apache.maven.plugin.MojoFailureException;
import org.apache.maven.plugins.annotations.Mojo;
import org.apache.maven.plugins.annotations.Parameter;
import org.apache.maven.plugins.annotations.ResolutionScope;

/** Audits each suite's parallel settings and predicts the gain, without compiling or running. */
@Mojo(
    name = "advise",
    aggregator = true,
    threadSafe = true,
    requiresDependencyCollection = ResolutionScope.TEST)
public final class AdviseMojo extends AbstractMojo {
  @Parameter(defaultValue = "${session}", readonly = true)
  private MavenSession session;

  @Override
  public void execute() throws MojoFailureException {
    List<Message> suites = new ArrayList<>();
    session.getProjects().forEach(project -> suites.addAll(DeclaredSuite.allOf(session, project)));
    if (suites.isEmpty()) {
      getLog().info("evenfork: no module has tests");
    }
    try (Session core = MavenBuild.open(session)) {
      for (Message suite : suites) {
        core.advise(suite, MavenBuild.CONSOLE);
      }
    } catch (StepAside reason) {
      throw new MojoFailureException(reason.line("advise"));
    } catch (BadInput e) {
      throw new MojoFailureException(e.getMessage());
    }
  }
}
