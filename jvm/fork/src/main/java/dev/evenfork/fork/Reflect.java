package dev.evenfork.fork;

import java.lang.reflect.Constructor;
import java.lang.reflect.Executable;
import java.lang.reflect.Field;
import java.lang.reflect.InvocationHandler;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Reaches into a build tool by name. A missing member raises {@link Mismatch}; whatever the tool
 * itself throws passes through unchanged.
 */
public final class Reflect {
  private static final ClassValue<Map<String, List<Method>>> METHODS =
      new ClassValue<Map<String, List<Method>>>() {
        @Override
        protected Map<String, List<Method>> computeValue(Class<?> type) {
          List<Method> all = new ArrayList<>();
          for (Class<?> owner = type; owner != null; owner = owner.getSuperclass()) {
            all.addAll(Arrays.asList(owner.getDeclaredMethods()));
          }
          all.addAll(Arrays.asList(type.getMethods()));
          Map<String, List<Method>> byName = new HashMap<>();
          for (Method method : all) {
            byName.computeIfAbsent(method.getName(), name -> new ArrayList<>()).add(method);
          }
          return byName;
        }
      };

  private Reflect() {}

  /** The tool is not built the way that we know it. */
  public static final class Mismatch extends RuntimeException {
    private static final long serialVersionUID = 1;

    Mismatch(String missing) {
      super(missing);
    }
  }

  /** Answers the calls on a proxy. */
  public interface Handler {
    @Nullable Object answer(Method method, Object[] arguments) throws Throwable;
  }

  public static Class<?> type(ClassLoader loader, String name) {
    try {
      return Class.forName(name, false, loader);
    } catch (ClassNotFoundException e) {
      throw new Mismatch(name + " is missing");
    }
  }

  /** Checks that a type has these fields, and these methods, which are written {@code name()}. */
  public static void require(Class<?> type, String... members) {
    for (String member : members) {
      if (!has(type, member)) {
        throw new Mismatch(type.getName() + " has no " + member);
      }
    }
  }

  public static boolean has(Class<?> type, String member) {
    return member.endsWith("()")
        ? METHODS.get(type).containsKey(member.substring(0, member.length() - 2))
        : findField(type, member) != null;
  }

  public static Field field(Object target, String name) {
    Field field = findField(target.getClass(), name);
    if (field == null) {
      throw new Mismatch(target.getClass().getName() + " has no " + name);
    }
    field.setAccessible(true);
    return field;
  }

  private static @Nullable Field findField(Class<?> type, String name) {
    for (Class<?> owner = type; owner != null; owner = owner.getSuperclass()) {
      for (Field field : owner.getDeclaredFields()) {
        if (field.getName().equals(name)) {
          return field;
        }
      }
    }
    return null;
  }

  public static @Nullable Object getOrNull(Object target, String name) {
    try {
      return field(target, name).get(target);
    } catch (IllegalAccessException e) {
      throw new Mismatch(e.toString());
    }
  }

  public static Object get(Object target, String name) {
    return Objects.requireNonNull(getOrNull(target, name), name);
  }

  public static void set(Object target, String name, @Nullable Object value) {
    try {
      field(target, name).set(target, value);
    } catch (IllegalAccessException e) {
      throw new Mismatch(e.toString());
    }
  }

  /** Calls a method of an object, or a static one of a {@link Class}. */
  public static @Nullable Object call(Object target, String name, @Nullable Object... arguments) {
    Class<?> type = target instanceof Class ? (Class<?>) target : target.getClass();
    return forward(target, method(type, name, arguments), arguments);
  }

  private static Method method(Class<?> type, String name, @Nullable Object... arguments) {
    for (Method method : METHODS.get(type).getOrDefault(name, new ArrayList<>())) {
      if (accepts(method, arguments)) {
        return method;
      }
    }
    throw new Mismatch(type.getName() + " has no " + name + "()");
  }

  /** Like {@link #call}, for a method that always has an answer. */
  public static Object ask(Object target, String name, @Nullable Object... arguments) {
    return Objects.requireNonNull(call(target, name, arguments), name);
  }

  /** Asks through a public type, since on the module path the target's own class may be closed. */
  public static Object askAs(Class<?> type, Object target, String name) {
    return Objects.requireNonNull(forward(target, method(type, name)), name);
  }

  public static @Nullable Object forward(
      Object target, Method method, @Nullable Object... arguments) {
    try {
      method.setAccessible(true);
      return method.invoke(target, arguments);
    } catch (ReflectiveOperationException e) {
      throw unwrapped(e);
    }
  }

  public static Object create(Class<?> type, @Nullable Object... arguments) {
    for (Constructor<?> constructor : type.getDeclaredConstructors()) {
      if (accepts(constructor, arguments)) {
        try {
          constructor.setAccessible(true);
          return constructor.newInstance(arguments);
        } catch (ReflectiveOperationException e) {
          throw unwrapped(e);
        }
      }
    }
    throw new Mismatch(type.getName() + " has no such constructor");
  }

  private static boolean accepts(Executable member, @Nullable Object[] arguments) {
    Class<?>[] types = member.getParameterTypes();
    boolean accepts = types.length == arguments.length;
    for (int i = 0; accepts && i < types.length; i++) {
      Object argument = arguments[i];
      accepts =
          types[i].isPrimitive()
              ? argument instanceof Number || argument instanceof Boolean
              : argument == null || types[i].isInstance(argument);
    }
    return accepts;
  }

  public static <T> T proxy(Class<T> type, Handler handler, Class<?>... moreTypes) {
    Class<?>[] types = Arrays.copyOf(moreTypes, moreTypes.length + 1);
    types[moreTypes.length] = type;
    InvocationHandler dispatch =
        (proxy, method, arguments) ->
            method.getDeclaringClass() == Object.class
                ? identity(proxy, method, arguments)
                : handler.answer(method, arguments == null ? new Object[0] : arguments);
    return type.cast(Proxy.newProxyInstance(type.getClassLoader(), types, dispatch));
  }

  @SuppressWarnings("ReferenceEquality")
  private static Object identity(Object proxy, Method method, Object[] arguments) {
    switch (method.getName()) {
      case "equals":
        return proxy == arguments[0];
      case "hashCode":
        return System.identityHashCode(proxy);
      default:
        return "evenfork proxy";
    }
  }

  /** Throws a checked exception where none is declared, as the tool's own code path would. */
  @SuppressWarnings("unchecked")
  public static <T extends Throwable> RuntimeException rethrow(Throwable thrown) throws T {
    throw (T) thrown;
  }

  private static RuntimeException unwrapped(ReflectiveOperationException e) {
    Throwable cause = e instanceof InvocationTargetException ? e.getCause() : null;
    return cause == null ? new Mismatch(e.toString()) : rethrow(cause);
  }
}
