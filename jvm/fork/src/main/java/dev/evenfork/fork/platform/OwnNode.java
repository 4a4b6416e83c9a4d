package dev.evenfork.fork.platform;

import org.junit.platform.engine.TestDescriptor;
import org.junit.platform.engine.support.descriptor.AbstractTestDescriptor;
import org.junit.platform.engine.support.hierarchical.EngineExecutionContext;
import org.junit.platform.engine.support.hierarchical.Node;
import org.junit.platform.launcher.TestIdentifier;

/** A container that the pump adds to Jupiter's tree. The build tool never hears of it. */
abstract class OwnNode extends AbstractTestDescriptor implements Node<EngineExecutionContext> {
  private static final String SEGMENT = "evenfork";

  OwnNode(TestDescriptor parent, String name) {
    super(parent.getUniqueId().append(SEGMENT, name), SEGMENT);
    setParent(parent);
  }

  static boolean is(TestIdentifier node) {
    return !node.getSource().isPresent() && node.getDisplayName().equals(SEGMENT);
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
