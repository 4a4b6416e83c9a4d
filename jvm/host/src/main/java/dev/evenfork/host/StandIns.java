package dev.evenfork.host;

import java.io.File;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.charset.Charset;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.jar.Attributes;
import java.util.jar.JarOutputStream;
import java.util.jar.Manifest;
import java.util.stream.Collectors;

/**
 * Jars that hold only a reference to a folder. The JVM archives no class that comes after a folder
 * on the class path, but it does not follow these references. Its class loader does, so classes and
 * resources are found where and in the order that they were.
 */
public final class StandIns {
  private final Path scratch;
  private final Map<File, File> jars = new HashMap<>();

  StandIns(Path scratch) {
    this.scratch = scratch;
  }

  /** What to put on the class path for this entry, which is the same for every fork. */
  public synchronized File of(File entry) {
    boolean isWildcard = entry.getName().equals("*");
    return entry.isFile() || isWildcard ? entry : jars.computeIfAbsent(entry, this::write);
  }

  /** Gives the JVM this class path through a file, since it may be too long for a command. */
  public String classPathArgument(List<File> entries) {
    String classPath =
        entries.stream()
            .map(entry -> of(entry).getAbsolutePath())
            .collect(Collectors.joining(File.pathSeparator));
    String quoted = '"' + classPath.replace("\\", "\\\\").replace("\"", "\\\"") + '"';
    try {
      Charset ofPaths = Charset.forName(System.getProperty("sun.jnu.encoding"));
      return "@"
          + Files.write(
              Files.createTempFile(scratch, "class-path", ""),
              Arrays.asList("-cp", quoted),
              ofPaths);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private File write(File folder) {
    try {
      // One that does not exist yet gets no closing slash, and would be taken for a jar.
      String address = folder.getCanonicalFile().toURI().toASCIIString().replaceFirst("/?$", "/");
      Manifest manifest = new Manifest();
      manifest.getMainAttributes().put(Attributes.Name.MANIFEST_VERSION, "1.0");
      manifest.getMainAttributes().put(Attributes.Name.CLASS_PATH, address);
      Path jar = Files.createTempFile(scratch, "folder", ".jar");
      new JarOutputStream(Files.newOutputStream(jar), manifest).close();
      return jar.toFile();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
