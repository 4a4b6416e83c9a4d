package dev.evenfork.host;

/** A setting that the user has to correct. Its message names the place and the remedy. */
public final class BadInput extends RuntimeException {
  private static final long serialVersionUID = 1;

  public BadInput(String message) {
    super(message);
  }
}
