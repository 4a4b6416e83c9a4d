package dev.evenfork.fork.gradle;

import dev.evenfork.fork.Link;
import dev.evenfork.fork.Reflect;
import dev.evenfork.fork.Unit;
import dev.evenfork.fork.platform.PlatformDriver;
import java.io.IOException;
import java.lang.reflect.Field;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * The worker's test processor. The daemon sends one class, only to start the JVM, and then "stop";
 * from there this drives Gradle's own processor with the core's units.
 */
final class PullingProcessor implements Reflect.Handler {
  private static final int FILTER_DEPTH = 3;

  private final Object factory;
  private final Method create;
  private final Object[] services;
  private final String ticket;
  private final Map<String, String> folders;
  private @Nullable Call start;
  private @Nullable Call process;

  PullingProcessor(
      Object factory,
      Method create,
      Object[] services,
      String ticket,
      Map<String, String> folders) {
    this.folders = folders;
    this.factory = factory;
    this.create = create;
    this.services = services;
    this.ticket = ticket;
  }

  @Override
  public @Nullable Object answer(Method method, Object[] arguments) throws IOException {
    if (method.getName().equals("startProcessing")) {
      start = new Call(method, arguments[0]);
    } else if (method.getName().startsWith("processTest")) {
      process = new Call(method, arguments[0]);
    } else if (method.getName().equals("stop") && start != null && process != null) {
      run(start, method);
    }
    return null;
  }

  private void run(Call start, Method stop) throws IOException {
    Object results = start.argument;
    Class<?> resultsType = start.method.getParameterTypes()[0];
    Object markerId = Reflect.ask(services[0], "generateId");
    Link link =
        new Link(
            ticket,
            text ->
                Reflect.call(results, "output", markerId, OutputEvents.marker(resultsType, text)));
    // Class path scanners look for the folders here.
    String classPath = System.getProperty("java.class.path");
    for (Map.Entry<String, String> standIn : folders.entrySet()) {
      classPath = classPath.replace(standIn.getKey(), standIn.getValue());
    }
    System.setProperty("java.class.path", classPath);
    Unit unit = link.pulls ? null : link.next();
    if (link.pulls || unit != null) {
      if (unit != null && !unit.only.isEmpty()) {
        narrow(
            factory,
            unit.only.stream().map(test -> test.replace('#', '.')).collect(Collectors.toSet()),
            FILTER_DEPTH);
      }
      Object stock = Objects.requireNonNull(Reflect.forward(factory, create, services));
      boolean isTestNg = stock.getClass().getName().contains(".testng.");
      Reflect.forward(
          stock, start.method, Reflect.proxy(resultsType, new ResultTap(results, link, isTestNg)));
      feed(stock, link, isTestNg);
      Reflect.forward(stock, stop);
    }
    link.finish();
  }

  /** The Platform and TestNG processors only collect classes here, and run them when stopped. */
  private void feed(Object stock, Link link, boolean isTestNg) {
    Unit unit = link.unit();
    if (Reflect.has(stock.getClass(), "launcherSession")) {
      Object session = Reflect.get(stock, "launcherSession");
      Reflect.set(session, "launcher", PlatformDriver.wrap(Reflect.get(session, "launcher"), link));
      hand(stock, unit == null ? link.catalogue.members() : unit.classNames());
    } else if (isTestNg) {
      hand(stock, Objects.requireNonNull(unit).classNames());
    } else {
      for (unit = unit == null ? link.next() : unit; unit != null; unit = link.next()) {
        for (String name : unit.classNames()) {
          link.enterOwnerOf(name);
          hand(stock, Collections.singletonList(name));
        }
      }
    }
  }

  private void hand(Object stock, List<String> classNames) {
    Call seed = Objects.requireNonNull(process);
    for (String name : classNames) {
      Reflect.forward(stock, seed.method, Reflect.create(seed.argument.getClass(), name));
      // As Gradle does after each class.
      Thread.interrupted();
    }
  }

  /** Each framework keeps its filter in another place, but always under the same field name. */
  private static void narrow(Object holder, Set<String> tests, int depth) {
    if (Reflect.has(holder.getClass(), "includedTests")) {
      Reflect.set(holder, "includedTests", tests);
      return;
    }
    for (Class<?> type = holder.getClass();
        depth > 0 && type.getName().startsWith("org.gradle.");
        type = type.getSuperclass()) {
      for (Field field : type.getDeclaredFields()) {
        Object value =
            Modifier.isStatic(field.getModifiers())
                ? null
                : Reflect.getOrNull(holder, field.getName());
        if (value != null) {
          narrow(value, tests, depth - 1);
        }
      }
    }
  }

  private static final class Call {
    final Method method;
    final Object argument;

    Call(Method method, Object argument) {
      this.method = method;
      this.argument = argument;
    }
  }
}
