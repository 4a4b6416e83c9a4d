package dev.evenfork.fork.platform;

import dev.evenfork.fork.Classes;
import dev.evenfork.fork.Link;
import dev.evenfork.fork.Unit;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.junit.platform.engine.ConfigurationParameters;
import org.junit.platform.engine.FilterResult;
import org.junit.platform.engine.TestDescriptor;
import org.junit.platform.engine.support.hierarchical.EngineExecutionContext;
import org.junit.platform.engine.support.hierarchical.Node;
import org.junit.platform.launcher.PostDiscoveryFilter;
import org.junit.platform.launcher.TestIdentifier;

/**
 * Runs one unit after another within a single Jupiter execution, so that the root store and all
 * that it holds start once for each fork.
 *
 * <p>Jupiter reads a node's children before it runs any, so they cannot be chosen late. The pump
 * therefore replaces the engine's children, and runs them as its own dynamic ones. It uses public
 * types only, which keeps it working on the module path.
 */
final class Pump {

  private final Link link;
  private final Function<Set<Integer>, @Nullable List<Integer>> laneOf;
  private final Map<Integer, List<TestDescriptor>> held = new LinkedHashMap<>();
  private final ConfigurationParameters parameters;
  private @Nullable ClassFeeder feeder;
  private String feeding = "";
  private int ownNodes;
  private @Nullable Throwable breakdown;
  private boolean hasEnded;

  Pump(
      Link link,
      Function<Set<Integer>, @Nullable List<Integer>> laneOf,
      ConfigurationParameters parameters) {
    this.parameters = parameters;
    this.link = link;
    this.laneOf = laneOf;
  }

  /** Whether a node that JUnit registers as dynamic is one that the plan has held all along. */
  boolean isFeeding(TestIdentifier node) {
    return node.getUniqueId().equals(feeding);
  }

  /** Runs a node to its end, as a dynamic child of the one that owns the executor. */
  void feed(Node.DynamicTestExecutor executor, TestDescriptor node) throws InterruptedException {
    feeding = node.getUniqueId().toString();
    boolean locks = node instanceof Node && !((Node<?>) node).getExclusiveResources().isEmpty();
    executor.execute(locks ? new Box(newName(), Objects.requireNonNull(feeder), node) : node);
    executor.awaitFinished();
  }

  void noteBreakdown(Throwable cause) {
    breakdown = cause;
  }

  /** The engine has failed as a whole, and the tool has heard of it. */
  void noteEngineFailure() {
    hasEnded = true;
  }

  /**
   * JUnit swallows what nodes and listeners throw, and the unit in hand must not pass for finished.
   */
  void requireSound() {
    if (breakdown != null || !hasEnded) {
      throw new IllegalStateException("evenfork: cannot hand classes to Jupiter", breakdown);
    }
  }

  private String newName() {
    return Integer.toString(ownNodes++);
  }

  /** A filter is the one public way to reach the engine's descriptor. */
  PostDiscoveryFilter installer() {
    return descriptor -> {
      if (descriptor.isRoot() && feeder == null) {
        feeder = new ClassFeeder(descriptor);
        descriptor.addChild(feeder);
      }
      return FilterResult.included("");
    };
  }

  /** Called when the engine has started, and not yet read its children. */
  void takeOver(Observer observer) {
    ClassFeeder own = Objects.requireNonNull(feeder);
    own.observer = observer;
    TestDescriptor engine = own.engine;
    for (TestDescriptor child : new ArrayList<>(engine.getChildren())) {
      if (!child.equals(own)) {
        engine.removeChild(child);
        child.setParent(engine);
        int owner = link.catalogue.ownerOf(Observer.classNameOf(child.getSource()).orElse(""));
        // Some fork must run it, and exactly one gets the first class.
        held.computeIfAbsent(owner == Classes.NONE ? 0 : owner, id -> new ArrayList<>()).add(child);
      }
    }
  }

  private final class ClassFeeder extends OwnNode {
    private final TestDescriptor engine;
    private @Nullable Observer observer;

    ClassFeeder(TestDescriptor engine) {
      super(engine, "pump");
      this.engine = engine;
    }

    @Override
    public boolean mayRegisterTests() {
      return true;
    }

    /** The build's own filters must not remove it. */
    @Override
    public void removeFromHierarchy() {}

    @Override
    public EngineExecutionContext execute(
        EngineExecutionContext context, DynamicTestExecutor executor) throws InterruptedException {
      List<Integer> lane = laneOf.apply(held.keySet());
      if (lane != null) {
        link.enterLane(lane);
      }
      for (Unit unit = link.unit(); unit != null; unit = link.nextInLane()) {
        int id = unit.classes.ids().get(0);
        List<TestDescriptor> children = held.getOrDefault(id, Collections.emptyList());
        boolean slices =
            (unit.sliceable || unit.joins)
                && children.size() == 1
                && MethodFeeder.canSlice(children.get(0), parameters);
        for (TestDescriptor child : children) {
          Objects.requireNonNull(observer).expect(child.getUniqueId().toString());
          if (slices) {
            MethodFeeder methods = new MethodFeeder(newName(), this, Pump.this, link);
            // JUnit's listeners refuse events of a node that was never registered.
            feed(executor, methods);
            methods.replaceMethodsOf(child, unit.joins);
          }
          if (slices || !unit.joins) {
            feed(executor, child);
          }
        }
        held.remove(id);
      }
      hasEnded = true;
      return context;
    }
  }

  /** A dynamic child may not declare resource locks, but its own child may. */
  private static final class Box extends OwnNode {
    private final TestDescriptor content;

    Box(String name, TestDescriptor feeder, TestDescriptor content) {
      super(feeder, name);
      this.content = content;
    }

    @Override
    public EngineExecutionContext prepare(EngineExecutionContext context) {
      children.add(content);
      return context;
    }
  }
}
