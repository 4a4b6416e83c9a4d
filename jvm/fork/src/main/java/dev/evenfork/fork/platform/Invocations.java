package dev.evenfork.fork.platform;

import dev.evenfork.fork.Link;
import dev.evenfork.fork.Reflect;
import java.lang.reflect.Method;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;
import org.junit.platform.engine.TestDescriptor;
import org.junit.platform.engine.support.descriptor.MethodSource;
import org.junit.platform.engine.support.hierarchical.Node;

/** The invocations of Jupiter's test templates, which parameterized methods are. */
final class Invocations {
  private static final String SEGMENT = "/[test-template-invocation:#";

  private Invocations() {}

  /** JUnit closes only the arguments of invocations that it runs, so the others would stay open. */
  static boolean canShare(TestDescriptor method) {
    if (!method.getUniqueId().getLastSegment().getType().equals("test-template")) {
      return false;
    }
    Method code = ((MethodSource) method.getSource().get()).getJavaMethod();
    return Arrays.stream(code.getParameterTypes()).noneMatch(AutoCloseable.class::isAssignableFrom)
        && !MethodFeeder.wantsOneThread(code, code.getDeclaringClass());
  }

  /** An invocation as {@code place=name}; there is none for any other node. */
  static @Nullable String describe(String uniqueId, String displayName) {
    int segment = uniqueId.lastIndexOf(SEGMENT);
    return segment < 0
        ? null
        : uniqueId.substring(segment + SEGMENT.length(), uniqueId.length() - 1) + "=" + displayName;
  }

  /** A template that lists all of its invocations, and runs only those that this fork claims. */
  static TestDescriptor shared(TestDescriptor template, Link link) {
    Reflect.Handler claiming =
        (method, arguments) -> {
          if (method.getName().equals("execute")) {
            arguments[1] = claimingExecutor(arguments[1], link);
          }
          return Reflect.forward(template, method, arguments);
        };
    return Reflect.proxy(TestDescriptor.class, claiming, Node.class);
  }

  private static Node.DynamicTestExecutor claimingExecutor(Object executor, Link link) {
    return Reflect.proxy(
        Node.DynamicTestExecutor.class,
        (method, arguments) -> {
          if (method.getName().equals("execute")) {
            TestDescriptor node = (TestDescriptor) arguments[0];
            if (!link.claimInvocation(
                describe(node.getUniqueId().toString(), node.getDisplayName()))) {
              return null;
            }
          }
          return Reflect.forward(executor, method, arguments);
        });
  }
}
