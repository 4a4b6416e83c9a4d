package dev.evenfork.host;

import dev.evenfork.fork.Message;
import java.util.function.Consumer;

/** The build tool's log, for lines that belong to no running suite. */
public final class Console {
  private final Consumer<String> info;
  private final Consumer<String> warn;

  public Console(Consumer<String> info, Consumer<String> warn) {
    this.info = info;
    this.warn = warn;
  }

  void print(Message answer) {
    answer.all("warn").forEach(warn);
    answer.all("info").forEach(info);
  }
}
