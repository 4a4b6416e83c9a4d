package dev.evenfork.fork.gradle;

import dev.evenfork.fork.Reflect;

/** Makes Gradle's events for test output. */
public final class OutputEvents {
  private static final String EVENT =
      "org.gradle.api.internal.tasks.testing.DefaultTestOutputEvent";

  private OutputEvents() {}

  static Object marker(Class<?> gradleType, String text) {
    ClassLoader loader = gradleType.getClassLoader();
    Class<?> destination =
        Reflect.type(loader, "org.gradle.api.tasks.testing.TestOutputEvent$Destination");
    return create(Reflect.type(loader, EVENT), 0L, destination.getEnumConstants()[0], text);
  }

  /** An event like this one, with another text. */
  public static Object like(Object event, String text) {
    Object time = Reflect.has(event.getClass(), "logTime") ? Reflect.get(event, "logTime") : 0L;
    return create(event.getClass(), time, Reflect.get(event, "destination"), text);
  }

  private static Object create(Class<?> type, Object time, Object destination, String text) {
    return Reflect.has(type, "logTime")
        ? Reflect.create(type, time, destination, text)
        : Reflect.create(type, destination, text);
  }
}
