package dev.evenfork.fork.surefire;

import dev.evenfork.fork.Link;
import dev.evenfork.fork.Reflect;
import dev.evenfork.fork.Witness;
import dev.evenfork.fork.Witness.Outcome;
import java.lang.reflect.Method;
import org.apache.maven.surefire.api.report.ReportEntry;
import org.apache.maven.surefire.api.report.StackTraceWriter;
import org.jspecify.annotations.Nullable;

/** Shows the witness each result on its way to Surefire. */
final class ReportTap implements Reflect.Handler {
  private final Object listener;
  private final Link link;
  private final boolean interleaves;

  ReportTap(Object listener, Link link, boolean interleaves) {
    this.listener = listener;
    this.link = link;
    this.interleaves = interleaves;
  }

  @Override
  public @Nullable Object answer(Method event, Object[] arguments) {
    if (arguments.length == 0 || !(arguments[0] instanceof ReportEntry)) {
      return Reflect.forward(listener, event, arguments);
    }
    ReportEntry entry = (ReportEntry) arguments[0];
    synchronized (link) {
      if (interleaves) {
        link.enterOwnerOf(entry.getSourceName());
      }
      witness(event.getName(), entry);
      return Reflect.forward(listener, event, arguments);
    }
  }

  private void witness(String event, ReportEntry entry) {
    String test = entry.getSourceName() + "#" + entry.getName();
    switch (event) {
      case "testStarting":
        link.witness.started(test, entry.getSourceName(), entry.getName());
        break;
      case "testSucceeded":
        link.witness.ended(test, entry.getName(), Outcome.PASSED);
        break;
      case "testSkipped":
        link.witness.ended(test, entry.getName(), Outcome.SKIPPED);
        break;
      case "testAssumptionFailure":
        link.witness.ended(test, entry.getName(), Outcome.ASSUMED);
        break;
      case "testFailed":
      case "testError":
        link.witness.failed(test, entry.getName(), failureOf(entry));
        break;
      default:
        break;
    }
  }

  private static Witness.Failure failureOf(ReportEntry entry) {
    Witness.Failure failure = new Witness.Failure();
    failure.label = entry.getNameText();
    failure.className = entry.getSourceName();
    StackTraceWriter writer = entry.getStackTraceWriter();
    if (writer != null
        && writer.getThrowable() != null
        && writer.getThrowable().getTarget() != null) {
      failure.kind = writer.getThrowable().getTarget().getClass().getName();
      failure.message = writer.getThrowable().getMessage();
      failure.trace = writer.writeTraceToString();
    }
    return failure;
  }
}
