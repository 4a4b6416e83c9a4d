package dev.evenfork.host;

import java.nio.file.Path;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/** A suite's held results, by unit. All that reaches the tool passes here, one unit at a time. */
final class Shelf {
  private final Path scratch;
  private final Map<Integer, HeldEvents> units = new ConcurrentHashMap<>();

  Shelf(Path scratch) {
    this.scratch = scratch;
  }

  HeldEvents newEvents() {
    return new HeldEvents(scratch);
  }

  void put(int unit, HeldEvents events) {
    units.put(unit, events);
  }

  synchronized void deliver(Runnable events) {
    events.run();
  }

  void publish(int unit, Set<Integer> withheld) {
    HeldEvents events = units.remove(unit);
    if (events != null) {
      deliver(() -> events.replay(withheld));
    }
  }

  void discard(int unit) {
    HeldEvents events = units.remove(unit);
    if (events != null) {
      events.release();
    }
  }

  void clear() {
    units.keySet().forEach(this::discard);
  }
}
