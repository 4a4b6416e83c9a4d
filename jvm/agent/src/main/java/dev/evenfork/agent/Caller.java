package dev.evenfork.agent;

/** Who asks the JDK for something, as the stack shows. */
enum Caller {
  /** Code with probes, which show it if the answer is kept. */
  PROBED,
  /** A framework or a part of the JDK, which may keep the answer unseen. */
  KEEPER,
  /** The build tool, or a class loader that fetches code. No test's outcome rests on it. */
  MACHINERY;

  private static final String AGENT = "dev.evenfork.agent.";
  private static final String[] TOOLS = {
    "dev.evenfork.",
    "org.apache.maven.surefire.",
    "org.gradle.",
    "worker.org.gradle.",
    "org.jacoco."
  };

  /** They start processes to attach an agent, and to find Docker. */
  private static final String[] HELPERS = {"net.bytebuddy.", "org.testcontainers."};

  /** These hand on what they read, and keep nothing. */
  private static final String[] CONDUITS = {
    "java.io.",
    "java.lang.",
    "java.net.Socket",
    "java.net.URL",
    "java.nio.file.",
    "java.security.AccessController",
    "java.util.Scanner",
    "java.util.jar.",
    "java.util.stream.",
    "java.util.zip.",
    "jdk.internal.loader.",
    "sun.misc.",
    "sun.net.www.",
    "sun.nio.",
    "kotlin.io.",
    "scala.io.",
    "org.codehaus.groovy.runtime."
  };

  private static final String[] ONE_TIME_READERS = {"org.assertj.", "org.junit.jupiter.params."};

  static Caller ofData() {
    return find(false, false);
  }

  static Caller ofCodeFile() {
    return find(true, false);
  }

  static Caller ofProcess() {
    return find(false, true);
  }

  /** Whether a library without probes has itself called the hooked method. */
  static boolean isAFramework() {
    for (StackTraceElement frame : new Throwable().getStackTrace()) {
      String owner = frame.getClassName();
      if (!owner.startsWith(AGENT) && !owner.equals("java.lang.System")) {
        return !startsWithAny(owner, TOOLS) && Benign.covers("code " + owner);
      }
    }
    return false;
  }

  private static Caller find(boolean isCodeFile, boolean isProcess) {
    Caller caller = PROBED;
    for (StackTraceElement frame : new Throwable().getStackTrace()) {
      String owner = frame.getClassName();
      if (owner.startsWith(AGENT)) {
        continue;
      }
      if (isCodeFile
          && (owner.contains("URLClassPath") || frame.getMethodName().equals("loadClass"))) {
        return MACHINERY;
      }
      if (startsWithAny(owner, CONDUITS)) {
        continue;
      }
      if (Shape.isJdkName(owner) || owner.startsWith("javax.") || owner.startsWith("com.sun.")) {
        caller = KEEPER;
        continue;
      }
      if (startsWithAny(owner, TOOLS) || (isProcess && startsWithAny(owner, HELPERS))) {
        return MACHINERY;
      }
      boolean keeps = Benign.covers("code " + owner) && !startsWithAny(owner, ONE_TIME_READERS);
      return keeps ? KEEPER : caller;
    }
    return caller;
  }

  private static boolean startsWithAny(String name, String[] prefixes) {
    for (String prefix : prefixes) {
      if (name.startsWith(prefix)) {
        return true;
      }
    }
    return false;
  }
}
