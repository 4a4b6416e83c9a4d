package dev.evenfork.agent;

import java.util.ArrayList;
import java.util.List;

/** Something that tests can share. One without state, such as a port, is only ever used. */
class Resource {
  /** Its kind, a space, and what tells it from the others of that kind. */
  final String name;

  /** Its touches by the running class, in order. Guarded by the recorder's lock. */
  final List<Touch> touches = new ArrayList<>();

  /** Its digest when it was last looked at. */
  volatile long known;

  /** Its digest before any test of this JVM. */
  volatile long initial;

  Resource(String name) {
    this.name = name;
  }

  long digest() {
    return 0;
  }

  /** Takes its present state for the one that every JVM starts with. */
  final void startAfresh() {
    initial = digest();
    known = initial;
  }

  /** Called before a test's first write. */
  void beforeWrite() {}

  /** Whether a test can change it without a write that the agent sees. */
  boolean changesWhenRead() {
    return false;
  }

  /** Too large to look at after each test, so only its class answers for a change. */
  boolean isCostly() {
    return false;
  }
}
