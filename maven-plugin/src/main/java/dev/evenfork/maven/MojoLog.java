package dev.evenfork.maven;

import dev.evenfork.fork.Reflect;
import java.lang.reflect.Method;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Takes the place of a mojo's logger. It starts by holding lines back, so that none prints twice if
 * we step aside after all.
 */
final class MojoLog implements Reflect.Handler {
  private final Object stock;
  private final List<Runnable> held = new ArrayList<>();
  private volatile Mode mode = Mode.HOLD;

  private enum Mode {
    HOLD,
    PASS,
    MUTE
  }

  MojoLog(Object mojo) {
    stock = Reflect.get(mojo, "logger");
    Object logger = Reflect.proxy(Reflect.field(mojo, "logger").getType(), this);
    Reflect.set(mojo, "logger", logger);
    Reflect.set(
        mojo,
        "consoleLogger",
        Reflect.create(Reflect.field(mojo, "consoleLogger").getType(), logger));
  }

  @Override
  public synchronized @Nullable Object answer(Method method, Object[] arguments) {
    if (mode == Mode.PASS || method.getReturnType() != void.class) {
      return Reflect.forward(stock, method, arguments);
    }
    if (mode == Mode.HOLD) {
      held.add(() -> Reflect.forward(stock, method, arguments));
    }
    return null;
  }

  /** Prints what was held, and all that follows. */
  synchronized void pass() {
    held.forEach(Runnable::run);
    forget();
    mode = Mode.PASS;
  }

  synchronized void forget() {
    held.clear();
  }

  void mute() {
    mode = Mode.MUTE;
  }
}
