package dev.evenfork.host;

import dev.evenfork.fork.Classes;
import dev.evenfork.fork.Marker;
import java.util.Collections;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.IntConsumer;
import org.jspecify.annotations.Nullable;

/**
 * Stands between one fork and the build tool's reporters. It sorts the fork's events into units by
 * their markers, and holds them until the core rules on them; only final results pass at once.
 */
public final class Gate {
  private final Shelf shelf;
  private final IntConsumer onDelivered;

  /** If results are final, the classes whose results the tool already has. */
  private final @Nullable Set<Integer> muted;

  private HeldEvents held;
  private boolean inUnit;
  private boolean hadUnit;
  private int owner = Classes.NONE;

  Gate(Shelf shelf, @Nullable Set<Integer> muted, IntConsumer onDelivered) {
    this.shelf = shelf;
    this.muted = muted;
    this.onDelivered = onDelivered;
    held = shelf.newEvents();
  }

  /** Takes in a text if it is a marker, and says whether it was. */
  public synchronized boolean takeMarker(String text) {
    Marker marker = Marker.in(text);
    if (marker == null) {
      return false;
    }
    int value = Marker.valueIn(text);
    owner = marker == Marker.CLASS ? value : Classes.NONE;
    if (marker == Marker.UNIT) {
      // What a fork says as it starts shares the fate of its first unit.
      if (hadUnit) {
        publishHeldEvents();
      }
      if (muted == null) {
        shelf.put(value, held);
      }
      inUnit = true;
      hadUnit = true;
    } else if (marker == Marker.FINAL) {
      publishHeldEvents();
      shelf.put(value, held);
    } else if (marker == Marker.DONE) {
      held = shelf.newEvents();
      inUnit = false;
      onDelivered.accept(value);
    }
    return true;
  }

  /** Takes an event, as the action that gives it to the tool. */
  public synchronized void event(Runnable deliver) {
    if (muted == null) {
      held.add(owner, deliver);
    } else if (!muted.contains(owner)) {
      shelf.deliver(deliver);
    }
  }

  /**
   * Takes test output, which goes to disk if there is much of it.
   *
   * @param stream equal for pieces that differ in nothing but their text
   * @param deliverText gives the tool a piece like this one, with the text that it is handed
   */
  public synchronized void output(
      String text, Object stream, Runnable deliver, Consumer<String> deliverText) {
    if (muted != null || held.hasRoomFor(text)) {
      event(deliver);
    } else {
      held.spill(owner, text, stream, deliverText);
    }
  }

  synchronized void close() {
    // Events between and after units belong to no class, so there is nothing to confirm.
    if (hadUnit && !inUnit) {
      publishHeldEvents();
    } else if (!inUnit) {
      held.release();
    }
  }

  private void publishHeldEvents() {
    HeldEvents events = held;
    shelf.deliver(() -> events.replay(Collections.emptySet()));
    held = shelf.newEvents();
  }
}
