package dev.evenfork.fork.surefire;

import dev.evenfork.fork.Link;
import dev.evenfork.fork.Reflect;
import dev.evenfork.fork.Unit;
import java.io.File;
import java.lang.reflect.Field;
import java.util.List;
import java.util.Objects;
import org.apache.maven.surefire.api.booter.Command;
import org.apache.maven.surefire.api.provider.CommandChainReader;
import org.apache.maven.surefire.api.provider.CommandListener;
import org.apache.maven.surefire.api.provider.ProviderParameters;
import org.apache.maven.surefire.api.report.ReporterConfiguration;
import org.apache.maven.surefire.api.report.ReporterFactory;
import org.apache.maven.surefire.api.report.TestReportListener;
import org.apache.maven.surefire.api.testset.TestListResolver;
import org.apache.maven.surefire.api.testset.TestRequest;
import org.apache.maven.surefire.api.util.DefaultScanResult;

/** What the stock provider is given: the user's parameters, with the few changes that we need. */
final class StockParameters {
  private final ProviderParameters user;
  private final Link link;
  private final boolean interleaves;

  /**
   * @param interleaves whether the provider runs classes in an order of its own
   */
  StockParameters(ProviderParameters user, Link link, boolean interleaves) {
    this.user = user;
    this.link = link;
    this.interleaves = interleaves;
    Unit unit = link.unit();
    if (unit != null && !unit.only.isEmpty()) {
      narrow(user.getTestRequest(), new TestListResolver(unit.only));
    }
  }

  ProviderParameters with(List<String> classNames) {
    Unit unit = link.unit();
    boolean isFinal = unit != null && unit.live;
    return Reflect.proxy(
        ProviderParameters.class,
        (method, arguments) -> {
          switch (method.getName()) {
            case "getScanResult":
              return new DefaultScanResult(classNames);
            case "getReporterFactory":
              return witnessed(user.getReporterFactory());
            case "getSkipAfterFailureCount":
              // A provisional failure must not make other tests skip.
              return isFinal || link.skipping ? user.getSkipAfterFailureCount() : 0;
            case "getCommandReader":
              return link.skipping
                  ? alreadySkipping(user.getCommandReader())
                  : user.getCommandReader();
            case "getReporterConfiguration":
              return isFinal || !link.several ? user.getReporterConfiguration() : ownReportFolder();
            default:
              return Reflect.forward(user, method, arguments);
          }
        });
  }

  private ReporterFactory witnessed(ReporterFactory factory) {
    return Reflect.proxy(
        ReporterFactory.class,
        (method, arguments) -> {
          Object result = Reflect.forward(factory, method, arguments);
          return result instanceof TestReportListener
              ? Reflect.proxy(TestReportListener.class, new ReportTap(result, link, interleaves))
              : result;
        });
  }

  private static CommandChainReader alreadySkipping(CommandChainReader reader) {
    return Reflect.proxy(
        CommandChainReader.class,
        (method, arguments) -> {
          if (method.getName().equals("addSkipNextTestsListener")) {
            ((CommandListener) arguments[0]).update(Command.SKIP_SINCE_NEXT_TEST);
          }
          return Reflect.forward(reader, method, arguments);
        });
  }

  /** TestNG writes reports of its own, under the same names in every fork. */
  private ReporterConfiguration ownReportFolder() {
    ReporterConfiguration shared = user.getReporterConfiguration();
    String number = Objects.requireNonNull(System.getProperty("evenfork.forkNumber"));
    return new ReporterConfiguration(
        new File(shared.getReportsDirectory(), "fork-" + number), shared.isTrimStackTrace());
  }

  /** The field's name differs between versions, but its type does not. */
  private static void narrow(TestRequest request, TestListResolver selection) {
    for (Field field : TestRequest.class.getDeclaredFields()) {
      if (field.getType() == TestListResolver.class) {
        Reflect.set(request, field.getName(), selection);
      }
    }
  }
}
