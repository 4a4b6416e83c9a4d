package dev.evenfork.fork.surefire;

import dev.evenfork.fork.Link;
import dev.evenfork.fork.Reflect;
import dev.evenfork.fork.Unit;
import dev.evenfork.fork.platform.PlatformDriver;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.reflect.InvocationTargetException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import org.apache.maven.surefire.api.provider.ProviderParameters;
import org.apache.maven.surefire.api.provider.SurefireProvider;
import org.apache.maven.surefire.api.suite.RunResult;
import org.apache.maven.surefire.api.testset.TestSetFailedException;
import org.apache.maven.surefire.api.util.TestsToRun;

/**
 * Surefire starts this in place of its own provider, which it then drives with the core's units.
 */
public final class EvenforkProvider implements SurefireProvider {
  private final ProviderParameters parameters;
  private final String ticket;
  private final String stockName;

  public EvenforkProvider(ProviderParameters parameters) {
    this.parameters = parameters;
    Map<String, String> properties = parameters.getProviderProperties();
    ticket = Objects.requireNonNull(properties.remove(Providers.TICKET_PROPERTY));
    stockName = Objects.requireNonNull(properties.remove(Providers.STOCK_PROPERTY));
  }

  @Override
  public RunResult invoke(Object ignored) throws TestSetFailedException, InvocationTargetException {
    try {
      Link link =
          new Link(ticket, parameters.getReporterFactory().createTestReportListener()::info);
      Unit only = link.pulls ? null : link.next();
      RunResult result = RunResult.noTestsRun();
      if (link.pulls || only != null) {
        result = run(link, only == null ? link.catalogue.members() : only.classNames());
      }
      link.finish();
      return result;
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private RunResult run(Link link, List<String> names)
      throws TestSetFailedException, InvocationTargetException {
    boolean isTestNg = stockName.equals(Providers.TESTNG);
    String parallel = parameters.getProviderProperties().getOrDefault("parallel", "none");
    boolean hasThreads = stockName.equals(Providers.JUNIT47) && !parallel.equals("none");
    StockParameters stock = new StockParameters(parameters, link, isTestNg || hasThreads);
    SurefireProvider provider = stockProvider(stock.with(names));
    if (stockName.equals(Providers.PLATFORM)) {
      if (runsOneClassAtATime(provider)) {
        return provider.invoke(new PulledClasses(link, this::load));
      }
      wrapLauncher(provider, link);
      return provider.invoke(new TestsToRun(load(names)));
    }
    if (isTestNg) {
      return provider.invoke(new TestNgClasses(load(names), link.several));
    }
    if (hasThreads) {
      return provider.invoke(new TestsToRun(load(accepted(stock, names))));
    }
    return provider.invoke(
        new PulledClasses(link, candidates -> load(accepted(stock, candidates))));
  }

  /**
   * Those that the stock provider takes for tests. It remembers its scan, so each needs a new one.
   */
  private List<String> accepted(StockParameters stock, List<String> names) {
    Set<String> tests = new LinkedHashSet<>();
    stockProvider(stock.with(names)).getSuites().forEach(type -> tests.add(type.getName()));
    List<String> inOrder = new ArrayList<>(names);
    inOrder.retainAll(tests);
    return inOrder;
  }

  private SurefireProvider stockProvider(ProviderParameters given) {
    return (SurefireProvider)
        Reflect.create(Reflect.type(parameters.getTestClassLoader(), stockName), given);
  }

  /** Surefire 3.6 does that where it finds JUnit 4 alone. */
  private static boolean runsOneClassAtATime(SurefireProvider provider) {
    return Reflect.has(provider.getClass(), "runsOneClassAtATime()")
        && (Boolean) Reflect.ask(provider, "runsOneClassAtATime");
  }

  private static void wrapLauncher(SurefireProvider provider, Link link) {
    if (Reflect.has(provider.getClass(), "launcher")) {
      // Up to Surefire 3.5.3.
      Reflect.set(
          provider, "launcher", PlatformDriver.wrap(Reflect.get(provider, "launcher"), link));
      return;
    }
    Object sessions = Reflect.get(provider, "launcherSessionFactory");
    Reflect.Handler wrapping =
        (method, arguments) -> {
          Object session = Objects.requireNonNull(Reflect.forward(sessions, method, arguments));
          Object adapter = Reflect.get(session, "launcher");
          Reflect.set(
              adapter, "delegate", PlatformDriver.wrap(Reflect.get(adapter, "delegate"), link));
          return session;
        };
    Class<?> factory = Reflect.field(provider, "launcherSessionFactory").getType();
    Reflect.set(provider, "launcherSessionFactory", Reflect.proxy(factory, wrapping));
  }

  private Set<Class<?>> load(List<String> names) {
    Set<Class<?>> types = new LinkedHashSet<>();
    for (String name : names) {
      try {
        types.add(parameters.getTestClassLoader().loadClass(name));
      } catch (ClassNotFoundException e) {
        throw new IllegalStateException("Unable to create test class '" + name + "'", e);
      }
    }
    return types;
  }

  @Override
  public Iterable<Class<?>> getSuites() {
    return Collections.emptyList();
  }

  @Override
  public void cancel() {}

  /**
   * Surefire names a TestNG suite after its class if it has only one, which a batch must not
   * trigger.
   */
  private static final class TestNgClasses extends TestsToRun {
    private final boolean several;

    TestNgClasses(Set<Class<?>> classes, boolean several) {
      super(classes);
      this.several = several;
    }

    @Override
    public boolean containsAtLeast(int count) {
      return (several && count <= 2) || super.containsAtLeast(count);
    }
  }
}
