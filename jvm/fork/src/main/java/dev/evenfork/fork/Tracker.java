package dev.evenfork.fork;

import java.lang.reflect.Method;
import java.util.List;
import java.util.Objects;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Tells the agent where tests begin and end. It lives in the boot loader, under no type of ours.
 */
final class Tracker {
  private static final Pattern ARGUMENTS = Pattern.compile("\\s*[(\\[{].*", Pattern.DOTALL);

  private final Method testStarted;
  private final Method testEnded;
  private final Method classEnded;
  private final Method classStarted;
  private final Method unitEnded;
  private @Nullable Method firstClassStarted;
  private volatile boolean hasUnreportedTests;

  Tracker() {
    try {
      Class<?> recorder = Class.forName("dev.evenfork.agent.Recorder", true, null);
      testStarted = recorder.getMethod("testStarted", String.class);
      testEnded = recorder.getMethod("testEnded");
      classEnded = recorder.getMethod("classEnded");
      classStarted = recorder.getMethod("classStarted");
      unitEnded = recorder.getMethod("unitEnded");
      firstClassStarted = recorder.getMethod("firstClassStarted");
      recorder.getMethod("begin").invoke(null);
    } catch (ReflectiveOperationException e) {
      throw new IllegalStateException("evenfork: the fork lacks its agent", e);
    }
  }

  void classStarted() {
    if (firstClassStarted != null) {
      call(firstClassStarted);
      firstClassStarted = null;
    }
    call(classStarted);
  }

  void unitEnded() {
    call(unitEnded);
  }

  boolean hasUnreportedTests() {
    return hasUnreportedTests;
  }

  /** Arguments are values, and so stay out of the footprint. */
  void testStarted(@Nullable Object className, @Nullable Object name) {
    hasUnreportedTests = true;
    call(testStarted, className + "#" + ARGUMENTS.matcher(String.valueOf(name)).replaceFirst(""));
  }

  void testEnded() {
    call(testEnded);
  }

  Message classEnded() {
    hasUnreportedTests = false;
    List<?> words = (List<?>) Objects.requireNonNull(call(classEnded));
    Message footprint = new Message("footprint");
    for (int i = 0; i < words.size(); i += 2) {
      footprint.with((String) words.get(i), words.get(i + 1));
    }
    return footprint;
  }

  private static @Nullable Object call(Method method, Object... arguments) {
    try {
      return method.invoke(null, arguments);
    } catch (ReflectiveOperationException e) {
      throw new IllegalStateException(e);
    }
  }
}
