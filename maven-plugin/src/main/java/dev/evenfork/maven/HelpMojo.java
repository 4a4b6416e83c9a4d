package dev.evenfork.maven;

import dev.evenfork.host.Session;
import org.apache.maven.execution.MavenSession;
import org.apache.maven.plugin.AbstractMojo;
import org.apache.maven.plugins.annotations.Mojo;
import org.apache.maven.plugins.annotations.Parameter;

/** Lists the goals and keys. */
@Mojo(name = "help", aggregator = true, requiresProject = false, threadSafe = true)
public final class HelpMojo extends AbstractMojo {
  static final String NOT_AN_EXTENSION =
      "evenfork is not switched on, so tests run as in the stock build;"
          + " add <extensions>true</extensions> to its <plugin> block in pom.xml";

  @Parameter(defaultValue = "${session}", readonly = true)
  private MavenSession session;

  @Override
  public void execute() {
    getLog().info(Session.help("maven"));
    if (EvenforkExtension.buildOf(session) == null) {
      getLog().warn(NOT_AN_EXTENSION);
    }
  }
}
