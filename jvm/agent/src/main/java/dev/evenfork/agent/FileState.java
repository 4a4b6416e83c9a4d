package dev.evenfork.agent;

import java.io.File;
import java.io.IOException;
import java.nio.file.FileSystem;
import java.nio.file.FileSystems;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;

/** A file, under a name that is the same in every checkout. */
final class FileState extends Resource {
  /** Used in place of {@code Files} and {@code Paths}, which tests may have mocked. */
  private static final FileSystem DISK = FileSystems.getDefault();

  private static final String[][] PLACES = {
    {"user.dir", "."}, {"java.io.tmpdir", "${tmp}"}, {"java.home", "${java}"}, {"user.home", "~"}
  };
  private static final Path[] folders = new Path[PLACES.length];

  private final Path path;

  private FileState(String name, Path path) {
    super(name);
    this.path = path;
  }

  /** Tests may set these properties, which moves nothing. */
  static void notePlaces() {
    for (int i = 0; i < PLACES.length; i++) {
      folders[i] = DISK.getPath(System.getProperty(PLACES[i][0])).toAbsolutePath().normalize();
    }
  }

  static void touch(Object file, Access access) {
    String text = file instanceof File ? ((File) file).getPath() : file.toString();
    boolean readsCode = access == Access.READ && (text.endsWith(".class") || text.endsWith(".jar"));
    // Class loaders ask every folder for every class, so only opening one counts.
    Path path = readsCode && file instanceof File ? null : pathOf(file);
    if (path == null) {
      return;
    }
    if (access != Access.OVERWRITE && !Inputs.has("output " + path)) {
      Inputs.noteRead("file " + path, readsCode ? Caller::ofCodeFile : Caller::ofData);
    }
    if (access != Access.READ) {
      Inputs.note("output " + path);
    }
    if (!readsCode) {
      Recorder.touch(Recorder.intern(new FileState("file " + nameOf(path), path)), access);
    }
  }

  /** Many classes make the same folder, and that ties none to another. */
  static void make(Object folder) {
    Path path = pathOf(folder);
    if (path != null) {
      Inputs.note("output " + path);
    }
  }

  static void list(Object folder) {
    Path path = pathOf(folder);
    if (path != null) {
      Recorder.touch("folder " + nameOf(path), Access.READ);
      Inputs.noteRead("folder " + path, Caller::ofData);
    }
  }

  private static @Nullable Path pathOf(Object file) {
    try {
      Path path =
          file instanceof Path
              ? (Path) file
              : DISK.getPath(file instanceof File ? ((File) file).getPath() : (String) file);
      boolean isOnDisk = DISK.equals(path.getFileSystem());
      return isOnDisk ? path.toAbsolutePath().normalize() : null;
    } catch (InvalidPathException noSuchFileCanExist) {
      return null;
    }
  }

  private static String nameOf(Path path) {
    String name = path.toString();
    int depth = 0;
    for (int i = 0; i < PLACES.length; i++) {
      if (path.startsWith(folders[i]) && folders[i].getNameCount() > depth) {
        depth = folders[i].getNameCount();
        name = PLACES[i][1] + path.toString().substring(folders[i].toString().length());
      }
    }
    return name.replace(File.separatorChar, '/');
  }

  /** A file that is written and kept counts as changed, although an earlier build left the same. */
  @Override
  void beforeWrite() {
    known = -digest();
  }

  @Override
  long digest() {
    try {
      DISK.provider().checkAccess(path);
      return 1;
    } catch (IOException absent) {
      return 0;
    }
  }
}
