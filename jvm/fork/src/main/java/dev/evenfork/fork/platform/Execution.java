package dev.evenfork.fork.platform;

import dev.evenfork.fork.Link;
import dev.evenfork.fork.Reflect;
import java.lang.reflect.Method;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import org.junit.platform.engine.ConfigurationParameters;
import org.junit.platform.engine.DiscoverySelector;
import org.junit.platform.engine.discovery.ClassSelector;
import org.junit.platform.engine.discovery.DiscoverySelectors;
import org.junit.platform.launcher.EngineFilter;
import org.junit.platform.launcher.Launcher;
import org.junit.platform.launcher.LauncherDiscoveryRequest;
import org.junit.platform.launcher.TestExecutionListener;
import org.junit.platform.launcher.TestPlan;

/** The build tool's call to {@code Launcher.execute}, to be repeated for parts of its request. */
final class Execution {
  private final Launcher launcher;
  private final Method execute;
  private final Link link;
  private final LauncherDiscoveryRequest request;
  private final Collection<?> listeners;

  /** JUnit 6's request object, which holds the others and the means to cancel. */
  private final @Nullable Object envelope;

  private final Map<String, DiscoverySelector> selectors = new HashMap<>();

  Execution(Launcher launcher, Method execute, Object[] arguments, Link link) {
    this.launcher = launcher;
    this.execute = execute;
    this.link = link;
    if (arguments[0] instanceof LauncherDiscoveryRequest) {
      envelope = null;
      request = (LauncherDiscoveryRequest) arguments[0];
      listeners = Arrays.asList((Object[]) arguments[1]);
    } else {
      envelope = arguments[0];
      Class<?> type = execute.getParameterTypes()[0];
      request =
          (LauncherDiscoveryRequest)
              ((Optional<?>) Reflect.askAs(type, envelope, "getDiscoveryRequest")).get();
      listeners =
          (Collection<?>) Reflect.askAs(type, envelope, "getAdditionalTestExecutionListeners");
    }
    for (ClassSelector selector : request.getSelectorsByType(ClassSelector.class)) {
      selectors.put(selector.getClassName(), selector);
    }
  }

  void runAsAsked() {
    run(request, null);
  }

  void run(List<String> classNames, Set<String> excludedEngines, @Nullable Pump pump) {
    // Some engines take an empty request to mean the whole class path.
    if (selects(classNames)) {
      run(narrowed(selectorsOf(classNames), excludedEngines, pump), pump);
    }
  }

  private void run(LauncherDiscoveryRequest part, @Nullable Pump pump) {
    TestExecutionListener observer =
        Reflect.proxy(TestExecutionListener.class, new Observer(link, listeners, pump));
    Object asked = envelope;
    if (asked == null) {
      launcher.execute(part, observer);
      return;
    }
    Reflect.Handler replaced =
        (method, arguments) -> {
          switch (method.getName()) {
            case "getDiscoveryRequest":
              return Optional.of(part);
            case "getAdditionalTestExecutionListeners":
              return Collections.singletonList(observer);
            default:
              return Reflect.forward(asked, method, arguments);
          }
        };
    Reflect.forward(launcher, execute, Reflect.proxy(execute.getParameterTypes()[0], replaced));
  }

  /** Whether the tool selected any of these; it leaves out some kinds of nested class. */
  boolean selects(List<String> classNames) {
    return classNames.stream().anyMatch(selectors::containsKey);
  }

  /** A discovery that fails counts as having tests, so that their execution reports the failure. */
  boolean hasTests(List<String> classNames, Set<String> excludedEngines) {
    try {
      return selects(classNames)
          && launcher
              .discover(narrowed(selectorsOf(classNames), excludedEngines, null))
              .containsTests();
    } catch (RuntimeException e) {
      return true;
    }
  }

  /** Discovers a class that has no tests, which shows what each engine finds unasked. */
  TestPlan discoverNothing() {
    List<DiscoverySelector> nothing =
        Collections.singletonList(DiscoverySelectors.selectClass(Link.class));
    return launcher.discover(narrowed(nothing, Collections.emptySet(), null));
  }

  ConfigurationParameters parameters() {
    return request.getConfigurationParameters();
  }

  boolean runsJupiterInParallel() {
    return parameters().getBoolean("junit.jupiter.execution.parallel.enabled").orElse(false);
  }

  private List<DiscoverySelector> selectorsOf(List<String> classNames) {
    return classNames.stream()
        .map(selectors::get)
        .filter(Objects::nonNull)
        .collect(Collectors.toList());
  }

  /** A proxy rather than a new request, which would lose what later versions add to it. */
  private LauncherDiscoveryRequest narrowed(
      List<DiscoverySelector> selected, Set<String> excludedEngines, @Nullable Pump pump) {
    return Reflect.proxy(
        LauncherDiscoveryRequest.class,
        (method, arguments) -> {
          switch (method.getName()) {
            case "getSelectorsByType":
              return selected.stream()
                  .filter(((Class<?>) arguments[0])::isInstance)
                  .collect(Collectors.toList());
            case "getEngineFilters":
              return plus(
                  request.getEngineFilters(),
                  excludedEngines.isEmpty()
                      ? null
                      : EngineFilter.excludeEngines(new ArrayList<>(excludedEngines)));
            case "getPostDiscoveryFilters":
              List<Object> filters =
                  plus(Collections.emptyList(), pump == null ? null : pump.installer());
              filters.addAll(request.getPostDiscoveryFilters());
              return filters;
            default:
              return Reflect.forward(request, method, arguments);
          }
        });
  }

  private static List<Object> plus(List<?> items, @Nullable Object extra) {
    List<Object> all = new ArrayList<>(items);
    if (extra != null) {
      all.add(extra);
    }
    return all;
  }
}
