package dev.evenfork.gradle;

import dev.evenfork.fork.Message;
import dev.evenfork.fork.Reflect;
import dev.evenfork.host.StepAside;
import java.io.File;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.Collections;
import java.util.List;
import java.util.Objects;
import java.util.TreeSet;
import java.util.regex.Pattern;
import org.gradle.api.Project;
import org.gradle.api.file.FileCollection;
import org.gradle.api.provider.Provider;
import org.gradle.api.tasks.SourceSet;
import org.gradle.api.tasks.SourceSetContainer;
import org.gradle.api.tasks.testing.Test;
import org.gradle.api.tasks.testing.TestFrameworkOptions;
import org.gradle.api.tasks.testing.junit.JUnitOptions;
import org.gradle.api.tasks.testing.junitplatform.JUnitPlatformOptions;
import org.gradle.api.tasks.testing.testng.TestNGOptions;
import org.gradle.util.GradleVersion;

/** Reads the user's configuration of one test task, and changes nothing. */
final class TestTask {
  private static final Pattern KNOWN_VERSIONS = Pattern.compile("[89]\\..*");

  /** The heap that Gradle gives a worker unless the task says otherwise. */
  private static final String DEFAULT_HEAP = "-Xmx512m";

  /** Gradle's generated subclass notes here that the setter was called, even with the default. */
  private static final String FORKS_WRITTEN = "__maxParallelForks__";

  private final Test task;
  private final TestFrameworkOptions options;

  TestTask(Test task) {
    this.task = task;
    options = task.getOptions();
  }

  void requireOrdinary() throws StepAside {
    String version = GradleVersion.current().getVersion();
    if (!KNOWN_VERSIONS.matcher(version).matches()) {
      throw new StepAside("it needs Gradle 8 or 9, and this is " + version);
    }
    if (task.getDebug()) {
      throw new StepAside("a debugger attaches to the test JVM");
    }
    if (has("getDryRun")
        && Boolean.TRUE.equals(((Provider<?>) Reflect.ask(task, "getDryRun")).getOrNull())) {
      throw new StepAside("this is a dry run");
    }
    if (has("getTestDefinitionDirs")
        && ((FileCollection) Reflect.ask(task, "getTestDefinitionDirs"))
            .getFiles().stream().anyMatch(File::exists)) {
      throw new StepAside("the task has tests that are not classes");
    }
    if (options instanceof TestNGOptions) {
      TestNGOptions testng = (TestNGOptions) options;
      if (!testng.getSuiteXmlFiles().isEmpty() || testng.getSuiteXmlBuilder() != null) {
        throw new StepAside("a suite XML file chooses the tests");
      }
    }
  }

  private boolean has(String getter) {
    return Reflect.has(task.getClass(), getter + "()");
  }

  boolean isFiltered() {
    return !((Collection<?>) Reflect.ask(task.getFilter(), "getCommandLineIncludePatterns"))
        .isEmpty();
  }

  Message describe(String projectKey) {
    boolean isTestNg = options instanceof TestNGOptions;
    String parallel =
        isTestNg ? Objects.toString(((TestNGOptions) options).getParallel(), "none") : "none";
    boolean forksWritten =
        task.getMaxParallelForks() > 1
            || (Reflect.has(task.getClass(), FORKS_WRITTEN)
                && (Boolean) Reflect.get(task, FORKS_WRITTEN));
    String ownKey = task.getPath() + " " + String.join(" ", selection());
    return new Message("suite")
        .with("tool", "gradle")
        .with("name", task.getPath())
        .with("key", (projectKey + " " + ownKey).trim())
        .with("shared-key", ownKey.trim())
        .with("stock-command", "gradle " + task.getPath())
        .with("jvm-args", DEFAULT_HEAP)
        .withAll("jvm-args", task.getAllJvmArgs())
        .with("stock-forks", task.getMaxParallelForks())
        .with("stock-forks-written", forksWritten)
        .with("classes-per-fork", task.getForkEvery())
        .with("task", task.getName())
        .with("takes-stand-ins", true)
        .with("testng", isTestNg)
        .with("threads", !parallel.equals("none") && !parallel.equals("false"))
        .with("failure-limit", task.getFailFast() ? 1 : 0)
        .withAll("test-folder", testFolders())
        .withAll("class-path", task.getTestClassesDirs())
        .withAll("class-path", task.getClasspath())
        .withPairs("property", task.getSystemProperties())
        .withPairs("property", task.getEnvironment())
        .withPairs("system-property", task.getSystemProperties())
        .withPairs("variable", task.getEnvironment())
        .with("java", task.getJavaLauncher().get().getExecutablePath().getAsFile())
        .with("folder", task.getWorkingDir())
        .with("configuration", GradleVersion.current().getVersion())
        .with("configuration", task.getForkEvery())
        .withAll("configuration", frameworkOptions());
  }

  /** With the settings as written, and where sources and reports are, for {@code advise}. */
  Message declare(Project project, String projectKey) {
    Message suite =
        describe(projectKey)
            .with("given", "workers=" + project.getGradle().getStartParameter().getMaxWorkerCount())
            .with("reports", System.getProperty("reports"))
            .with("own-reports", reportsOf(task));
    if (options instanceof TestNGOptions) {
      TestNGOptions testng = (TestNGOptions) options;
      suite.with("given", "parallel=" + Objects.toString(testng.getParallel(), ""));
      suite.with("given", testng.getSuiteXmlFiles().isEmpty() ? null : "suiteXmlFiles=set");
      suite.with("given", testng.getThreadCount() > 0 ? "threadCount=set" : null);
    }
    SourceSetContainer all = project.getExtensions().findByType(SourceSetContainer.class);
    for (SourceSet sources : all == null ? Collections.<SourceSet>emptySet() : all) {
      if (sources.getOutput().getClassesDirs().getFiles().stream()
          .anyMatch(task.getTestClassesDirs()::contains)) {
        suite.withAll("source-folder", sources.getAllSource().getSrcDirs());
        suite.withAll("resource-folder", sources.getResources().getSrcDirs());
      }
    }
    return suite;
  }

  static File reportsOf(Test task) {
    return task.getReports().getJunitXml().getOutputLocation().get().getAsFile();
  }

  /** Those beside the tags, which are in the key. */
  private List<Object> frameworkOptions() {
    if (options instanceof JUnitPlatformOptions) {
      JUnitPlatformOptions platform = (JUnitPlatformOptions) options;
      return Arrays.asList(platform.getIncludeEngines(), platform.getExcludeEngines());
    }
    if (options instanceof TestNGOptions) {
      TestNGOptions testng = (TestNGOptions) options;
      return Arrays.asList(
          testng.getListeners(),
          testng.getConfigFailurePolicy(),
          testng.getPreserveOrder(),
          testng.getGroupByInstances());
    }
    return Collections.emptyList();
  }

  /** The class folders, and the resource folder of the same source set. */
  private FileCollection testFolders() {
    List<String> sourceSets = new ArrayList<>();
    task.getTestClassesDirs().forEach(folder -> sourceSets.add(folder.getName()));
    return task.getTestClassesDirs()
        .plus(task.getClasspath().filter(entry -> sourceSets.contains(entry.getName())));
  }

  /** Other tags or filters make another suite, whose classes take other times. */
  private List<String> selection() {
    List<Collection<String>> lists = new ArrayList<>();
    lists.add(task.getFilter().getIncludePatterns());
    lists.add(task.getFilter().getExcludePatterns());
    if (options instanceof JUnitPlatformOptions) {
      lists.add(((JUnitPlatformOptions) options).getIncludeTags());
      lists.add(((JUnitPlatformOptions) options).getExcludeTags());
    } else if (options instanceof JUnitOptions) {
      lists.add(((JUnitOptions) options).getIncludeCategories());
      lists.add(((JUnitOptions) options).getExcludeCategories());
    } else if (options instanceof TestNGOptions) {
      lists.add(((TestNGOptions) options).getIncludeGroups());
      lists.add(((TestNGOptions) options).getExcludeGroups());
    }
    List<String> words = new ArrayList<>();
    lists.forEach(list -> words.add(String.join(",", new TreeSet<>(list))));
    return words;
  }
}
