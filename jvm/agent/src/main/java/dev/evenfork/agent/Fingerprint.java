package dev.evenfork.agent;

import java.lang.ref.Reference;
import java.lang.reflect.Array;
import java.lang.reflect.Field;
import java.util.ArrayDeque;
import java.util.Arrays;
import java.util.Collection;
import java.util.Deque;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.TimeZone;
import org.jspecify.annotations.Nullable;

/**
 * A digest of all that is reachable from one object. It reads fields only: it runs none of the
 * project's code, and iterates no collection that another thread may hold or change.
 */
final class Fingerprint {
  private static final int MOST_OBJECTS = 200_000;
  private static final int DEEPEST = 64;

  /** So many elements of a primitive array cost as much as an object. */
  private static final int ELEMENTS_PER_OBJECT = 64;

  private final IdentityHashMap<Object, Long> visited = new IdentityHashMap<>();
  private int size;
  private int depth;
  private boolean canChange;
  private boolean metACache;

  int size() {
    return size;
  }

  boolean canChange() {
    return canChange;
  }

  /** Whether it has left out something that may hold results. */
  boolean metACache() {
    return metACache;
  }

  long of(@Nullable Object object) {
    if (object == null) {
      return 0;
    }
    if (++size > MOST_OBJECTS || depth == DEEPEST) {
      canChange = true;
      metACache = true;
      return 0;
    }
    try {
      return object.getClass().isArray() ? visit(object, null) : ofInstance(object);
    } catch (ReflectiveOperationException e) {
      throw new IllegalStateException(e);
    }
  }

  private long ofInstance(Object object) throws ReflectiveOperationException {
    Shape shape = Shape.of(object);
    metACache |= shape.isCache;
    switch (shape.kind) {
      case BENIGN:
        return 0;
      case VALUE:
        return mix(1, object.hashCode());
      case MUTABLE_VALUE:
        canChange = true;
        return mix(1, object.hashCode());
      case TEXT:
        return mix(1, object.toString().hashCode());
      case BUFFER:
        canChange = true;
        String text = object.toString();
        size += text.length() / ELEMENTS_PER_OBJECT;
        return text.hashCode();
      case TIME_ZONE:
        return mix(1, ((TimeZone) object).getID().hashCode());
      case THREAD_LOCAL:
        canChange = true;
        return ofThreadLocal(object);
      case OPAQUE:
        return mix(1, System.identityHashCode(object));
      case FIELDS:
        return visit(object, shape);
    }
    throw new AssertionError(shape.kind);
  }

  private long visit(Object object, @Nullable Shape shape) throws IllegalAccessException {
    Long known = visited.putIfAbsent(object, 0L);
    if (known != null) {
      return known;
    }
    depth++;
    long digest = shape == null ? ofArray(object) : ofFields(object, shape) + ofElements(object);
    depth--;
    visited.put(object, digest);
    return digest;
  }

  private long ofArray(Object array) {
    int length = Array.getLength(array);
    canChange |= length > 0;
    if (!(array instanceof Object[])) {
      size += length / ELEMENTS_PER_OBJECT;
      return mix(1, Arrays.deepHashCode(new Object[] {array}));
    }
    long digest = 0;
    for (int i = 0; i < length && size <= MOST_OBJECTS; i++) {
      digest += mix(i + 1, of(((Object[]) array)[i]));
    }
    return digest;
  }

  private long ofFields(Object object, Shape shape) throws IllegalAccessException {
    canChange |= shape.hasMutableField;
    long digest = object instanceof Enum ? ((Enum<?>) object).name().hashCode() : 0;
    for (Field field : shape.fields) {
      Object value = field.get(object);
      digest = mix(1, digest) + (field.getType().isPrimitive() ? value.hashCode() : of(value));
    }
    return mix(1, digest + shape.nameDigest);
  }

  /** The sum of a JDK collection's elements, which its capacity and its history do not affect. */
  private long ofElements(Object collection) throws IllegalAccessException {
    long digest = 0;
    Deque<Object> parts = new ArrayDeque<>();
    for (Object part = collection; part != null && size <= MOST_OBJECTS; part = parts.poll()) {
      if (part instanceof Object[]) {
        Object[] slots = (Object[]) part;
        size += slots.length / ELEMENTS_PER_OBJECT;
        for (int i = 0; i < slots.length; i++) {
          long element = ofElement(slots[i], parts);
          digest += collection instanceof List ? mix(i + 1, element) : element;
        }
        continue;
      }
      for (Field field : Shape.of(part).structure) {
        Object next = field.get(part);
        if (next instanceof Object[]) {
          parts.add(next);
        } else {
          digest += ofElement(next, parts);
        }
      }
    }
    return digest;
  }

  /** A node is queued rather than entered, since chains of them can be of any length. */
  private long ofElement(@Nullable Object next, Deque<Object> parts) throws IllegalAccessException {
    if (next == null || next.getClass().isArray() || !Shape.of(next).isStructure) {
      return of(next);
    }
    if (visited.putIfAbsent(next, 0L) != null) {
      return 0;
    }
    size++;
    parts.add(next);
    return ofFields(next, Shape.of(next));
  }

  /** Its value on the thread that runs the tests. Asking for it would create one. */
  private long ofThreadLocal(Object local) throws ReflectiveOperationException {
    Object value = ThreadLocals.valueOf(local);
    // What one with an initial value holds is as a rule a scratch object, made on first use.
    boolean isScratch =
        local.getClass() != ThreadLocal.class
            && local.getClass() != InheritableThreadLocal.class
            && value != null
            && !(value instanceof Collection || value instanceof Map)
            && Shape.of(value).kind != Shape.Kind.VALUE;
    return isScratch ? 0 : of(value);
  }

  /** Scrambles a digest for its place. Nothing stays nothing. */
  private static long mix(long place, long digest) {
    long mixed = digest * (2 * place + 1) * 0x9E3779B97F4A7C15L;
    return (mixed ^ (mixed >>> 29)) * 0xBF58476D1CE4E5B9L;
  }

  private static final class ThreadLocals {
    private static final Field OWN = field("java.lang.Thread", "threadLocals");
    private static final Field INHERITED = field("java.lang.Thread", "inheritableThreadLocals");
    private static final Field TABLE = field("java.lang.ThreadLocal$ThreadLocalMap", "table");
    private static final Field VALUE = field("java.lang.ThreadLocal$ThreadLocalMap$Entry", "value");

    static @Nullable Object valueOf(Object local) throws IllegalAccessException {
      Field maps = local instanceof InheritableThreadLocal ? INHERITED : OWN;
      Object map = maps.get(Recorder.testThread());
      for (Object entry : map == null ? new Object[0] : (Object[]) TABLE.get(map)) {
        if (entry != null && ((Reference<?>) entry).get() == local) {
          return VALUE.get(entry);
        }
      }
      return null;
    }

    private static Field field(String owner, String name) {
      try {
        return Modules.accessible(Class.forName(owner).getDeclaredField(name));
      } catch (ReflectiveOperationException e) {
        throw new IllegalStateException(e);
      }
    }
  }
}
