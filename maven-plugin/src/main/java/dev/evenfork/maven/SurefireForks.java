package dev.evenfork.maven;

import dev.evenfork.fork.Message;
import dev.evenfork.fork.Reflect;
import dev.evenfork.fork.surefire.Providers;
import dev.evenfork.host.Gate;
import dev.evenfork.host.StandIns;
import dev.evenfork.host.StepAside;
import dev.evenfork.host.Tool;
import java.io.File;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Properties;
import java.util.Random;
import java.util.TreeMap;
import java.util.concurrent.Future;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Starts forks through Surefire's own fork starter, so that they are exactly its forks. */
final class SurefireForks implements Tool {
  private static final String CLIENT = "org.apache.maven.plugin.surefire.booterclient.";
  private static final String COMMANDS =
      CLIENT + "lazytestprovider.TestLessInputStream$TestLessInputStreamBuilder";
  private static final String REPORTERS =
      "org.apache.maven.plugin.surefire.report.DefaultReporterFactory";
  private static final String BOOTER = "org.apache.maven.surefire.booter.";
  private static final String SCANNED_CLASS = "tc.";
  private static final List<String> KNOWN_PROVIDERS =
      Arrays.asList(Providers.PLATFORM, Providers.JUNIT4, Providers.JUNIT47, Providers.TESTNG);

  private final Object starter;
  private final ClassLoader loader;
  private final Object node;
  private final Object systemProperties;
  private final Object java;
  private final String provider;
  private final Map<String, String> providerProperties = new HashMap<>();
  private final List<String> candidates = new ArrayList<>();
  private final Object reporters;
  private final SurefireReports reports;

  private @Nullable List<String> launchArguments;

  static void probe(ClassLoader loader) {
    Class<?> starter = Reflect.type(loader, CLIENT + "ForkStarter");
    Reflect.require(
        starter, "startupConfiguration", "providerConfiguration", "forkConfiguration", "log");
    Reflect.require(
        starter,
        "startupReportConfiguration",
        "defaultReporterFactories",
        "fork()",
        "triggerPingTimerForShutdown()");
    Reflect.require(Reflect.type(loader, CLIENT + "ForkStarter$ForkedNodeArg"), "this$0");
    Reflect.require(
        Reflect.type(loader, CLIENT + "DefaultForkConfiguration"),
        "argLine",
        "modelProperties",
        "toCompleteClasspath()");
    Reflect.require(Reflect.type(loader, CLIENT + "output.ForkClient"), "testSetReporter");
    Reflect.require(Reflect.type(loader, COMMANDS), "build()", "getImmediateCommands()");
    Reflect.require(
        Reflect.type(loader, REPORTERS), "createTestReportListener()", "getGlobalRunStatistics()");
    Reflect.require(Reflect.type(loader, BOOTER + "StartupConfiguration"), "providerClassName");
    Reflect.require(
        Reflect.type(loader, BOOTER + "AbstractPathConfiguration"), "surefireClasspathUrls");
    SurefireReports.probe(loader);
  }

  @SuppressWarnings("unchecked")
  SurefireForks(Object starter, Object mojo, Object node, @Nullable Object reusesForks)
      throws StepAside {
    this.starter = starter;
    this.node = node;
    loader = starter.getClass().getClassLoader();
    provider =
        (String) Reflect.get(Reflect.get(starter, "startupConfiguration"), "providerClassName");
    if (!KNOWN_PROVIDERS.contains(provider)) {
      throw new StepAside("it does not know the provider " + provider);
    }
    systemProperties = Reflect.ask(mojo, "setupProperties");
    java = Reflect.ask(Reflect.ask(mojo, "getEffectiveJvm"), "getJvmExecutable");
    providerProperties.putAll(
        (Map<String, String>)
            Reflect.ask(Reflect.get(starter, "providerConfiguration"), "getProviderProperties"));
    while (providerProperties.containsKey(SCANNED_CLASS + candidates.size())) {
      candidates.add(
          Objects.requireNonNull(providerProperties.remove(SCANNED_CLASS + candidates.size())));
    }
    if ("random".equals(Reflect.call(mojo, "getRunOrder"))) {
      Long seed = (Long) Reflect.call(mojo, "getRunOrderRandomSeed");
      Collections.shuffle(candidates, seed == null ? new Random() : new Random(seed));
    }
    // One set of reporters for all forks gives the reports of a single fork.
    reporters = newReporters(1);
    ((Collection<Object>) Reflect.get(starter, "defaultReporterFactories")).add(reporters);
    boolean isOneTestSet = isTestNg() && Boolean.TRUE.equals(reusesForks) && candidates.size() > 1;
    reports = new SurefireReports(Reflect.ask(reporters, "createTestReportListener"), isOneTestSet);
  }

  /** Adds what is known only once Surefire has prepared its forks. */
  void describeIn(Message suite) {
    suite
        .withAll("class", candidates)
        .with("testng", isTestNg())
        .with("takes-stand-ins", takesStandIns())
        .withAll("more-class-path", classPath())
        .with("java", java)
        .withPairs("system-property", (Map<?, ?>) systemProperties)
        .with("configuration", provider)
        .withPairs("configuration", new TreeMap<>(providerProperties));
  }

  private boolean isTestNg() {
    return provider.equals(Providers.TESTNG);
  }

  /**
   * Only the manifest jar can be overruled from the argument line, and only plain paths mean the
   * same there.
   */
  private boolean takesStandIns() {
    return Reflect.get(starter, "forkConfiguration")
            .getClass()
            .getSimpleName()
            .equals("JarManifestForkConfiguration")
        && classPath().stream()
            .allMatch(
                entry ->
                    entry.isAbsolute()
                        && !entry.getName().equals("*")
                        && !entry.getPath().contains(File.pathSeparator));
  }

  File reportsFolder() {
    return new File(
        Reflect.ask(reporters, "getReportsDirectory")
            .toString()
            .replace("${surefire.forkNumber}", "1"));
  }

  void closeReports() {
    reports.close();
  }

  /** Surefire's count of all that was published. */
  Object result() {
    return Reflect.ask(Reflect.ask(reporters, "getGlobalRunStatistics"), "getRunResult");
  }

  void useProviderFrom(Path jar) {
    Object startup = Reflect.get(starter, "startupConfiguration");
    Reflect.set(startup, "providerClassName", Providers.EVENFORK);
    Object paths = Reflect.ask(startup, "getClasspathConfiguration");
    Object classPath = Reflect.get(paths, "surefireClasspathUrls");
    Reflect.set(
        paths,
        "surefireClasspathUrls",
        Reflect.ask(classPath, "addClassPathElementUrl", jar.toString()));

    // Surefire fills in @{...} on the thread that starts a fork, which gives each fork its own
    // arguments.
    Object forks = Reflect.get(starter, "forkConfiguration");
    Reflect.set(
        forks,
        "argLine",
        String.format(
            "@{%s} %s @{%s}",
            LateProperties.FIRST,
            Objects.toString(Reflect.getOrNull(forks, "argLine"), ""),
            LateProperties.LAST));
    Reflect.set(
        forks,
        "modelProperties",
        new LateProperties((Properties) Reflect.get(forks, "modelProperties")));
  }

  @Override
  public Fork fork(
      int number, String ticket, List<String> jvmArgs, @Nullable StandIns standIns, Gate gate) {
    Object commands = Reflect.create(Reflect.type(loader, COMMANDS));
    Object stream = Reflect.ask(commands, "build");
    Object client =
        Reflect.create(
            Reflect.type(loader, CLIENT + "output.ForkClient"),
            newReporters(number),
            stream,
            number);
    Reflect.set(
        client,
        "testSetReporter",
        reports.behind(gate, Reflect.field(client, "testSetReporter").getType()));
    Map<String, String> properties = new HashMap<>(providerProperties);
    properties.put(Providers.TICKET_PROPERTY, ticket);
    properties.put(Providers.STOCK_PROPERTY, provider);
    Object wrapped = Reflect.create(Reflect.type(loader, BOOTER + "PropertiesWrapper"), properties);
    return new Fork() {
      @Override
      public boolean run() {
        Map<String, String> own = new HashMap<>();
        own.put(LateProperties.FIRST, asLine(jvmArgs));
        own.put(LateProperties.LAST, standIns == null ? "" : asLine(launchWith(standIns)));
        LateProperties.OWN.set(own);
        Future<?> ping = (Future<?>) Reflect.ask(starter, "triggerPingTimerForShutdown", commands);
        try {
          Object result =
              Reflect.ask(
                  starter,
                  "fork",
                  null,
                  wrapped,
                  client,
                  systemProperties,
                  number,
                  stream,
                  node,
                  false);
          return !(Boolean) Reflect.ask(result, "isTimeout");
        } finally {
          ping.cancel(true);
          LateProperties.OWN.remove();
        }
      }

      @Override
      public void stop() {
        Object manner = Reflect.ask(Reflect.get(starter, "providerConfiguration"), "getShutdown");
        Reflect.call(Reflect.ask(commands, "getImmediateCommands"), "shutdown", manner);
      }
    };
  }

  /** Surefire's own jar has a new name for each fork, which no class-data archive could match. */
  private synchronized List<String> launchWith(StandIns standIns) {
    if (launchArguments == null) {
      launchArguments = Arrays.asList(standIns.classPathArgument(classPath()), Providers.MAIN);
    }
    return launchArguments;
  }

  private List<File> classPath() {
    List<?> entries =
        (List<?>)
            Reflect.ask(
                Reflect.get(starter, "forkConfiguration"),
                "toCompleteClasspath",
                Reflect.get(starter, "startupConfiguration"));
    return entries.stream().map(entry -> new File(entry.toString())).collect(Collectors.toList());
  }

  private Object newReporters(int forkNumber) {
    Object configuration = Reflect.get(starter, "startupReportConfiguration");
    return Reflect.create(
        Reflect.type(loader, REPORTERS), configuration, Reflect.get(starter, "log"), forkNumber);
  }

  private static String asLine(List<String> arguments) {
    return arguments.stream().map(SurefireForks::quoted).collect(Collectors.joining(" "));
  }

  private static String quoted(String argument) {
    return '"' + argument.replace("\"", "\"'\"'\"") + '"';
  }

  @Override
  public void asOneClass(Runnable deliverSlices) {
    reports.asOneTestSet(deliverSlices);
  }

  @Override
  public void info(String text) {
    MavenBuild.LOG.info(text);
  }

  @Override
  public void warn(String text) {
    MavenBuild.LOG.warn(text);
  }

  /** The project's properties, and two whose values depend on the thread. */
  private static final class LateProperties extends Properties {
    static final String FIRST = "evenfork.firstArguments";
    static final String LAST = "evenfork.lastArguments";
    static final ThreadLocal<Map<String, String>> OWN = new ThreadLocal<>();
    private static final long serialVersionUID = 1;

    LateProperties(Properties project) {
      super(project);

      setProperty(FIRST, "");
      setProperty(LAST, "");
    }

    @Override
    public String getProperty(String key, String fallback) {
      return OWN.get().getOrDefault(key, super.getProperty(key, fallback));
    }
  }
}
