package dev.evenfork.fork.gradle;

import dev.evenfork.fork.Reflect;
import java.io.Serializable;
import java.lang.reflect.InvocationHandler;
import java.lang.reflect.Method;
import java.util.HashMap;
import org.jspecify.annotations.Nullable;

/** Travels to a Gradle worker in place of the factory for its test processor. */
public final class PullingFactory implements InvocationHandler, Serializable {
  /** Fixed, because Gradle rewrites this class in the daemon but not in the worker. */
  private static final long serialVersionUID = 1;

  private final Serializable stock;
  private final String ticket;

  /** The folder that each stand-in on the worker's class path leads to. */
  public final HashMap<String, String> folders = new HashMap<>();

  public PullingFactory(Serializable stock, String ticket) {
    this.stock = stock;
    this.ticket = ticket;
  }

  @Override
  public @Nullable Object invoke(Object proxy, Method create, Object[] services) {
    if (create.getDeclaringClass() == Object.class) {
      return Reflect.forward(this, create, services);
    }
    return Reflect.proxy(
        create.getReturnType(), new PullingProcessor(stock, create, services, ticket, folders));
  }
}
