package dev.evenfork.agent;

import java.io.File;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.io.UnsupportedEncodingException;
import java.net.URL;
import java.net.URLDecoder;
import java.security.CodeSource;
import java.security.ProtectionDomain;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/** The folder or jar that classes are loaded from. */
final class Origin {
  private static final Set<String> OWN = new HashSet<>();
  private static final Map<String, Origin> BY_URL = new ConcurrentHashMap<>();

  private final File file;
  private final boolean isFolder;

  /** It is the build's own output, and on the suite's class path. */
  private final boolean isOwn;

  private Origin(URL url) {
    // A loader may name a jar as jar:file:/a.jar!/.
    String path = url.getPath().replaceFirst("^file:", "").replaceFirst("!/.*", "");
    file = new File(decoded(path));
    isFolder = path.endsWith("/");
    isOwn = OWN.contains(canonical(file));
  }

  static void noteOwn(List<String> paths) {
    paths.forEach(path -> OWN.add(canonical(new File(path))));
  }

  /** The JDK's classes have none, nor have most that are made at run time. */
  static @Nullable Origin of(@Nullable ProtectionDomain domain) {
    CodeSource source = domain == null ? null : domain.getCodeSource();
    URL url = source == null ? null : source.getLocation();
    if (url == null || url.getProtocol().equals("jrt")) {
      return null;
    }
    Origin origin = BY_URL.get(url.getPath());
    if (origin == null) {
      origin = new Origin(url);
      BY_URL.put(url.getPath(), origin);
    }
    return origin;
  }

  boolean isOwn() {
    return isOwn;
  }

  boolean isProjects() {
    return isOwn || isFolder;
  }

  /** The project's own classes are recorded even in a package that the list names. */
  boolean isBenign(String className) {
    return !isProjects() && Benign.covers("code " + className);
  }

  /** What a use of this class counts as in a footprint: its name, or its jar's. */
  String codeOf(String className) {
    return isProjects() ? className : file.getName();
  }

  String inputOf(String className) {
    if (isOwn) {
      return "class " + className;
    }
    return "file " + (isFolder ? new File(file, className.replace('.', '/') + ".class") : file);
  }

  private static String decoded(String path) {
    try {
      return URLDecoder.decode(path.replace("+", "%2B"), "UTF-8");
    } catch (UnsupportedEncodingException | IllegalArgumentException wasNeverEncoded) {
      return path;
    }
  }

  private static String canonical(File file) {
    try {
      return file.getCanonicalPath();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
