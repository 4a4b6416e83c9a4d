package dev.evenfork.fork.platform;

import dev.evenfork.fork.Link;
import dev.evenfork.fork.Reflect;
import dev.evenfork.fork.Unit;
import java.lang.reflect.Method;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.junit.platform.launcher.Launcher;
import org.junit.platform.launcher.TestIdentifier;
import org.junit.platform.launcher.TestPlan;

/**
 * Stands between a build tool and its JUnit Platform launcher. The tool asks for one execution,
 * with its own filters and listeners, and gets one of just the units that this fork is handed.
 */
public final class PlatformDriver {
  static final String JUPITER = "junit-jupiter";
  private static final Set<String> ONLY_JUPITER = Collections.singleton(JUPITER);

  private final Link link;
  private final Execution execution;

  /** Engines that go by the selected classes, and those that find their tests themselves. */
  private final Set<String> directed = new LinkedHashSet<>();

  private final Set<String> undirected = new LinkedHashSet<>();

  private PlatformDriver(Link link, Execution execution) {
    this.link = link;
    this.execution = execution;
  }

  /** Returns a launcher to put in the place of the tool's own. */
  public static Object wrap(Object launcher, Link link) {
    boolean[] driven = {false};
    Reflect.Handler handler =
        (Method method, Object[] arguments) -> {
          if (!method.getName().equals("execute") || arguments[0] instanceof TestPlan) {
            return Reflect.forward(launcher, method, arguments);
          }
          Execution execution = new Execution((Launcher) launcher, method, arguments, link);
          if (driven[0]) {
            // The tool's retry of failed tests.
            execution.runAsAsked();
          } else {
            driven[0] = true;
            new PlatformDriver(link, execution).drive();
          }
          return null;
        };
    return launcher instanceof AutoCloseable
        ? Reflect.proxy(Launcher.class, handler, AutoCloseable.class)
        : Reflect.proxy(Launcher.class, handler);
  }

  private void drive() {
    if (link.pulls) {
      sortEngines();
      pull();
    } else if (Objects.requireNonNull(link.unit()).carrier) {
      execution.runAsAsked();
    } else {
      sortEngines();
      execution.run(Objects.requireNonNull(link.unit()).classNames(), undirected, null);
    }
  }

  private void sortEngines() {
    TestPlan plan = execution.discoverNothing();
    for (TestIdentifier root : plan.getRoots()) {
      (plan.getChildren(root).isEmpty() ? directed : undirected).add(Observer.engineOf(root));
    }
  }

  private void pull() {
    boolean mayPump = directed.contains(JUPITER) && !execution.runsJupiterInParallel();
    for (Unit unit = link.next(); unit != null; unit = link.next()) {
      List<String> names = unit.classNames();
      boolean carries = unit.carrier && !undirected.isEmpty();
      if (mayPump && !carries && belongsToJupiter(names)) {
        mayPump = false;
        Pump pump = new Pump(link, this::lane, execution.parameters());
        execution.run(link.catalogue.members(), allBut(ONLY_JUPITER), pump);
        pump.requireSound();
        continue;
      }
      if (!unit.joins) {
        execution.run(names, undirected, null);
      }
      if (carries) {
        execution.run(link.catalogue.members(), directed, null);
      }
    }
  }

  private boolean belongsToJupiter(List<String> names) {
    return execution.selects(names)
        && (directed.size() == 1
            || (execution.hasTests(names, allBut(ONLY_JUPITER)) && !hasOtherTests(names)));
  }

  /** The classes that the pump may take, of those with Jupiter tests; null if it may take all. */
  private @Nullable List<Integer> lane(Set<Integer> jupiterClasses) {
    if (directed.size() == 1 && undirected.isEmpty()) {
      return null;
    }
    List<Integer> all = link.catalogue.ids();
    List<Integer> lane =
        directed.size() == 1 ? all : withoutOtherTests(new ArrayList<>(jupiterClasses));
    if (!undirected.isEmpty()) {
      lane.remove(all.get(0));
    }
    return lane;
  }

  /** Few classes have tests for two engines, so halving finds them in few discoveries. */
  private List<Integer> withoutOtherTests(List<Integer> classes) {
    List<Integer> pure = new ArrayList<>();
    if (!hasOtherTests(link.catalogue.members(classes))) {
      pure.addAll(classes);
    } else if (classes.size() > 1) {
      pure.addAll(withoutOtherTests(classes.subList(0, classes.size() / 2)));
      pure.addAll(withoutOtherTests(classes.subList(classes.size() / 2, classes.size())));
    }
    return pure;
  }

  private boolean hasOtherTests(List<String> names) {
    Set<String> excluded = new LinkedHashSet<>(undirected);
    excluded.add(JUPITER);
    return execution.hasTests(names, excluded);
  }

  private Set<String> allBut(Set<String> engines) {
    Set<String> rest = new LinkedHashSet<>(directed);
    rest.addAll(undirected);
    rest.removeAll(engines);
    return rest;
  }
}
