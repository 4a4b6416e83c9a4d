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
import org.junit.platform.engine.FilterResult;
import org.junit.platform.engine.TestDescriptor;
import org.junit.platform.engine.UniqueId;
import org.junit.platform.engine.support.descriptor.AbstractTestDescriptor;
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
  private static final String SEGMENT = "evenfork";

  private final Link link;
  private final Function<Set<Integer>, @Nullable List<Integer>> laneOf;
  private final Map<Integer, List<TestDescriptor>> held = new LinkedHashMap<>();
  private @Nullable Feeder feeder;

  Pump(Link link, Function<Set<Integer>, @Nullable List<Integer>> laneOf) {
    this.link = link;
    this.laneOf = laneOf;
  }

  static boolean isOwn(TestIdentifier node) {
    return !node.getSource().isPresent() && node.getDisplayName().equals(SEGMENT);
  }

  /** A filter is the one public way to reach the engine's descriptor. */
  PostDiscoveryFilter installer() {
    return descriptor -> {
      if (descriptor.isRoot() && feeder == null) {
        feeder = new Feeder(descriptor);
        descriptor.addChild(feeder);
      }
      return FilterResult.included("");
    };
  }

  /** Called when the engine has started, and not yet read its children. */
  void takeOver(Observer observer) {
    Feeder own = Objects.requireNonNull(feeder);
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

  private abstract static class OwnNode extends AbstractTestDescriptor
      implements Node<EngineExecutionContext> {
    OwnNode(UniqueId id) {
      super(id, SEGMENT);
    }

    @Override
    public Type getType() {
      return Type.CONTAINER;
    }

    @Override
    public ExecutionMode getExecutionMode() {
      return ExecutionMode.SAME_THREAD;
    }
  }

  private final class Feeder extends OwnNode {
    private final TestDescriptor engine;
    private @Nullable Observer observer;
    private int boxes;

    Feeder(TestDescriptor engine) {
      super(engine.getUniqueId().append(SEGMENT, "pump"));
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
        for (TestDescriptor child : held.getOrDefault(id, Collections.emptyList())) {
          Objects.requireNonNull(observer).expect(child.getUniqueId().toString());
          boolean locks =
              child instanceof Node && !((Node<?>) child).getExclusiveResources().isEmpty();
          executor.execute(locks ? new Box(this, boxes++, child) : child);
          executor.awaitFinished();
        }
        held.remove(id);
      }
      return context;
    }
  }

  /** A dynamic child may not declare resource locks, but its own child may. */
  private static final class Box extends OwnNode {
    private final TestDescriptor content;

    Box(TestDescriptor feeder, int number, TestDescriptor content) {
      super(feeder.getUniqueId().append(SEGMENT, Integer.toString(number)));
      this.content = content;
      setParent(feeder);
    }

    @Override
    public EngineExecutionContext prepare(EngineExecutionContext context) {
      children.add(content);
      return context;
    }
  }
}
