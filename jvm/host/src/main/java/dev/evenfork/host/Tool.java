package dev.evenfork.host;

import java.util.List;
import org.jspecify.annotations.Nullable;

/** What a plugin does for one suite when the core says so. */
public interface Tool {
  /**
   * Makes a fork without starting it.
   *
   * @param ticket lets the fork reach the core; it must not appear on a command line
   * @param standIns if given, the fork gets them in place of the folders on its class path
   * @param gate where the fork's results go
   */
  Fork fork(
      int number, String ticket, List<String> jvmArgs, @Nullable StandIns standIns, Gate gate);

  /** Runs an action that delivers the slices of a class, and reports them as one class. */
  void asOneClass(Runnable deliverSlices);

  void info(String text);

  void warn(String text);

  /** One test JVM, started by the build tool's own machinery. */
  interface Fork {
    /**
     * Runs until the JVM has exited and all of its results are through the gate.
     *
     * @return false if the tool's own time limit ended it
     * @throws Exception the tool's own error, if it ended badly
     */
    boolean run() throws Exception;

    /** Ends the JVM from another thread. */
    void stop();
  }
}
