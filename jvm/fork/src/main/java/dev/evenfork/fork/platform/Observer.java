package dev.evenfork.fork.platform;

import dev.evenfork.fork.Classes;
import dev.evenfork.fork.Link;
import dev.evenfork.fork.Reflect;
import dev.evenfork.fork.Unit;
import java.lang.reflect.Method;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashSet;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.junit.platform.engine.TestExecutionResult;
import org.junit.platform.engine.TestExecutionResult.Status;
import org.junit.platform.engine.TestSource;
import org.junit.platform.engine.UniqueId;
import org.junit.platform.engine.support.descriptor.ClassSource;
import org.junit.platform.launcher.TestIdentifier;
import org.junit.platform.launcher.TestPlan;

/**
 * Passes JUnit's events on to the build tool's listeners, hiding the pump's. On the way it tells
 * the core whose events they are, and which tests were planned and accounted for.
 */
final class Observer implements Reflect.Handler {
  private final Link link;
  private final Collection<?> listeners;
  private final @Nullable Pump pump;
  private final Set<String> outstanding = new HashSet<>();
  private @Nullable TestPlan plan;

  Observer(Link link, Collection<?> listeners, @Nullable Pump pump) {
    this.link = link;
    this.listeners = listeners;
    this.pump = pump;
  }

  static String engineOf(TestIdentifier node) {
    return UniqueId.parse(node.getUniqueId()).getEngineId().orElse("");
  }

  static Optional<String> classNameOf(Optional<TestSource> source) {
    return source
        .filter(ClassSource.class::isInstance)
        .map(found -> ((ClassSource) found).getClassName());
  }

  @Override
  public @Nullable Object answer(Method event, Object[] arguments) {
    synchronized (link) {
      if (arguments[0] instanceof TestIdentifier) {
        observe(event, (TestIdentifier) arguments[0], arguments);
      } else {
        if (event.getName().equals("testPlanExecutionStarted")) {
          begin((TestPlan) arguments[0]);
        }
        forward(event, arguments);
      }
    }
    return null;
  }

  private void begin(TestPlan started) {
    plan = started;
    for (TestIdentifier root : started.getRoots()) {
      // Other engines may leave a planned test unreported in a stock run too.
      if (pump == null && engineOf(root).equals(PlatformDriver.JUPITER)) {
        started.getChildren(root).forEach(this::expect);
      }
    }
  }

  /** Tells the core of the tests below a child of the engine. */
  void expect(String uniqueId) {
    expect(plan().getTestIdentifier(uniqueId));
  }

  private void expect(TestIdentifier top) {
    List<String> tests = new ArrayList<>();
    for (TestIdentifier node : plan().getDescendants(top)) {
      if (plan().getChildren(node).isEmpty()) {
        tests.add(node.getUniqueId());
      }
    }
    outstanding.addAll(tests);
    link.planned(ownerOf(top), tests);
  }

  @SuppressWarnings("ReferenceEquality")
  private void observe(Method event, TestIdentifier node, Object[] arguments) {
    String name = event.getName();
    TestIdentifier top = topOf(node);
    boolean isRegistration = name.equals("dynamicTestRegistered");
    if (pump != null && (OwnNode.is(node) || (isRegistration && pump.isFeeding(node)))) {
      if (name.equals("executionFinished")) {
        ((TestExecutionResult) arguments[1]).getThrowable().ifPresent(pump::noteBreakdown);
      }
      return;
    }
    link.enter(top == null ? Classes.NONE : ownerOf(top));
    Status status =
        name.equals("executionFinished") ? ((TestExecutionResult) arguments[1]).getStatus() : null;
    link.witness.setAssuming(status == Status.ABORTED);
    link.witness.setInvocation(Invocations.describe(node.getUniqueId(), node.getDisplayName()));
    try {
      forward(event, arguments);
    } finally {
      if (status != null || name.equals("executionSkipped")) {
        account(node);
        if (status != Status.SUCCESSFUL) {
          // A container that is skipped or fails answers for all below it.
          plan().getDescendants(node).forEach(this::account);
        }
        if (top == node) {
          link.enter(Classes.NONE);
        } else if (pump != null && top == null && status == Status.FAILED) {
          pump.noteEngineFailure();
        }
      } else if (pump != null && top == null && name.equals("executionStarted")) {
        pump.takeOver(this);
      }
    }
  }

  private void account(TestIdentifier node) {
    if (!outstanding.isEmpty() && outstanding.remove(node.getUniqueId())) {
      link.accounted(node.getUniqueId());
    }
  }

  private void forward(Method event, Object[] arguments) {
    for (Object listener : listeners) {
      Reflect.forward(listener, event, arguments);
    }
  }

  /** The child of the engine that a node lies under; none for the engine itself. */
  private @Nullable TestIdentifier topOf(TestIdentifier node) {
    TestIdentifier top = null;
    TestIdentifier current = node;
    for (Optional<TestIdentifier> parent = plan().getParent(node);
        parent.isPresent();
        parent = plan().getParent(current)) {
      top = current;
      current = parent.get();
    }
    return top;
  }

  private int ownerOf(TestIdentifier top) {
    Unit unit = link.unit();
    if (unit == null) {
      return Classes.NONE;
    }
    Optional<String> className = classNameOf(top.getSource());
    return className.isPresent()
        ? unit.classes.ownerOf(className.get())
        : unit.classes.ids().get(0);
  }

  private TestPlan plan() {
    return Objects.requireNonNull(plan);
  }
}
