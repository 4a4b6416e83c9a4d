package dev.evenfork.host;

import java.io.File;
import java.io.FileNotFoundException;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.FileVisitResult;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.Paths;
import java.nio.file.SimpleFileVisitor;
import java.nio.file.attribute.BasicFileAttributes;

/** A temporary folder of one build, with a random name and closed to other users. */
final class Scratch implements AutoCloseable {
  final Path folder;

  Scratch() throws StepAside {
    this(Paths.get(System.getProperty("java.io.tmpdir")));
  }

  Scratch(Path parent) throws StepAside {
    try {
      folder =
          Files.createTempDirectory(
                  Files.isDirectory(parent) ? parent : Files.createDirectories(parent), "evenfork")
              .toAbsolutePath();
    } catch (IOException e) {
      throw new StepAside("no temporary folder can be made (" + e + ")");
    }
  }

  static InputStream resource(String name) throws FileNotFoundException {
    InputStream content = Scratch.class.getResourceAsStream(name);
    if (content == null) {
      throw new FileNotFoundException("the plugin holds no " + name);
    }
    return content;
  }

  Path extract(String resource) throws IOException {
    Path copy = folder.resolve(new File(resource).getName());
    try (InputStream content = resource(resource)) {
      Files.copy(content, copy);
    }
    return copy;
  }

  /** Removes all that it can: tests leave files of every kind, and none may fail the build. */
  @Override
  public void close() {
    try {
      Files.walkFileTree(folder, new Remover());
    } catch (IOException e) {
      folder.toFile().deleteOnExit();
    }
  }

  private static final class Remover extends SimpleFileVisitor<Path> {
    @Override
    public FileVisitResult visitFile(Path file, BasicFileAttributes attributes) {
      return remove(file);
    }

    @Override
    public FileVisitResult visitFileFailed(Path file, IOException failure) {
      return remove(file);
    }

    @Override
    public FileVisitResult postVisitDirectory(Path directory, IOException failure) {
      return remove(directory);
    }

    private static FileVisitResult remove(Path path) {
      path.toFile().delete();
      return FileVisitResult.CONTINUE;
    }
  }
}
