package dev.evenfork.fork;

import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/** Times each test that the build tool hears of, and tells the core how it ended. */
public final class Witness {
  private static final int LONGEST_TEXT = 16_000;

  private final Link link;
  private final Clocks clocks;
  private final @Nullable Tracker tracker;
  private final Map<Object, long[]> starts = new ConcurrentHashMap<>();
  private volatile boolean assuming;
  private volatile @Nullable String invocation;

  public enum Outcome {
    PASSED,
    SKIPPED,
    ASSUMED,
    FAILED
  }

  Witness(Link link, Clocks clocks, @Nullable Tracker tracker) {
    this.tracker = tracker;
    this.link = link;
    this.clocks = clocks;
  }

  /** While set, a skip is a failed assumption, which not every tool tells apart. */
  public void setAssuming(boolean assuming) {
    this.assuming = assuming;
  }

  /** While set, the test that ends is this invocation of a parameterized method. */
  public void setInvocation(@Nullable String invocation) {
    this.invocation = invocation;
  }

  public void started(Object test, @Nullable Object className, @Nullable Object name) {
    if (tracker != null) {
      tracker.testStarted(className, name);
    }
    starts.put(test, new long[] {clocks.wall(), clocks.cpu()});
  }

  public void ended(Object test, @Nullable Object name, Outcome outcome) {
    Outcome told = outcome == Outcome.SKIPPED && assuming ? Outcome.ASSUMED : outcome;
    link.report(describe(test, name, told), told);
  }

  public void failed(Object test, @Nullable Object name, Failure failure) {
    Message message = describe(test, name, Outcome.FAILED);
    message.with("label", failure.label).with("class-name", failure.className);
    message.with("kind", failure.kind).with("message", shortened(failure.message));
    link.report(message.with("trace", shortened(failure.trace)), Outcome.FAILED);
  }

  private Message describe(Object test, @Nullable Object name, Outcome outcome) {
    long[] now = {clocks.wall(), clocks.cpu()};
    long[] start = starts.getOrDefault(test, now);
    if (starts.remove(test) != null && tracker != null) {
      tracker.testEnded();
    }
    return new Message("test")
        .with("name", shortened(name))
        .with("invocation", invocation)
        .with("outcome", outcome)
        .with("at", start[0])
        .with("wall", now[0] - start[0])
        .with("cpu", now[1] - start[1]);
  }

  private static String shortened(@Nullable Object value) {
    String text = value == null ? "" : value.toString();
    return text.substring(0, Math.min(text.length(), LONGEST_TEXT));
  }

  /** What the XML report needs if the failure is cleared. */
  public static final class Failure {
    public @Nullable Object label;
    public @Nullable Object className;
    public @Nullable Object kind;
    public @Nullable Object message;
    public @Nullable Object trace;
  }
}
