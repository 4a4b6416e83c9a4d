package dev.evenfork.gradle;

import dev.evenfork.fork.Reflect;
import dev.evenfork.host.StepAside;
import java.lang.reflect.Method;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.function.BiConsumer;
import org.gradle.api.tasks.testing.Test;
import org.jspecify.annotations.Nullable;

/**
 * Hooks into a test task's own executer. Gradle still finds and filters the classes, but the
 * processors that it deals them to only collect them, and our forks run when it stops the first.
 */
final class GradleExecuter {
  static final String TESTING = "org.gradle.api.internal.tasks.testing.";

  private final Test task;
  private final Path forkJar;
  private final Object outermost;
  private final Object stock;
  private Round round = new Round();

  /** Checks all that we will reach for, before anything is changed. */
  GradleExecuter(Test task, Path forkJar) throws StepAside {
    this.task = task;
    this.forkJar = forkJar;
    try {
      outermost = Reflect.ask(task, "createTestExecuter");
      boolean retries =
          outermost
              .getClass()
              .getName()
              .equals("org.gradle.testretry.internal.executer.RetryTestExecuter");
      stock = retries ? Reflect.get(outermost, "delegate") : outermost;
      if (!stock.getClass().getName().equals(TESTING + "detection.DefaultTestExecuter")) {
        throw new StepAside("another plugin runs the tests, through " + stock.getClass().getName());
      }
      Reflect.require(task.getClass(), "setTestExecuter()", "createTestExecutionSpec()");
      Reflect.require(stock.getClass(), "actorFactory", "workerLeaseService");
      Reflect.require(
          processorType(stock.getClass().getClassLoader(), "processors.RestartEveryN"),
          "factory",
          "processor");
      GradleForks.probe(stock.getClass().getClassLoader());
    } catch (Reflect.Mismatch e) {
      throw new StepAside("this Gradle is unknown to it (" + e.getMessage() + ")");
    }
  }

  /** Gradle 9.3 renamed its test class processors. */
  static Class<?> processorType(ClassLoader loader, String prefix) {
    try {
      return Reflect.type(loader, TESTING + prefix + "TestDefinitionProcessor");
    } catch (Reflect.Mismatch before93) {
      return Reflect.type(loader, TESTING + prefix + "TestClassProcessor");
    }
  }

  static void keepOutOfBuildCache(Test task) {
    Reflect.call(task.getOutputs(), "doNotStoreInCache");
  }

  /** Has each execution call {@code run} with its forks and its classes. */
  void install(BiConsumer<GradleForks, List<String>> run) {
    Object actors = Reflect.get(stock, "actorFactory");
    Reflect.Handler intercept =
        (method, arguments) -> {
          if (!arguments[0].getClass().getSimpleName().startsWith("RestartEveryN")) {
            // The actor for the results, with which each execution begins.
            round = new Round();
            return Reflect.forward(actors, method, arguments);
          }
          Collector collector = new Collector(round, Reflect.get(arguments[0], "factory"), run);
          Object processor =
              Reflect.proxy(Reflect.field(arguments[0], "processor").getType(), collector);
          // Gradle sends "stop now" this way, past the actor.
          Reflect.set(arguments[0], "processor", processor);
          return Reflect.proxy(
              method.getReturnType(),
              (actorMethod, unused) -> actorMethod.getName().equals("getProxy") ? processor : null);
        };
    Reflect.set(
        stock,
        "actorFactory",
        Reflect.proxy(Reflect.field(stock, "actorFactory").getType(), intercept));
    Reflect.call(task, "setTestExecuter", outermost);
  }

  /** Executes outside the task's own action, with nobody listening for results. */
  void executeUnreported() {
    Class<?> results =
        Reflect.type(stock.getClass().getClassLoader(), TESTING + "TestResultProcessor");
    Reflect.call(
        stock,
        "execute",
        Reflect.ask(task, "createTestExecutionSpec"),
        Reflect.proxy(results, (method, arguments) -> null));
    Reflect.call(task, "setTestExecuter", (Object) null);
  }

  /** What the collectors of one execution share. */
  private static final class Round {
    final List<String> classes = new ArrayList<>();
    @Nullable Object results;
    volatile @Nullable GradleForks forks;
    @Nullable Method process;
    @Nullable Object seed;
  }

  private final class Collector implements Reflect.Handler {
    private final Round shared;
    private final Object forkFactory;
    private final BiConsumer<GradleForks, List<String>> run;

    Collector(Round shared, Object forkFactory, BiConsumer<GradleForks, List<String>> run) {
      this.shared = shared;
      this.forkFactory = forkFactory;
      this.run = run;
    }

    @Override
    public @Nullable Object answer(Method method, Object[] arguments) {
      String name = method.getName();
      GradleForks started = shared.forks;
      if (name.equals("startProcessing")) {
        shared.results = arguments[0];
      } else if (name.startsWith("processTest")) {
        shared.process = method;
        shared.seed = arguments[0];
        shared.classes.add((String) Reflect.ask(arguments[0], "getTestClassName"));
      } else if (name.equals("stopNow") && started != null) {
        started.stop();
      } else if (name.equals("stop") && started == null) {
        runForks();
      }
      return null;
    }

    private void runForks() {
      Method process = Objects.requireNonNull(shared.process);
      Object seed = Objects.requireNonNull(shared.seed);
      GradleResults results = new GradleResults(Objects.requireNonNull(shared.results));
      GradleForks forks =
          new GradleForks(
              forkFactory,
              fork -> Reflect.forward(fork, process, seed),
              results,
              forkJar,
              task.getLogger());
      shared.forks = forks;
      try (WorkerLease unused = new WorkerLease(Reflect.get(stock, "workerLeaseService"))) {
        run.accept(forks, shared.classes);
      } finally {
        results.close();
      }
    }
  }
}
