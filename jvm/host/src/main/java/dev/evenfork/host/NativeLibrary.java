package dev.evenfork.host;

import dev.evenfork.fork.Message;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Path;
import java.util.Properties;

/** Loads the core, once for each class loader. */
final class NativeLibrary {
  private static boolean loaded;

  private NativeLibrary() {}

  /**
   * A JVM binds a library file to one class loader, and a daemon has many, so each loads a copy of
   * its own. The copy lies in a folder that only this user can write to.
   */
  static synchronized void load(Scratch scratch) throws StepAside {
    if (loaded) {
      return;
    }
    String platform =
        System.getProperty("os.name").replaceFirst(" .*", "") + "-" + System.getProperty("os.arch");
    try (InputStream stamp = Scratch.resource("build.properties")) {
      Properties build = new Properties();
      build.load(stamp);
      Path copy = scratch.extract("native/" + platform + "/" + System.mapLibraryName("evenfork"));
      System.load(copy.toString());
      if (!Core.ask(new Message("build-id")).text("id").equals(build.getProperty("id"))) {
        throw new StepAside("its native library comes from another build of the plugin");
      }
      loaded = true;
    } catch (IOException | LinkageError e) {
      throw new StepAside(
          "its native library will not load on " + platform + " (" + e.getMessage() + ")");
    }
  }
}
