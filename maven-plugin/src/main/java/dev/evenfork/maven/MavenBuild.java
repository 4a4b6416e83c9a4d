package dev.evenfork.maven;

import dev.evenfork.fork.Message;
import dev.evenfork.fork.Reflect;
import dev.evenfork.host.BadInput;
import dev.evenfork.host.Console;
import dev.evenfork.host.Ruling;
import dev.evenfork.host.Session;
import dev.evenfork.host.StepAside;
import dev.evenfork.host.SuiteRun;
import java.io.Closeable;
import java.io.File;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.IntSupplier;
import java.util.stream.IntStream;
import org.apache.maven.execution.MavenSession;
import org.apache.maven.execution.MojoExecutionEvent;
import org.apache.maven.execution.MojoExecutionListener;
import org.apache.maven.execution.ProjectDependencyGraph;
import org.apache.maven.plugin.MojoExecutionException;
import org.apache.maven.project.MavenProject;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** One Maven build: it takes over each Surefire and Failsafe execution just before it starts. */
final class MavenBuild implements MojoExecutionListener, Closeable, IntSupplier {
  static final Logger LOG = LoggerFactory.getLogger("evenfork");
  static final Console CONSOLE = new Console(LOG::info, LOG::warn);

  private final MavenSession maven;
  private final AtomicInteger answered = new AtomicInteger();
  private final Map<MavenProject, Integer> followers = new HashMap<>();
  private @Nullable CompletableFuture<Void> preloading;
  private @Nullable Session session;

  MavenBuild(MavenSession maven) {
    this.maven = maven;
  }

  /** The properties that may hold settings, with the command line's winning. */
  static Properties properties(MavenSession maven, MavenProject project) {
    Properties all = new Properties();
    all.putAll(project.getProperties());
    all.putAll(maven.getSystemProperties());
    all.putAll(maven.getUserProperties());
    return all;
  }

  /** The folder of the topmost POM on disk, also when Maven was started in one of its modules. */
  private static MavenProject root(MavenSession maven) {
    MavenProject root =
        maven.getTopLevelProject() != null
            ? maven.getTopLevelProject()
            : maven.getProjects().get(0);
    while (root.getParent() != null
        && root.getParent().getFile() != null
        && !new File(root.getBasedir(), "evenfork.toml").exists()) {
      root = root.getParent();
    }
    return root;
  }

  private static File history(MavenSession maven) {
    return new File(maven.getLocalRepository().getBasedir(), ".cache/evenfork");
  }

  static Session open(MavenSession maven) throws StepAside {
    Properties given = new Properties();
    given.putAll(maven.getSystemProperties());
    given.putAll(maven.getUserProperties());
    MavenProject root = root(maven);
    File output = new File(root.getBuild().getDirectory(), "evenfork");
    return new Session(root.getBasedir(), history(maven), output, given, null);
  }

  @Override
  public void beforeMojoExecution(MojoExecutionEvent event) throws MojoExecutionException {
    if ("test-compile".equals(event.getExecution().getLifecyclePhase())) {
      preload();
    }
    if (!SurefireExecution.runsTests(event.getExecution())) {
      return;
    }
    SurefireExecution execution = new SurefireExecution(event);
    try {
      if (execution.hasWork()) {
        takeOver(execution);
      }
    } catch (StepAside reason) {
      LOG.info(reason.line(execution.name().toString()));
      if (InquiryMojo.goalOf(maven).isPresent()) {
        // Nobody asked for the stock run.
        Reflect.call(event.getMojo(), "setSkip", true);
      } else {
        noteSteppedAside(execution, reason);
      }
    } catch (BadInput e) {
      throw new MojoExecutionException(e.getMessage());
    }
  }

  /** Unpacks the core beside Maven's own thread, which has yet to load Surefire. */
  private synchronized void preload() {
    if (preloading == null && !maven.getUserProperties().containsKey("skipTests")) {
      preloading =
          CompletableFuture.runAsync(
              () -> Session.preload(history(maven)),
              task -> new Thread(task, "evenfork-preload").start());
    }
  }

  private void noteSteppedAside(SurefireExecution execution, StepAside reason) {
    try {
      session()
          .noteSteppedAside(
              execution.name().toString(), reason, properties(maven, execution.project()));
    } catch (StepAside | BadInput noReport) {
      // The stock build needs none.
    }
  }

  private void takeOver(SurefireExecution execution) throws StepAside {
    SurefireMojo mojo = execution.probe();
    Message suite = execution.describe().with("followers", followers().get(execution.project()));
    Session shared = session();
    shared.admit(suite);

    mojo.execute(
        InquiryMojo.goalOf(maven).isPresent(),
        forks -> {
          forks.describeIn(suite);
          forks.useProviderFrom(shared.forkJar());
          SuiteRun run = shared.prepare(suite, forks);
          Ruling ruling = run.run();
          forks.closeReports();
          run.markFlakes(forks.reportsFolder());
          answered.addAndGet(ruling.answered);
          return ruling;
        });
  }

  /** For each module, the longest chain of others that wait for it. */
  private synchronized Map<MavenProject, Integer> followers() {
    ProjectDependencyGraph graph = maven.getProjectDependencyGraph();
    if (followers.isEmpty() && maven.isParallel()) {
      List<MavenProject> modules = new ArrayList<>(graph.getSortedProjects());
      Collections.reverse(modules);
      for (MavenProject module : modules) {
        IntStream chains =
            graph.getDownstreamProjects(module, false).stream()
                .mapToInt(next -> 1 + followers.getOrDefault(next, 0));
        followers.put(module, chains.max().orElse(0));
      }
    }
    return followers;
  }

  private synchronized Session session() throws StepAside {
    if (session == null) {
      session = open(maven);
    }
    return session;
  }

  /** How many classes have been diagnosed or explained. */
  @Override
  public int getAsInt() {
    return answered.get();
  }

  @Override
  public void afterMojoExecutionSuccess(MojoExecutionEvent event) {}

  @Override
  public void afterExecutionFailure(MojoExecutionEvent event) {}

  @Override
  public synchronized void close() {
    if (session != null) {
      session.reportAndClose(CONSOLE);
    } else if (preloading != null) {
      // Maven would exit with the copy still on disk.
      preloading.join();
    }
  }
}
