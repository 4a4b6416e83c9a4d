package dev.evenfork.gradle;

import dev.evenfork.fork.Reflect;
import dev.evenfork.fork.gradle.OutputEvents;
import dev.evenfork.host.Gate;
import java.lang.reflect.Method;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import org.gradle.api.tasks.testing.TestOutputEvent;
import org.jspecify.annotations.Nullable;

/** Leads every fork's events through its gate to Gradle's result processor. */
final class GradleResults implements AutoCloseable {
  private final Object processor;
  private final List<Worker> reported = new CopyOnWriteArrayList<>();

  private @Nullable JoinedClass joined;

  GradleResults(Object processor) {
    this.processor = processor;
  }

  boolean hasReported() {
    return !reported.isEmpty();
  }

  void asOneClass(Runnable deliverSlices) {
    JoinedClass whole = new JoinedClass(processor);
    joined = whole;
    try {
      deliverSlices.run();
      whole.complete();
    } finally {
      joined = null;
    }
  }

  /** A result processor for one fork. */
  Object behind(Gate gate, Class<?> processorType) {
    return Reflect.proxy(processorType, new Worker(gate));
  }

  /**
   * Gradle refuses a class's events once its worker has completed, so the workers complete last.
   */
  @Override
  public void close() {
    reported.forEach(Worker::complete);
  }

  /** The suite that Gradle shows for a fork. One with nothing to publish never appears. */
  private final class Worker implements Reflect.Handler {
    private final Gate gate;
    private volatile Object @Nullable [] start;
    private volatile @Nullable Object id;
    private volatile @Nullable Object completion;
    private boolean isReported;

    Worker(Gate gate) {
      this.gate = gate;
    }

    @Override
    public @Nullable Object answer(Method event, Object[] arguments) {
      if (start == null && event.getName().equals("started")) {
        start = arguments;
        id = Reflect.ask(arguments[0], "getId");
      } else if (event.getName().equals("completed") && arguments[0].equals(id)) {
        completion = arguments[1];
      } else if (event.getName().equals("output")) {
        holdOutput(event, arguments[0], (TestOutputEvent) arguments[1]);
      } else {
        gate.event(() -> deliver(event, arguments));
      }
      return null;
    }

    private void holdOutput(Method event, Object test, TestOutputEvent output) {
      if (!gate.takeMarker(output.getMessage())) {
        gate.output(
            output.getMessage(),
            Arrays.asList(test, output.getDestination()),
            () -> deliver(event, test, output),
            text -> deliver(event, test, OutputEvents.like(output, text)));
      }
    }

    private void deliver(Method event, Object... arguments) {
      Object[] started = start;
      if (!isReported && started != null) {
        isReported = true;
        reported.add(this);
        Reflect.call(processor, "started", started);
      }
      if (joined != null) {
        joined.deliver(event, arguments);
      } else {
        Reflect.forward(processor, event, arguments);
      }
    }

    void complete() {
      Object event = completion;
      if (event == null) {
        // The JVM died before it could say so.
        Class<?> type =
            Reflect.type(Gate.class.getClassLoader(), GradleExecuter.TESTING + "TestCompleteEvent");
        event = Reflect.create(type, System.currentTimeMillis());
      }
      Reflect.call(processor, "completed", id, event);
    }
  }
}
