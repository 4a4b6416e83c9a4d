package dev.evenfork.fork.gradle;

import dev.evenfork.fork.Link;
import dev.evenfork.fork.Reflect;
import dev.evenfork.fork.Witness;
import dev.evenfork.fork.Witness.Outcome;
import java.lang.reflect.Method;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Shows the witness each result on its way to Gradle. */
final class ResultTap implements Reflect.Handler {
  private final Object results;
  private final Link link;
  private final boolean interleaves;
  private final Map<Object, Node> open = new HashMap<>();

  ResultTap(Object results, Link link, boolean interleaves) {
    this.results = results;
    this.link = link;
    this.interleaves = interleaves;
  }

  @Override
  public @Nullable Object answer(Method event, Object[] arguments) {
    String name = event.getName();
    synchronized (link) {
      Object id = name.equals("started") ? Reflect.ask(arguments[0], "getId") : arguments[0];
      if (name.equals("started")) {
        open.put(id, new Node(arguments[0]));
      }
      Node node = name.equals("completed") ? open.remove(id) : open.get(id);
      if (node != null && interleaves) {
        link.enterOwnerOf((String) Reflect.call(node.descriptor, "getClassName"));
      }
      if (node != null && name.equals("started") && node.isTest()) {
        Object className = Reflect.call(node.descriptor, "getClassName");
        link.witness.started(id, className, Reflect.call(node.descriptor, "getName"));
      } else if (node != null && name.equals("failure")) {
        node.note(Reflect.ask(arguments[1], "getDetails"));
      } else if (node != null && name.equals("completed")) {
        report(id, node, String.valueOf(Reflect.call(arguments[1], "getResultType")));
      }
      return Reflect.forward(results, event, arguments);
    }
  }

  private void report(Object id, Node node, String result) {
    boolean isTest = node.isTest();
    Object name = isTest ? Reflect.call(node.descriptor, "getName") : "";
    if (node.failure != null || (isTest && result.equals("FAILURE"))) {
      link.witness.failed(id, name, node.failure == null ? new Witness.Failure() : node.failure);
    } else if (isTest) {
      Outcome skip = node.assumed ? Outcome.ASSUMED : Outcome.SKIPPED;
      link.witness.ended(
          id, name, node.assumed || result.equals("SKIPPED") ? skip : Outcome.PASSED);
    }
  }

  private static final class Node {
    final Object descriptor;
    Witness.@Nullable Failure failure;
    boolean assumed;

    Node(Object descriptor) {
      this.descriptor = descriptor;
    }

    boolean isTest() {
      return !(Boolean) Reflect.ask(descriptor, "isComposite");
    }

    void note(Object details) {
      // Gradle 9 reports a failed assumption as a failure.
      if (Reflect.has(details.getClass(), "isAssumptionFailure()")
          && (Boolean) Reflect.ask(details, "isAssumptionFailure")) {
        assumed = true;
      } else if (failure == null) {
        failure = new Witness.Failure();
        failure.label = Reflect.call(descriptor, "getDisplayName");
        failure.className = Reflect.call(descriptor, "getClassName");
        failure.kind = Reflect.call(details, "getClassName");
        failure.message = Reflect.call(details, "getMessage");
        failure.trace = Reflect.call(details, "getStacktrace");
      }
    }
  }
}
