package dev.evenfork.agent;

import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import org.jspecify.annotations.Nullable;

/** What instrumented code calls. No call lets an error of the agent reach the test. */
public final class Probes {
  private Probes() {}

  /** Small enough to be inlined; only a site's first use in a test goes further. */
  public static void hit(int site) {
    if (!Site.SILENT[site]) {
      fire(site);
    }
  }

  private static void fire(int site) {
    if (Recorder.pause()) {
      try {
        Site.numbered(site).fire();
      } catch (Throwable error) {
        Recorder.noteError(error);
      } finally {
        Recorder.resume();
      }
    }
  }

  /** Follows a write that is lazy initialization if the field held nothing. */
  public static void filled(@Nullable Object previous, int site) {
    if (previous != null) {
      hit(site);
    } else if (Recorder.pause()) {
      try {
        Site.numbered(site).noteLazyValue();
      } catch (Throwable error) {
        Recorder.noteError(error);
      } finally {
        Recorder.resume();
      }
    }
  }

  public static void loads(@Nullable String className) {
    hook(Hook.NAME_CLASS, className, null);
  }

  public static void allProperties() {
    hook(Hook.READ_PROPERTY, "*", null);
  }

  /** A static field's class is initialized as the test would do next, so that it sees any error. */
  private static boolean isReady(Field field) {
    if (!Modifier.isStatic(field.getModifiers()) || !Recorder.pause()) {
      return false;
    }
    Recorder.resume();
    Class<?> owner = field.getDeclaringClass();
    try {
      Class.forName(owner.getName(), true, owner.getClassLoader());
      return true;
    } catch (ClassNotFoundException isHidden) {
      return false;
    }
  }

  public static void hook(Hook hook, @Nullable Object subject, @Nullable Object detail) {
    if (subject != null
        && (!(subject instanceof Field) || isReady((Field) subject))
        && Recorder.pause()) {
      try {
        hook.record(subject, detail);
      } catch (Throwable error) {
        Recorder.noteError(error);
      } finally {
        Recorder.resume();
      }
    }
  }
}
