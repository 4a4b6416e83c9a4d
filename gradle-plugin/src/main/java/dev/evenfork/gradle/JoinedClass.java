package dev.evenfork.gradle;

import dev.evenfork.fork.Reflect;
import java.lang.reflect.Method;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Reports the slices of a class under the first one's nodes, so that the class and each of its
 * parameterized methods appear once.
 */
final class JoinedClass {
  private final Object processor;
  private final Node testClass = new Node();
  private final Map<Object, Node> methodsByName = new LinkedHashMap<>();

  /** By each slice's id for them. */
  private final Map<Object, Node> nodes = new HashMap<>();

  JoinedClass(Object processor) {
    this.processor = processor;
  }

  void deliver(Method event, Object[] arguments) {
    Object subject = arguments[0];
    Object detail = arguments[1];
    Node node = nodes.get(subject);
    if (event.getName().equals("started")) {
      start(event, subject, detail);
    } else if (node == null) {
      Reflect.forward(processor, event, arguments);
    } else if (!event.getName().equals("completed")) {
      Reflect.forward(processor, event, node.firstId, detail);
    } else if (node.lastCompletion == null || endOf(detail) > endOf(node.lastCompletion)) {
      node.lastCompletion = detail;
    }
  }

  private void start(Method event, Object descriptor, Object start) {
    Node parent = nodes.get(Reflect.call(start, "getParentId"));
    Node node = null;
    if (parent == null
        && descriptor.getClass().getSimpleName().equals("DefaultTestClassDescriptor")) {
      node = testClass;
    } else if (testClass.equals(parent) && (Boolean) Reflect.ask(descriptor, "isComposite")) {
      node = methodsByName.computeIfAbsent(Reflect.ask(descriptor, "getName"), name -> new Node());
    }
    if (node != null) {
      Object id = Reflect.ask(descriptor, "getId");
      nodes.put(id, node);
      if (node.firstId != null) {
        return;
      }
      node.firstId = id;
    }
    Object moved = parent == null ? start : Reflect.ask(start, "withParentId", parent.firstId);
    Reflect.forward(processor, event, descriptor, moved);
  }

  void complete() {
    methodsByName.values().forEach(this::complete);
    complete(testClass);
  }

  private void complete(Node node) {
    if (node.lastCompletion != null) {
      Reflect.call(processor, "completed", node.firstId, node.lastCompletion);
    }
  }

  private static long endOf(Object completion) {
    return (Long) Reflect.ask(completion, "getEndTime");
  }

  private static final class Node {
    @Nullable Object firstId;
    @Nullable Object lastCompletion;
  }
}
