package dev.evenfork.gradle;

import dev.evenfork.fork.Message;
import dev.evenfork.fork.Reflect;
import dev.evenfork.host.BadInput;
import dev.evenfork.host.Console;
import dev.evenfork.host.Ruling;
import dev.evenfork.host.Session;
import dev.evenfork.host.StepAside;
import dev.evenfork.host.SuiteRun;
import java.io.File;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.BiConsumer;
import java.util.function.BooleanSupplier;
import org.gradle.api.GradleException;
import org.gradle.api.Project;
import org.gradle.api.Task;
import org.gradle.api.logging.Logger;
import org.gradle.api.logging.Logging;
import org.gradle.api.provider.Property;
import org.gradle.api.services.BuildService;
import org.gradle.api.services.BuildServiceParameters;
import org.gradle.api.tasks.testing.Test;
import org.jspecify.annotations.Nullable;

/** One Gradle build: it takes over each test task just before it starts. */
public abstract class GradleBuild
    implements BuildService<GradleBuild.Parameters>,
        BiConsumer<String, Object>,
        BooleanSupplier,
        AutoCloseable {
  static final String BEFORE = "before ";
  static final String AFTER = "after ";
  static final String DIAGNOSE = "diagnose ";
  static final String EXPLAIN = "explain ";
  static final String PLAN = "plan ";
  static final String VERIFY = "verify-shards ";
  static final String ADVISE = "advise ";

  private static final Logger LOG = Logging.getLogger(GradleBuild.class);
  private static final Console CONSOLE = new Console(LOG::lifecycle, LOG::warn);

  private final Map<Task, Rounds> unfinished = new ConcurrentHashMap<>();
  private final AtomicBoolean hasVerified = new AtomicBoolean();
  private @Nullable Session session;

  public interface Parameters extends BuildServiceParameters {
    Property<File> getRoot();

    Property<File> getHistory();

    Property<Integer> getMostForks();
  }

  /**
   * Carries out a step, which is one of the constants followed by the project's key for history.
   * Its subject is a test task, or the project for a goal.
   */
  @Override
  public void accept(String step, Object subject) {
    String key = step.substring(step.indexOf(' ') + 1);
    try {
      if (step.startsWith(BEFORE)) {
        takeOver((Test) subject, key, null);
      } else if (step.startsWith(AFTER)) {
        conclude((Test) subject);
      } else if (step.startsWith(ADVISE)) {
        advise((Project) subject, key);
      } else if (step.startsWith(VERIFY)) {
        verifyShards();
      } else {
        inquire((Project) subject, key, step.substring(0, step.indexOf(' ')));
      }
    } catch (BadInput e) {
      throw new GradleException(e.getMessage());
    }
  }

  /** Whether this build records, selects or is a shard. */
  @Override
  public boolean getAsBoolean() {
    try {
      return session().mustRun();
    } catch (StepAside | BadInput saidWhenATaskRuns) {
      return false;
    }
  }

  private @Nullable GradleExecuter takeOver(Test task, String key, @Nullable String inquiry) {
    try {
      TestTask description = new TestTask(task);
      description.requireOrdinary();
      Message suite = description.describe(key);
      if (inquiry != null) {
        suite.with(inquiry, System.getProperty("test", ""));
      }
      Session shared = session();
      shared.admit(suite);
      GradleExecuter executer = new GradleExecuter(task, shared.forkJar());
      Rounds rounds = new Rounds(task);
      unfinished.put(task, rounds);
      executer.install(
          (forks, classes) -> {
            // The test-retry plugin asks for further rounds, of the failed tests only.
            boolean isRetry = !rounds.runs.isEmpty();
            Message round = suite.as("suite").with("is-retry", isRetry).withAll("class", classes);
            SuiteRun run =
                shared.prepare(round.with("filtered", isRetry || description.isFiltered()), forks);
            forks.onStop(run::cancel);
            Ruling ruling = run.run();
            rounds.add(run, ruling);
            if (!forks.hasReported() && !ruling.errors.isEmpty()) {
              // Later, Gradle would complain of finding no tests instead.
              throw Reflect.rethrow(ruling.errors.get(0));
            }
          });
      return executer;
    } catch (StepAside reason) {
      task.getLogger().lifecycle(reason.line(task.getPath()));
      if (inquiry == null) {
        noteSteppedAside(task, reason);
      }
      return null;
    }
  }

  private void noteSteppedAside(Test task, StepAside reason) {
    try {
      session().noteSteppedAside(task.getPath(), reason, Collections.emptyMap());
    } catch (StepAside | BadInput noReport) {
      // The stock build needs none.
    }
  }

  /** Every project has the task, and the shards are the whole build's. */
  private void verifyShards() {
    try {
      if (!hasVerified.getAndSet(true)) {
        session().verifyShards(System.getProperties(), CONSOLE);
      }
    } catch (StepAside reason) {
      throw new GradleException(reason.line("verify-shards"));
    }
  }

  private void advise(Project project, String key) {
    try {
      for (Test task : project.getTasks().withType(Test.class)) {
        session()
            .advise(new TestTask(task).declare(project, key), new Console(LOG::quiet, LOG::warn));
      }
    } catch (StepAside reason) {
      throw new GradleException(reason.line("advise"));
    }
  }

  /**
   * Runs after Gradle has written its reports, which a failure thrown any earlier would prevent.
   */
  private void conclude(Test task) {
    Rounds rounds = unfinished.remove(task);
    if (rounds == null) {
      return;
    }
    rounds.markFlakes();
    List<String> problems = new ArrayList<>();
    Throwable cause = null;
    for (Ruling ruling : rounds.rulings) {
      problems.addAll(ruling.faults);
      ruling.errors.forEach(error -> problems.add(String.valueOf(error.getMessage())));
      cause = ruling.errors.isEmpty() ? cause : ruling.errors.get(0);
      if (!task.getIgnoreFailures()) {
        problems.addAll(ruling.failures);
      }
      if (ruling.cancelled && !task.getFailFast()) {
        problems.add("evenfork: the run was cancelled");
      }
      if (ruling.flakes > 0) {
        GradleExecuter.keepOutOfBuildCache(task);
      }
    }
    if (!problems.isEmpty()) {
      throw new GradleException(String.join("\n", problems), cause);
    }
  }

  /**
   * Drives the test tasks' forks without running the tasks, whose reports and state stay as they
   * are.
   */
  private void inquire(Project project, String key, String goal) {
    int answered = 0;
    for (Test task : project.getTasks().withType(Test.class)) {
      GradleExecuter executer = takeOver(task, key, goal);
      Rounds rounds = unfinished.remove(task);
      if (executer != null && rounds != null) {
        executer.executeUnreported();
        if (rounds.rulings.stream().anyMatch(ruling -> !ruling.faults.isEmpty())) {
          throw new GradleException("evenfork: " + goal + " has failed for " + task.getPath());
        }
        answered += rounds.rulings.stream().mapToInt(ruling -> ruling.answered).sum();
      }
    }
    if (answered == 0 && project.getRootProject().getSubprojects().isEmpty()) {
      throw new GradleException(Session.unanswered(goal));
    }
  }

  private synchronized Session session() throws StepAside {
    if (session == null) {
      Parameters given = getParameters();
      session =
          new Session(
              given.getRoot().get(),
              given.getHistory().get(),
              new File(given.getRoot().get(), "build/evenfork"),
              System.getProperties(),
              given.getMostForks().getOrNull());
    }
    return session;
  }

  @Override
  public synchronized void close() {
    // Tasks with failed tests never reach their last action.
    unfinished.values().forEach(Rounds::markFlakes);
    unfinished.clear();
    if (session != null) {
      session.reportAndClose(CONSOLE);
    }
  }

  /** The runs of one task. */
  private static final class Rounds {
    final List<SuiteRun> runs = new ArrayList<>();
    final List<Ruling> rulings = new ArrayList<>();
    private final Test task;
    private final File reports;

    Rounds(Test task) {
      this.task = task;
      reports = TestTask.reportsOf(task);
    }

    void add(SuiteRun run, Ruling ruling) {
      runs.add(run);
      rulings.add(ruling);
      if (ruling.isPartial) {
        PartialRun.mark(task);
      }
      // Said now, since failed tests would end the task before its last action.
      ruling.faults.forEach(task.getLogger()::error);
      ruling.failures.forEach(task.getLogger()::error);
    }

    void markFlakes() {
      runs.forEach(run -> run.markFlakes(reports));
    }
  }
}
