package dev.evenfork.maven;

import dev.evenfork.fork.Reflect;
import dev.evenfork.host.Gate;
import java.lang.reflect.Method;
import java.util.Arrays;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** Leads every fork's events through its gate to one of Surefire's listeners. */
final class SurefireReports {
  private static final String API = "org.apache.maven.surefire.api.report.";

  private final Object listener;
  private boolean isOneTestSet;
  private final long began = System.nanoTime();
  private boolean setIsOpen;
  private @Nullable Object setCompletion;
  private int setMillis;

  /**
   * @param isOneTestSet whether stock reports the whole suite as one set, as it does for TestNG
   */
  SurefireReports(Object listener, boolean isOneTestSet) {
    this.listener = listener;
    this.isOneTestSet = isOneTestSet;
  }

  static void probe(ClassLoader loader) {
    Reflect.require(Reflect.type(loader, API + "SimpleReportEntry"), "elapsed");
    Reflect.require(
        Reflect.type(loader, API + "TestOutputReportEntry"), "log", "isStdOut()", "isNewLine()");
  }

  /** A listener for one fork. */
  Object behind(Gate gate, Class<?> listenerType) {
    return Reflect.proxy(listenerType, new ForkListener(gate));
  }

  /** Joins the test sets that an action delivers; the time of the whole is the sum of theirs. */
  void asOneTestSet(Runnable deliverSets) {
    isOneTestSet = true;
    setIsOpen = false;
    setMillis = 0;
    try {
      deliverSets.run();
      completeSet(setMillis);
    } finally {
      isOneTestSet = false;
    }
  }

  void close() {
    completeSet(millisSince(began));
  }

  private void completeSet(int millis) {
    Object completion = setCompletion;
    setCompletion = null;
    if (completion != null) {
      Reflect.set(completion, "elapsed", millis);
      Reflect.call(listener, "testSetCompleted", completion);
    }
  }

  private void deliver(Method event, Object[] arguments) {
    if (isOneTestSet && event.getName().equals("testSetCompleted")) {
      setCompletion = arguments[0];
      setMillis += (Integer) Reflect.ask(arguments[0], "getElapsed");
    } else if (!(isOneTestSet && setIsOpen && event.getName().equals("testSetStarting"))) {
      setIsOpen |= event.getName().equals("testSetStarting");
      Reflect.forward(listener, event, arguments);
    }
  }

  private static int millisSince(long nanos) {
    return (int) TimeUnit.NANOSECONDS.toMillis(System.nanoTime() - nanos);
  }

  private final class ForkListener implements Reflect.Handler {
    private final Gate gate;
    private long setStart = System.nanoTime();
    private long testStart = setStart;

    ForkListener(Gate gate) {
      this.gate = gate;
    }

    @Override
    public @Nullable Object answer(Method event, Object[] arguments) {
      String name = event.getName();
      if (event.getReturnType() != void.class) {
        return Reflect.forward(listener, event, arguments);
      }
      if (name.equals("writeTestOutput")) {
        holdOutput(event, arguments[0]);
      } else if (!(name.equals("info") && gate.takeMarker(String.valueOf(arguments[0])))) {
        if (name.startsWith("test") && arguments.length == 1) {
          time(name, arguments[0]);
        }
        gate.event(() -> deliver(event, arguments));
      }
      return null;
    }

    private void holdOutput(Method event, Object entry) {
      gate.output(
          String.valueOf(Reflect.call(entry, "getLog")),
          Arrays.asList(Reflect.call(entry, "isStdOut"), Reflect.call(entry, "isNewLine")),
          () -> Reflect.forward(listener, event, entry),
          text -> {
            Reflect.set(entry, "log", text);
            Reflect.forward(listener, event, entry);
          });
    }

    /**
     * Where a provider gives no times, Surefire takes them on arrival, which holding would spoil.
     */
    private void time(String event, Object entry) {
      if (event.endsWith("Starting")) {
        testStart = System.nanoTime();
        setStart = event.equals("testSetStarting") ? testStart : setStart;
      } else if (Reflect.call(entry, "getElapsed") == null && !event.equals("testSkipped")) {
        Reflect.set(
            entry, "elapsed", millisSince(event.equals("testSetCompleted") ? setStart : testStart));
      }
    }
  }
}
