package dev.evenfork.maven;

import dev.evenfork.fork.Message;
import dev.evenfork.host.Session;
import java.io.File;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.maven.artifact.Artifact;
import org.apache.maven.execution.MavenSession;
import org.apache.maven.model.Plugin;
import org.apache.maven.model.PluginExecution;
import org.apache.maven.project.MavenProject;
import org.codehaus.plexus.util.xml.Xpp3Dom;

/** A Surefire or Failsafe execution of any version as the POM declares it, with no mojo to ask. */
final class DeclaredSuite {
  /** Parameters that a property of the same name sets, unless the POM does. */
  private static final List<String> BY_PROPERTY =
      Arrays.asList(
          "forkCount",
          "reuseForks",
          "forkMode",
          "parallel",
          "threadCount",
          "threadCountSuites",
          "threadCountClasses",
          "threadCountMethods",
          "useUnlimitedThreads",
          "perCoreThreadCount",
          "groups",
          "excludedGroups",
          "argLine",
          "jvm");

  private DeclaredSuite() {}

  static List<Message> allOf(MavenSession maven, MavenProject project) {
    List<Message> suites = new ArrayList<>();
    boolean hasTests =
        new File(project.getBasedir(), "src/test").exists()
            || new File(project.getBuild().getTestSourceDirectory()).exists()
            || new File(project.getBuild().getTestOutputDirectory()).exists();
    for (Plugin plugin : project.getBuildPlugins()) {
      for (PluginExecution execution : plugin.getExecutions()) {
        for (String goal : execution.getGoals()) {
          if (hasTests
              && !isSkipped(execution)
              && SurefireExecution.runsTests(plugin.getKey() + ":" + goal)) {
            suites.add(describe(maven, project, plugin, execution, goal));
          }
        }
      }
    }
    return suites;
  }

  private static Message describe(
      MavenSession maven,
      MavenProject project,
      Plugin plugin,
      PluginExecution execution,
      String goal) {
    Properties properties = MavenBuild.properties(maven, project);
    Xpp3Dom configuration = configurationOf(execution);
    Map<String, String> given = new TreeMap<>();
    BY_PROPERTY.stream()
        .filter(properties::containsKey)
        .forEach(name -> given.put(name, properties.getProperty(name)));
    given.putAll(values(configuration));
    patterns(configuration, "suiteXmlFiles").forEach(file -> given.put("suiteXmlFiles", file));
    given.put("version", plugin.getVersion());

    boolean isFailsafe = !goal.equals("test");
    SuiteName name = new SuiteName(project, goal, execution.getId());
    String reports =
        given.getOrDefault(
            "reportsDirectory",
            project.getBuild().getDirectory()
                + (isFailsafe ? "/failsafe-reports" : "/surefire-reports"));
    String parameters = values(child(configuration, "properties")).get("configurationParameters");
    Message suite =
        new Message("advise")
            .with("tool", "maven")
            .with("name", name)
            .with(
                "key",
                name.key(
                    given.getOrDefault("groups", ""), given.getOrDefault("excludedGroups", "")))
            .with("integration", isFailsafe)
            .with("jvm-args", given.get("argLine"))
            .with("reports", properties.getProperty("reports"))
            .with("own-reports", project.getBasedir().toPath().resolve(reports))
            .with("test-folder", project.getBuild().getTestOutputDirectory())
            .with("class-path", project.getBuild().getTestOutputDirectory())
            .with("class-path", project.getBuild().getOutputDirectory())
            .withAll("source-folder", project.getTestCompileSourceRoots())
            .with("source-folder", new File(project.getBasedir(), "src/test/kotlin"))
            .with("source-folder", new File(project.getBasedir(), "src/test/groovy"))
            .withAll("include", patterns(configuration, "includes"))
            .withAll("exclude", patterns(configuration, "excludes"))
            .withPairs("variable", System.getenv())
            .withPairs("given", given)
            .withPairs("setting", Session.settingsIn(properties))
            .withPairs("property", SurefireExecution.configurationParameters(parameters))
            .withPairs("property", maven.getUserProperties())
            .withPairs("property", values(child(configuration, "systemPropertyVariables")));
    project.getTestResources().forEach(from -> suite.with("resource-folder", from.getDirectory()));
    // Libraries are not resolved, since sibling modules may have no jars; their names are enough.
    for (Artifact library : project.getArtifacts()) {
      suite.with("class-path", library.getArtifactId() + "-" + library.getVersion() + ".jar");
    }
    return suite;
  }

  private static List<String> patterns(Xpp3Dom configuration, String name) {
    return Arrays.stream(child(configuration, name).getChildren())
        .map(Xpp3Dom::getValue)
        .collect(Collectors.toList());
  }

  private static boolean isSkipped(PluginExecution execution) {
    Map<String, String> given = values(configurationOf(execution));
    return "none".equals(execution.getPhase())
        || Stream.of("skip", "skipTests", "skipITs")
            .anyMatch(name -> "true".equals(given.get(name)));
  }

  private static Xpp3Dom configurationOf(PluginExecution execution) {
    Object configuration = execution.getConfiguration();
    return configuration == null ? new Xpp3Dom("configuration") : (Xpp3Dom) configuration;
  }

  private static Xpp3Dom child(Xpp3Dom parent, String name) {
    Xpp3Dom child = parent.getChild(name);
    return child == null ? new Xpp3Dom(name) : child;
  }

  /** Without those that name a property which nothing sets, as Maven would leave them unset. */
  private static Map<String, String> values(Xpp3Dom parent) {
    Map<String, String> values = new TreeMap<>();
    for (Xpp3Dom child : parent.getChildren()) {
      if (child.getValue() != null && !child.getValue().matches("\\$\\{[^}]*}")) {
        values.put(child.getName(), child.getValue().trim());
      }
    }
    return values;
  }
}
