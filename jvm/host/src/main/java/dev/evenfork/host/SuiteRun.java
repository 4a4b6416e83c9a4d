package dev.evenfork.host;

import dev.evenfork.fork.Message;
import java.io.File;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import java.util.stream.Collectors;

/** Carries out the core's orders for one suite. */
public final class SuiteRun {
  /** Long enough for a stopped fork's shutdown hooks, such as the one that writes coverage. */
  private static final long FORK_EXIT_MILLIS = 10_000;

  private final Core core;
  private final Message suite;
  private final Tool tool;
  private final Shelf shelf;
  private final StandIns standIns;
  private final Consumer<SuiteRun> whenOver;
  private final Map<Thread, Tool.Fork> live = new ConcurrentHashMap<>();
  private final Map<Integer, Throwable> errors = new ConcurrentHashMap<>();
  private final Set<Integer> timedOut = ConcurrentHashMap.newKeySet();
  private volatile int id = -1;
  private volatile boolean cancelled;

  SuiteRun(Core core, Message suite, Tool tool, Path scratch, Consumer<SuiteRun> whenOver) {
    this.core = core;
    this.suite = suite;
    this.tool = tool;
    this.whenOver = whenOver;
    shelf = new Shelf(scratch);
    standIns = new StandIns(scratch);
  }

  /** Runs the suite to its end. An interrupt cancels it, and is set again afterwards. */
  public Ruling run() {
    boolean interrupted = false;
    try {
      id = core.call(suite.as("run")).number("suite");
      while (true) {
        interrupted |= Thread.interrupted();
        if (interrupted || cancelled) {
          cancel();
        }
        Message order = core.call(about("next"));
        if (order.verb().equals("finish")) {
          return rule(order);
        }
        carryOut(order);
      }
    } finally {
      cancel();
      awaitForks();
      shelf.clear();
      whenOver.accept(this);
      if (interrupted) {
        Thread.currentThread().interrupt();
      }
    }
  }

  /** Adds the cleared failures to the XML reports, once the tool has written them. */
  public void markFlakes(File reports) {
    carryOut(core.call(about("mark-flakes").with("folder", reports)));
  }

  /** Stops all forks, and starts no more. */
  public void cancel() {
    cancelled = true;
    if (id >= 0) {
      core.call(about("cancel"));
    }
    live.values().forEach(Tool.Fork::stop);
  }

  void awaitForks() {
    try {
      for (Thread thread : live.keySet()) {
        thread.join(FORK_EXIT_MILLIS);
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }

  private void carryOut(Message order) {
    switch (order.verb()) {
      case "start":
        start(order);
        break;
      case "publish":
        shelf.publish(order.number("unit"), numbers(order, "withheld"));
        break;
      case "publish-slices":
        shelf.deliver(() -> tool.asOneClass(() -> publishEach(order.all("unit"))));
        break;
      case "discard":
        shelf.discard(order.number("unit"));
        break;
      case "info":
        tool.info(order.text("text"));
        break;
      case "warn":
        tool.warn(order.text("text"));
        break;
      default:
        break;
    }
  }

  private void publishEach(List<String> units) {
    units.forEach(unit -> shelf.publish(Integer.parseInt(unit), Collections.emptySet()));
  }

  private void start(Message order) {
    int forkId = order.number("fork");
    Gate gate =
        new Gate(
            shelf,
            order.flag("live") ? numbers(order, "muted") : null,
            unit -> core.call(new Message("delivered").with("fork", forkId).with("unit", unit)));
    Thread thread =
        new Thread(() -> runFork(forkId, order, gate), "evenfork-fork-" + order.number("number"));
    thread.setDaemon(true);
    thread.start();
  }

  private void runFork(int forkId, Message order, Gate gate) {
    try {
      Tool.Fork fork =
          tool.fork(
              order.number("number"),
              order.text("ticket"),
              order.all("jvm-arg"),
              order.flag("stand-ins") ? standIns : null,
              gate);
      live.put(Thread.currentThread(), fork);
      try {
        if (!cancelled && !fork.run()) {
          timedOut.add(forkId);
        }
      } finally {
        gate.close();
      }
    } catch (Throwable error) {
      errors.put(forkId, error);
    } finally {
      live.remove(Thread.currentThread());
      Message exit =
          new Message("exited").with("fork", forkId).with("failed", errors.containsKey(forkId));
      core.call(exit.with("timed-out", timedOut.contains(forkId)));
    }
  }

  private Ruling rule(Message finish) {
    List<Throwable> blamedErrors = new ArrayList<>();
    Set<Integer> blamed = numbers(finish, "blamed");
    for (int fork : blamed) {
      Throwable error = errors.get(fork);
      if (error != null) {
        blamedErrors.add(error);
      }
    }
    return new Ruling(finish, blamedErrors, blamed.stream().anyMatch(timedOut::contains));
  }

  private Message about(String verb) {
    return new Message(verb).with("suite", id);
  }

  private static Set<Integer> numbers(Message message, String key) {
    return message.all(key).stream()
        .map(Integer::valueOf)
        .collect(Collectors.toCollection(HashSet::new));
  }
}
