package dev.evenfork.agent;

/** How a test uses a resource. */
enum Access {
  READ,
  /** What the resource held before does not matter. */
  OVERWRITE,
  /** A write that builds on what it held. */
  UPDATE
}
