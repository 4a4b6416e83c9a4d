package dev.evenfork.agent;

import java.util.Collection;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/** The system properties, or the environment. */
final class Setting {
  static final Setting PROPERTIES = new Setting("property ");
  static final Setting VARIABLES = new Setting("env ");

  private final String kind;
  private final Map<String, Resource> entries = new ConcurrentHashMap<>();

  private Setting(String kind) {
    this.kind = kind;
  }

  /** One that is new was unset when {@link #all} was last called, so its digest starts at 0. */
  Resource named(String key) {
    Resource entry = entries.get(key);
    return entry != null ? entry : entries.computeIfAbsent(key, Entry::new);
  }

  /** Tests can change any of them unseen, through the map that holds them or by reflection. */
  Collection<Resource> all() {
    for (Object key : current().keySet().toArray()) {
      named(String.valueOf(key));
    }
    return entries.values();
  }

  private Map<?, ?> current() {
    return equals(PROPERTIES) ? System.getProperties() : System.getenv();
  }

  private final class Entry extends Resource {
    private final String key;

    Entry(String key) {
      super(kind + key);
      this.key = key;
    }

    @Override
    long digest() {
      Object value = current().get(key);
      return value instanceof String ? (1L << 32) + value.hashCode() : value == null ? 0 : 1;
    }
  }
}
