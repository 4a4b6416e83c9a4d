package dev.evenfork.fork.surefire;

/** The names that the Maven plugin and its forks agree on. */
public final class Providers {
  public static final String EVENFORK = "dev.evenfork.fork.surefire.EvenforkProvider";
  public static final String MAIN = "dev.evenfork.fork.surefire.Main";
  public static final String PLATFORM =
      "org.apache.maven.surefire.junitplatform.JUnitPlatformProvider";
  public static final String JUNIT4 = "org.apache.maven.surefire.junit4.JUnit4Provider";
  public static final String JUNIT47 = "org.apache.maven.surefire.junitcore.JUnitCoreProvider";
  public static final String TESTNG = "org.apache.maven.surefire.testng.TestNGProvider";

  public static final String TICKET_PROPERTY = "evenfork.ticket";
  public static final String STOCK_PROPERTY = "evenfork.provider";

  private Providers() {}
}
