package dev.evenfork.maven;

import dev.evenfork.fork.Message;
import dev.evenfork.fork.Reflect;
import dev.evenfork.host.Session;
import dev.evenfork.host.StepAside;
import java.io.File;
import java.io.IOException;
import java.io.StringReader;
import java.io.UncheckedIOException;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Properties;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.apache.maven.artifact.Artifact;
import org.apache.maven.execution.MavenSession;
import org.apache.maven.execution.MojoExecutionEvent;
import org.apache.maven.plugin.MojoExecution;
import org.apache.maven.project.MavenProject;
import org.codehaus.plexus.util.xml.Xpp3Dom;
import org.jspecify.annotations.Nullable;

/** Reads the user's configuration of one Surefire or Failsafe execution, and changes nothing. */
final class SurefireExecution {
  private static final Pattern KNOWN_VERSIONS =
      Pattern.compile("3\\.[0-7]\\.\\d+|3\\.0\\.0-M[7-9]");
  private static final Pattern FORK_NUMBER = Pattern.compile("surefire\\.(fork|thread)Number");
  private static final String PROVIDER_SERVICE =
      "META-INF/services/org.apache.maven.surefire.api.provider.SurefireProvider";

  private final MavenSession maven;
  private final MavenProject project;
  private final MojoExecution execution;
  private final Object mojo;
  private final Properties properties;

  SurefireExecution(MojoExecutionEvent event) {
    maven = event.getSession();
    project = event.getProject();
    execution = event.getExecution();
    mojo = event.getMojo();
    properties = MavenBuild.properties(maven, project);
  }

  static boolean runsTests(MojoExecution execution) {
    return runsTests(
        execution.getGroupId() + ":" + execution.getArtifactId() + ":" + execution.getGoal());
  }

  static boolean runsTests(String goal) {
    return goal.equals("org.apache.maven.plugins:maven-surefire-plugin:test")
        || goal.equals("org.apache.maven.plugins:maven-failsafe-plugin:integration-test");
  }

  MavenProject project() {
    return project;
  }

  SuiteName name() {
    return new SuiteName(project, execution.getGoal(), execution.getExecutionId());
  }

  private boolean isFailsafe() {
    return execution.getArtifactId().equals("maven-failsafe-plugin");
  }

  boolean hasWork() throws StepAside {
    try {
      return !(Boolean) Reflect.ask(mojo, "isSkipExecution")
          && (testFolder().exists() || hasAny("getDependenciesToScan"));
    } catch (Reflect.Mismatch e) {
      throw unknown(e);
    }
  }

  /** Checks all that we will reach for, before anything is changed. */
  SurefireMojo probe() throws StepAside {
    if (!KNOWN_VERSIONS.matcher(execution.getVersion()).matches()) {
      throw new StepAside(
          "it needs "
              + execution.getArtifactId()
              + " 3.0 to 3.7, and this is "
              + execution.getVersion());
    }
    try {
      SurefireMojo probed = new SurefireMojo(mojo);
      if (stockForks() == 0) {
        throw new StepAside("forkCount is 0, so tests run inside Maven");
      }
      if (!text("getDebugForkedProcess").isEmpty()) {
        throw new StepAside("a debugger attaches to the test JVM");
      }
      if (hasAny("getSuiteXmlFiles") && text("getTest").isEmpty()) {
        throw new StepAside("a suite XML file chooses the tests");
      }
      if (Collections.list(mojo.getClass().getClassLoader().getResources(PROVIDER_SERVICE)).size()
          > 1) {
        throw new StepAside("several providers are configured");
      }
      return probed;
    } catch (Reflect.Mismatch e) {
      throw unknown(e);
    } catch (IllegalArgumentException | IOException e) {
      throw new StepAside("Surefire's configuration cannot be read (" + e.getMessage() + ")");
    }
  }

  private StepAside unknown(Reflect.Mismatch cause) {
    return new StepAside(
        "this " + execution.getArtifactId() + " is unknown to it (" + cause.getMessage() + ")");
  }

  Message describe() {
    boolean usesNumbers =
        FORK_NUMBER.matcher(execution.getConfiguration() + " " + properties.values()).find();
    String parallel = text("getParallel");
    Message suite =
        new Message("suite")
            .with("tool", "maven")
            .with("name", name())
            .with("key", name().key(text("getGroups"), text("getExcludedGroups")))
            .with("stock-command", stockCommand())
            .with("order", text("getRunOrder"))
            .with("jvm-args", argLine())
            .with("stock-forks", stockForks())
            .with("stock-forks-written", isWritten("forkCount"))
            .with(
                "highest-fork-number",
                usesNumbers ? stockForks() * maven.getRequest().getDegreeOfConcurrency() : null)
            .with("classes-per-fork", (Boolean) Reflect.ask(mojo, "isReuseForks") ? 0 : 1)
            .with("integration", isFailsafe())
            .with("threads", !parallel.isEmpty() && !parallel.equals("none"))
            .with("retries", (Integer) Reflect.ask(mojo, "getRerunFailingTestsCount") > 0)
            .with("failure-limit", Reflect.ask(mojo, "getSkipAfterFailureCount"))
            .with("filtered", !text("getTest").isEmpty())
            .with("test-folder", testFolder())
            .with("folder", project.getBasedir())
            .with("configuration", execution.getVersion())
            .withAll("configuration", otherParameters())
            .withPairs("build-property", project.getProperties())
            .withPairs("variable", System.getenv())
            .withPairs("variable", map("getEnvironmentVariables"))
            .withPairs("setting", Session.settingsIn(properties))
            .withPairs(
                "property",
                configurationParameters(map("getProperties").get("configurationParameters")))
            .withPairs("property", maven.getUserProperties());
    InquiryMojo.goalOf(maven)
        .ifPresent(goal -> suite.with(goal, properties.getProperty("test", "")));
    for (String getter :
        Arrays.asList(
            "getSystemPropertyVariables", "getSystemProperties", "getEnvironmentVariables")) {
      suite.withPairs("property", map(getter));
    }
    for (String getter :
        Arrays.asList(
            "isEnableAssertions",
            "useModulePath",
            "isUseSystemClassLoader",
            "isChildDelegation",
            "isReuseForks",
            "getWorkingDirectory",
            "getIncludes",
            "getExcludes")) {
      suite.with("configuration", text(getter));
    }
    for (String getter : Arrays.asList("getIncludesFile", "getExcludesFile")) {
      suite.with("configuration-file", optional(getter));
    }
    suite
        .with("class-path", testFolder())
        .with("class-path", project.getBuild().getOutputDirectory());
    for (Artifact artifact : project.getArtifacts()) {
      suite.with("class-path", artifact.getFile());
    }
    return suite;
  }

  /** Those that the core does not get by their values. */
  private List<Xpp3Dom> otherParameters() {
    return Arrays.stream(execution.getConfiguration().getChildren())
        .filter(given -> !given.getName().matches("argLine|environmentVariables|systemPropert.*"))
        .collect(Collectors.toList());
  }

  private String stockCommand() {
    boolean isModule = maven.getProjects().size() > 1;
    return "mvn test"
        + (isModule
            ? " -pl :" + project.getArtifactId() + " -am -Dsurefire.failIfNoSpecifiedTests=false"
            : "");
  }

  /** With its {@code @{...}} resolved, as Surefire will do later. */
  private String argLine() {
    String line = text("getArgLine");
    for (String key : project.getProperties().stringPropertyNames()) {
      line = line.replace("@{" + key + "}", project.getProperties().getProperty(key));
    }
    return line;
  }

  private boolean isWritten(String parameter) {
    Xpp3Dom given = execution.getConfiguration().getChild(parameter);
    String value = given == null ? null : given.getValue();
    return value != null
        && (!value.equals("${" + parameter + "}") || properties.containsKey(parameter));
  }

  static Properties configurationParameters(@Nullable Object text) {
    Properties parameters = new Properties();
    try {
      parameters.load(new StringReader(Objects.toString(text, "")));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    return parameters;
  }

  private int stockForks() {
    return (Integer) Reflect.ask(mojo, "getEffectiveForkCount");
  }

  private File testFolder() {
    return (File) Reflect.ask(mojo, "getTestClassesDirectory");
  }

  private boolean hasAny(String getter) {
    Object values = optional(getter);
    return values instanceof List
        ? !((List<?>) values).isEmpty()
        : values != null && ((Object[]) values).length > 0;
  }

  private Map<?, ?> map(String getter) {
    Object entries = optional(getter);
    return entries == null ? Collections.emptyMap() : (Map<?, ?>) entries;
  }

  private String text(String getter) {
    return Objects.toString(optional(getter), "").trim();
  }

  /** Some parameters exist only in some versions. */
  private @Nullable Object optional(String getter) {
    return Reflect.has(mojo.getClass(), getter + "()") ? Reflect.call(mojo, getter) : null;
  }
}
