package dev.evenfork.host;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.evenfork.fork.Message;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.Paths;
import java.util.Properties;

/** Loads the core, once for each class loader. */
final class NativeLibrary {
  private static boolean loaded;

  private NativeLibrary() {}

  /**
   * A JVM binds a library file to one class loader, and a daemon has many, so each loads a copy of
   * its own. The copy lies in a folder that only this user can write to.
   *
   * @param reserve where to make that folder if the temporary one is mounted {@code noexec}
   */
  static synchronized void load(Path reserve) throws StepAside {
    if (loaded) {
      return;
    }
    String platform =
        System.getProperty("os.name").replaceFirst(" .*", "") + "-" + System.getProperty("os.arch");
    try (InputStream stamp = Scratch.resource("build.properties")) {
      Properties build = new Properties();
      build.load(stamp);
      platform += usesMusl() ? "-musl" : "";
      String library = "native/" + platform + "/" + System.mapLibraryName("evenfork");
      try (Scratch temporary = new Scratch()) {
        System.load(temporary.extract(library).toString());
      } catch (UnsatisfiedLinkError perhapsNoexec) {
        try (Scratch elsewhere = new Scratch(reserve)) {
          System.load(elsewhere.extract(library).toString());
        }
      }
      if (!Core.ask(new Message("build-id")).text("id").equals(build.getProperty("id"))) {
        throw new StepAside("its native library comes from another build of the plugin");
      }
      loaded = true;
    } catch (IOException | LinkageError e) {
      throw new StepAside(
          "its native library will not load on " + platform + " (" + e.getMessage() + ")");
    }
  }

  /** A library for glibc may load there, and crash later. */
  private static boolean usesMusl() throws IOException {
    Path maps = Paths.get("/proc/self/maps");
    return Files.isReadable(maps)
        && new String(Files.readAllBytes(maps), ISO_8859_1).contains("/ld-musl-");
  }
}
