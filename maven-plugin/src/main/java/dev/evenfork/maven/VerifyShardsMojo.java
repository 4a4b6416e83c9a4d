package dev.evenfork.maven;

import dev.evenfork.host.BadInput;
import dev.evenfork.host.Session;
import dev.evenfork.host.StepAside;
import org.apache.maven.execution.MavenSession;
import org.apache.maven.plugin.AbstractMojo;
import org.apache.maven.plugin.MojoFailureException;
import org.apache.maven.plugins.annotations.Mojo;
import org.apache.maven.plugins.annotations.Parameter;

/** Fails unless the shards ran every class once, and merges their histories and reports. */
@Mojo(name = "verify-shards", aggregator = true, threadSafe = true)
public final class VerifyShardsMojo extends AbstractMojo {
  @Parameter(defaultValue = "${session}", readonly = true)
  private MavenSession session;

  @Override
  public void execute() throws MojoFailureException {
    try (Session core = MavenBuild.open(session)) {
      try {
        core.verifyShards(
            MavenBuild.properties(session, session.getCurrentProject()), MavenBuild.CONSOLE);
      } finally {
        core.reportAndClose(MavenBuild.CONSOLE);
      }
    } catch (StepAside reason) {
      throw new MojoFailureException(reason.line("verify-shards"));
    } catch (BadInput e) {
      throw new MojoFailureException(e.getMessage());
    }
  }
}
