package dev.evenfork.fork.surefire;

import java.util.Arrays;

/**
 * The main class of a fork whose class path we gave. Surefire's {@code -jar <file>} follows it on
 * the command line, and so arrives as the first two arguments.
 */
public final class Main {
  private Main() {}

  public static void main(String[] arguments) throws ReflectiveOperationException {
    Class.forName("org.apache.maven.surefire.booter.ForkedBooter")
        .getMethod("main", String[].class)
        .invoke(null, (Object) Arrays.copyOfRange(arguments, 2, arguments.length));
  }
}
