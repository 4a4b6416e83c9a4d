package dev.evenfork.gradle;

import dev.evenfork.fork.Reflect;
import dev.evenfork.fork.gradle.PullingFactory;
import dev.evenfork.host.Gate;
import dev.evenfork.host.StandIns;
import dev.evenfork.host.Tool;
import java.io.File;
import java.io.Serializable;
import java.io.UncheckedIOException;
import java.lang.reflect.Proxy;
import java.net.MalformedURLException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import org.gradle.api.Action;
import org.gradle.api.logging.Logger;
import org.jspecify.annotations.Nullable;

/** Starts forks from Gradle's own factory, so that they are exactly its forks. */
final class GradleForks implements Tool {
  private final Object factory;
  private final Consumer<Object> handSeed;
  private final GradleResults results;
  private final Path forkJar;
  private final Logger logger;
  private volatile Runnable onStop = () -> {};

  /**
   * @param handSeed gives a fork a class, which is what makes Gradle start its JVM
   */
  GradleForks(
      Object factory,
      Consumer<Object> handSeed,
      GradleResults results,
      Path forkJar,
      Logger logger) {
    this.factory = factory;
    this.handSeed = handSeed;
    this.results = results;
    this.forkJar = forkJar;
    this.logger = logger;
  }

  static void probe(ClassLoader loader) {
    Class<?> fork = GradleExecuter.processorType(loader, "worker.Forking");
    Reflect.require(
        fork, "processorFactory", "buildConfigAction", "workerThreadRegistry", "resultProcessor");
    Class<?> builder =
        Reflect.type(loader, "org.gradle.process.internal.worker.DefaultWorkerProcessBuilder");
    Reflect.require(
        builder,
        "applicationClasspath",
        "implementationClassPath",
        "setImplementationClasspath()",
        "getJavaCommand()");
    Reflect.require(
        Reflect.type(loader, "org.gradle.api.internal.tasks.DefaultTaskOutputs"),
        "doNotStoreInCache()");
  }

  boolean hasReported() {
    return results.hasReported();
  }

  void onStop(Runnable action) {
    onStop = action;
  }

  /** Gradle's "stop now", which follows a failure under {@code --fail-fast}. */
  void stop() {
    onStop.run();
  }

  @Override
  public Fork fork(
      int number, String ticket, List<String> jvmArgs, @Nullable StandIns standIns, Gate gate) {
    Object fork = Reflect.ask(factory, "create");
    Class<?> factoryType = Reflect.field(fork, "processorFactory").getType();
    PullingFactory pulling =
        new PullingFactory((Serializable) Reflect.get(fork, "processorFactory"), ticket);
    Reflect.set(
        fork,
        "processorFactory",
        Proxy.newProxyInstance(
            factoryType.getClassLoader(), new Class<?>[] {factoryType}, pulling));
    Object stockSetUp = Reflect.get(fork, "buildConfigAction");
    Action<Object> setUp =
        builder -> {
          configure(builder, stockSetUp, jvmArgs);
          if (standIns != null) {
            replaceFolders(builder, standIns, pulling.folders);
          }
        };
    Reflect.set(fork, "buildConfigAction", setUp);
    Reflect.Handler noLease =
        (method, arguments) -> Reflect.proxy(method.getReturnType(), (finish, unused) -> null);
    Reflect.set(
        fork,
        "workerThreadRegistry",
        Reflect.proxy(Reflect.field(fork, "workerThreadRegistry").getType(), noLease));
    Object listener = results.behind(gate, Reflect.field(fork, "resultProcessor").getType());
    return new Fork() {
      @Override
      public boolean run() {
        Reflect.call(fork, "startProcessing", listener);
        handSeed.accept(fork);
        Reflect.call(fork, "stop");
        return true;
      }

      @Override
      public void stop() {
        Reflect.call(fork, "stopNow");
      }
    };
  }

  @SuppressWarnings("unchecked")
  private void configure(Object builder, Object stockSetUp, List<String> jvmArgs) {
    ((Action<Object>) stockSetUp).execute(builder);
    // The worker's own class path, which the tests do not see.
    List<Object> classPath =
        new ArrayList<>((List<?>) Reflect.get(builder, "implementationClassPath"));
    try {
      classPath.add(forkJar.toUri().toURL());
    } catch (MalformedURLException e) {
      throw new UncheckedIOException(e);
    }
    Reflect.call(builder, "setImplementationClasspath", classPath);
    Reflect.call(Reflect.ask(builder, "getJavaCommand"), "jvmArgs", jvmArgs);
  }

  @SuppressWarnings("unchecked")
  private static void replaceFolders(
      Object builder, StandIns standIns, Map<String, String> folders) {
    Set<File> classPath = (Set<File>) Reflect.get(builder, "applicationClasspath");
    List<File> entries = new ArrayList<>(classPath);
    classPath.clear();
    for (File entry : entries) {
      File jar = standIns.of(entry);
      classPath.add(jar);
      if (!jar.equals(entry)) {
        folders.put(jar.getPath(), entry.getPath());
      }
    }
  }

  @Override
  public void asOneClass(Runnable deliverSlices) {
    results.asOneClass(deliverSlices);
  }

  @Override
  public void info(String text) {
    logger.lifecycle(text);
  }

  @Override
  public void warn(String text) {
    logger.warn(text);
  }
}
