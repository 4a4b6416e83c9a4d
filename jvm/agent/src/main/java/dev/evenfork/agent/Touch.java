package dev.evenfork.agent;

import org.jspecify.annotations.Nullable;

/** What one step of a class did to one resource. A step is a test, the set-up or the tear-down. */
final class Touch {
  private static final int FRAMES_KEPT = 12;

  /** Stands for a stack that was not taken. */
  @SuppressWarnings("StaticAssignmentOfThrowable")
  static final Throwable UNTRACED = new Throwable();

  final int step;

  /** Where it read what the resource held when the step began. */
  @Nullable Throwable read;

  @Nullable Throwable write;
  boolean hasChanged;
  long before;
  long after;
  long initial;

  Touch(int step) {
    this.step = step;
  }

  /** The frames from the access down to where the framework called the test, one on each line. */
  @SuppressWarnings("ReferenceEquality")
  static String trace(Throwable stack) {
    if (stack == UNTRACED) {
      return "";
    }
    StringBuilder frames = new StringBuilder();
    int kept = 0;
    boolean hasLeftJdk = false;
    for (StackTraceElement frame : stack.getStackTrace()) {
      String owner = frame.getClassName();
      boolean isJdk = Shape.isJdkName(owner);
      if (owner.startsWith("dev.evenfork.") || (isJdk && kept > 0)) {
        continue;
      }
      if (kept == FRAMES_KEPT || (hasLeftJdk && isFramework(owner))) {
        break;
      }
      hasLeftJdk |= !isJdk && !isFramework(owner);
      frames.append(kept++ == 0 ? "" : "\n").append(owner).append('.');
      frames.append(frame.getMethodName()).append('(').append(frame.getFileName());
      frames.append(':').append(frame.getLineNumber()).append(')');
    }
    return frames.toString();
  }

  private static boolean isFramework(String owner) {
    return owner.startsWith("org.junit.")
        || owner.startsWith("junit.")
        || owner.startsWith("org.testng.");
  }
}
