package dev.evenfork.fork;

import java.util.List;

/** What the core hands a fork. */
public final class Unit {
  final int id;
  public final Classes classes;

  /** Its results are final, so the tool's failure limit applies to them. */
  public final boolean live;

  /** Each class's results are final when it ends, until a test fails or an assumption does. */
  final boolean streams;

  /** Engines that find their tests without being asked run with this unit, and with no other. */
  public final boolean carrier;

  /** If not empty, the only classes and {@code Class#method}s to run. */
  public final List<String> only;

  /** Other forks may join its class, if this fork finds nothing against that. */
  public final boolean sliceable;

  /** Another fork is running its class, and this one is to claim some of the methods. */
  public final boolean joins;

  private final List<String> setUps;

  Unit(Message message) {
    id = message.number("unit");
    classes = new Classes(message);
    live = message.flag("live");
    streams = message.flag("streams");
    carrier = message.flag("carrier");
    only = message.all("only");
    sliceable = message.flag("sliceable");
    joins = message.flag("joins");
    setUps = message.all("set-up");
  }

  /** Every class to give to the framework, with those that hold only a suite's set-up. */
  public List<String> classNames() {
    List<String> names = classes.members();
    names.addAll(setUps);
    return names;
  }
}
