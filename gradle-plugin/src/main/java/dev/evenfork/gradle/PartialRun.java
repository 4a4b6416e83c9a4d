package dev.evenfork.gradle;

import java.io.File;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import org.gradle.api.tasks.testing.Test;

/** Keeps Gradle from taking a run that left tests out for a full one, or for a mistake. */
final class PartialRun {
  private PartialRun() {}

  static void mark(Test task) {
    GradleExecuter.keepOutOfBuildCache(task);
    // Gradle accepts a run without tests only under a filter that is allowed to match nothing.
    task.getFilter().excludeTestsMatching("evenfork.LeftOut").setFailOnNoMatchingTests(false);
    try {
      Files.write(marker(task).toPath(), new byte[0]);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  static boolean wasLast(Test task) {
    return marker(task).exists();
  }

  /** Gradle empties this folder whenever the task runs. */
  private static File marker(Test task) {
    return task.getBinaryResultsDirectory().file("evenfork-partial").get().getAsFile();
  }
}
