package dev.evenfork.host;

import dev.evenfork.fork.Message;
import java.util.List;

/** How a suite ended, beyond the results that the build tool has been given. */
public final class Ruling {
  /** Each fails the build, whatever its settings. */
  public final List<String> faults;

  /** Each counts as a test failure, which the build may be set to ignore. */
  public final List<String> failures;

  /** The tool's own errors from forks whose end was confirmed. */
  public final List<Throwable> errors;

  public final boolean timedOut;
  public final boolean cancelled;

  /** How many failures were cleared. */
  public final int flakes;

  /** How many classes were diagnosed or explained. */
  public final int answered;

  /** Whether selection has left classes out, and how many tests those have. */
  public final boolean isPartial;

  public final int leftOut;

  Ruling(Message finish, List<Throwable> errors, boolean timedOut) {
    this.errors = errors;
    this.timedOut = timedOut;
    faults = finish.all("fault");
    failures = finish.all("failure");
    cancelled = finish.flag("cancelled");
    flakes = finish.number("flakes");
    isPartial = finish.flag("is-partial");
    leftOut = finish.number("left-out");
    answered = finish.number("answered");
  }
}
