package dev.evenfork.fork.platform;

import dev.evenfork.fork.Link;
import dev.evenfork.fork.Message;
import dev.evenfork.fork.Reflect;
import java.lang.annotation.Annotation;
import java.lang.reflect.AnnotatedElement;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import org.junit.platform.commons.support.AnnotationSupport;
import org.junit.platform.engine.ConfigurationParameters;
import org.junit.platform.engine.TestDescriptor;
import org.junit.platform.engine.TestSource;
import org.junit.platform.engine.support.descriptor.ClassSource;
import org.junit.platform.engine.support.descriptor.MethodSource;
import org.junit.platform.engine.support.hierarchical.EngineExecutionContext;

/**
 * Takes the place of a class's methods, and runs those that this fork claims. It runs between the
 * class's set-up and tear-down, so a fork pays for those once however many methods it gets.
 */
final class MethodFeeder extends OwnNode {
  private static final String API = "org.junit.jupiter.api.";

  private final Pump pump;
  private final Link link;
  private final Map<String, TestDescriptor> methods = new LinkedHashMap<>();
  private boolean joins;

  MethodFeeder(String name, TestDescriptor parent, Pump pump, Link link) {
    super(parent, name);
    this.pump = pump;
    this.link = link;
  }

  /** Whether the class is a plain list of methods, and nothing says that they belong together. */
  static boolean canSlice(TestDescriptor testClass, ConfigurationParameters parameters) {
    TestSource source = testClass.getSource().orElse(null);
    if (!(source instanceof ClassSource)
        || testClass.mayRegisterTests()
        || !testClass.getChildren().stream().allMatch(child -> nameOf(child).isPresent())) {
      return false;
    }
    Class<?> type = ((ClassSource) source).getJavaClass();
    String lifecycle = "junit.jupiter.testinstance.lifecycle.default";
    String orderer = parameters.get("junit.jupiter.testmethod.order.default").orElse("$Random");
    return orderer.trim().endsWith("$Random")
        && !parameters.get(lifecycle).orElse("").trim().equalsIgnoreCase("per_class")
        && valueOf(type, type, "TestMethodOrder") == null
        && !"PER_CLASS".equals(valueOf(type, type, "TestInstance"))
        && !wantsOneThread(type, type);
  }

  static boolean wantsOneThread(AnnotatedElement element, Class<?> owner) {
    return "SAME_THREAD".equals(valueOf(element, owner, "parallel.Execution"));
  }

  /** The value of one of Jupiter's annotations, whether it is direct, inherited or composed. */
  private static @Nullable String valueOf(
      AnnotatedElement element, Class<?> owner, String annotation) {
    Class<? extends Annotation> kind =
        Reflect.type(owner.getClassLoader(), API + annotation).asSubclass(Annotation.class);
    return AnnotationSupport.findAnnotation(element, kind)
        .map(found -> Reflect.askAs(kind, found, "value").toString())
        .orElse(null);
  }

  private static Optional<String> nameOf(TestDescriptor method) {
    return method
        .getSource()
        .filter(MethodSource.class::isInstance)
        .map(source -> ((MethodSource) source).getMethodName());
  }

  /**
   * @param joins whether another fork has already offered the methods
   */
  void replaceMethodsOf(TestDescriptor testClass, boolean joins) {
    this.joins = joins;
    for (TestDescriptor method : new ArrayList<>(testClass.getChildren())) {
      testClass.removeChild(method);
      method.setParent(testClass);
      methods.put(method.getUniqueId().toString(), method);
    }
    testClass.addChild(this);
  }

  @Override
  public EngineExecutionContext execute(
      EngineExecutionContext context, DynamicTestExecutor executor) throws InterruptedException {
    if (methods.isEmpty()) {
      return context;
    }
    if (!joins) {
      List<String> names = new ArrayList<>();
      List<String> templates = new ArrayList<>();
      methods.forEach(
          (id, method) -> {
            names.add(nameOf(method).orElse(""));
            if (Invocations.canShare(method)) {
              templates.add(id);
            }
          });
      link.offer(methods.keySet(), names, templates);
    }
    for (Message claim = link.claim(); claim != null; claim = link.claim()) {
      TestDescriptor method = Objects.requireNonNull(methods.remove(claim.text("id")));
      pump.feed(executor, claim.flag("shared") ? Invocations.shared(method, link) : method);
    }
    return context;
  }
}
