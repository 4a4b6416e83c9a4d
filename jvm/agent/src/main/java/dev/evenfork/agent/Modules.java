package dev.evenfork.agent;

import java.lang.instrument.Instrumentation;
import java.lang.reflect.Field;
import java.lang.reflect.Method;
import java.util.Collections;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Opens packages to the agent alone, so that tests gain no access that they lack in stock. */
final class Modules {
  private static @Nullable Instrumentation jvm;

  private Modules() {}

  static void openThrough(Instrumentation instrumentation) {
    jvm = instrumentation;
  }

  static Field accessible(Field field) throws ReflectiveOperationException {
    try {
      field.setAccessible(true);
    } catch (RuntimeException inClosedPackage) {
      open(field.getDeclaringClass());
      field.setAccessible(true);
    }
    return field;
  }

  /** By reflection, because the agent is compiled for Java 8. */
  private static void open(Class<?> type) throws ReflectiveOperationException {
    Method moduleOf = Class.class.getMethod("getModule");
    Method redefine =
        Instrumentation.class.getMethod(
            "redefineModule",
            moduleOf.getReturnType(),
            Set.class,
            Map.class,
            Map.class,
            Set.class,
            Map.class);
    String packageName = type.getName().substring(0, type.getName().lastIndexOf('.'));
    redefine.invoke(
        jvm,
        moduleOf.invoke(type),
        Collections.emptySet(),
        Collections.emptyMap(),
        Collections.singletonMap(
            packageName, Collections.singleton(moduleOf.invoke(Modules.class))),
        Collections.emptySet(),
        Collections.emptyMap());
  }
}
