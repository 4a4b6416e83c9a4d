package dev.evenfork.host;

/** The reason for which a suite runs as it does in the stock build. */
public final class StepAside extends Exception {
  private static final long serialVersionUID = 1;

  public StepAside(String reason) {
    super(reason);
  }

  public String line(String suite) {
    return "evenfork " + suite + ": stepping aside, because " + getMessage();
  }
}
