package dev.evenfork.fork;

import org.jspecify.annotations.Nullable;

/**
 * A note that a fork puts among its results, on the build tool's own channel. Only that channel
 * keeps order with the results, so only a marker can tell the host whose results it is reading.
 */
public enum Marker {
  UNIT,
  CLASS,
  /** All of the unit's results so far are final. */
  FINAL,
  DONE;

  private static final Marker[] ALL = values();
  private static final String PREFIX = "\u0001evenfork ";

  String text(int value) {
    return PREFIX + name() + " " + value;
  }

  public static @Nullable Marker in(String text) {
    if (text.startsWith(PREFIX)) {
      for (Marker marker : ALL) {
        if (text.startsWith(marker.name(), PREFIX.length())) {
          return marker;
        }
      }
    }
    return null;
  }

  public static int valueIn(String text) {
    return Integer.parseInt(text.substring(text.lastIndexOf(' ') + 1));
  }
}
