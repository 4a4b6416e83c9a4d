package dev.evenfork.agent;

import java.lang.ref.WeakReference;
import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Queue;
import java.util.Set;
import java.util.WeakHashMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import org.jspecify.annotations.Nullable;

/** A static field, with all that is reachable from it. */
final class StaticField extends Resource {
  private static final int COSTLY_OBJECTS = 2_000;

  /** Kept with their class, so that they keep no class loader alive. */
  private static final ClassValue<Map<String, Optional<StaticField>>> BY_CLASS =
      new ClassValue<Map<String, Optional<StaticField>>>() {
        @Override
        protected Map<String, Optional<StaticField>> computeValue(Class<?> type) {
          return new ConcurrentHashMap<>();
        }
      };

  private static final Queue<WeakReference<StaticField>> all = new ConcurrentLinkedQueue<>();

  /** Reading a field of theirs could wait for a thread that waits for us. */
  private static final Set<Class<?>> INITIALISING =
      Collections.synchronizedSet(Collections.newSetFromMap(new WeakHashMap<>()));

  private final Field field;
  private final Set<Site> sites = ConcurrentHashMap.newKeySet();
  private volatile boolean isFrozen;
  private volatile boolean isCostly;
  private volatile boolean holdsACache;

  /** Lazy initialization gave it this digest, which so counts as that of null. */
  private volatile long lazyDigest;

  private StaticField(String name, Field field) {
    super(name);
    this.field = field;
  }

  /** There is none for a field that is benign. */
  static @Nullable StaticField of(Field field) throws ReflectiveOperationException {
    Class<?> owner = field.getDeclaringClass();
    Map<String, Optional<StaticField>> fields = BY_CLASS.get(owner);
    if (!fields.containsKey(field.getName())) {
      Optional<StaticField> made = Optional.ofNullable(create(owner, field.getName()));
      if (fields.putIfAbsent(field.getName(), made) == null && made.isPresent()) {
        all.add(new WeakReference<>(made.get()));
      }
    }
    return fields.getOrDefault(field.getName(), Optional.empty()).orElse(null);
  }

  private static @Nullable StaticField create(Class<?> owner, String fieldName)
      throws ReflectiveOperationException {
    String name = "field " + owner.getName() + "#" + fieldName;
    Origin origin = Origin.of(owner.getProtectionDomain());
    boolean isRecorded =
        origin == null
            ? JdkHook.isGlobal(owner.getName().replace('.', '/'), fieldName)
            : !origin.isBenign(owner.getName()) && !fieldName.startsWith("$");
    if (!isRecorded || Benign.covers(name) || Bookkeeping.isBenign(owner.getName(), fieldName)) {
      return null;
    }
    // A copy of our own, so that a test's stays as inaccessible as it was.
    StaticField state =
        new StaticField(name, Modules.accessible(owner.getDeclaredField(fieldName)));
    state.startAfresh();
    return state;
  }

  /** Those that are still loaded and can change. */
  static List<StaticField> all() {
    List<StaticField> alive = new ArrayList<>();
    for (WeakReference<StaticField> reference : all) {
      StaticField state = reference.get();
      if (state != null && !state.isConstant()) {
        alive.add(state);
      }
    }
    return alive;
  }

  static void noteInitialising(Class<?> type) {
    INITIALISING.add(type);
  }

  /** What a class's initializer has done to its own fields is no test's doing. */
  static void noteInitialised(Class<?> initialised) {
    INITIALISING.remove(initialised);
    for (Optional<StaticField> found : BY_CLASS.get(initialised).values()) {
      if (found.isPresent()) {
        StaticField state = found.get();
        state.startAfresh();
        Recorder.forget(state);
        state.sites.forEach(Site::rearm);
      }
    }
  }

  void noteSite(Site site) {
    sites.add(site);
  }

  void noteLazyValue() {
    lazyDigest = 0;
    lazyDigest = digest();
    // The JDK's defaults come from the JVM's set-up, whichever class asks first.
    if (field.getDeclaringClass().getClassLoader() != null) {
      Inputs.fill(name);
    }
  }

  boolean holdsACache() {
    return holdsACache;
  }

  /** Nothing that it leads to can change. */
  boolean isConstant() {
    return isFrozen;
  }

  @Override
  long digest() {
    if (INITIALISING.contains(field.getDeclaringClass())) {
      return known;
    }
    Object value;
    try {
      value = field.get(null);
    } catch (IllegalAccessException | LinkageError initialiserFailed) {
      return known;
    }
    Fingerprint fingerprint = new Fingerprint();
    long digest = value == null ? 0 : 1 + fingerprint.of(value);
    // System.out changes although it is final.
    isFrozen =
        Modifier.isFinal(field.getModifiers())
            && !fingerprint.canChange()
            && !field.getDeclaringClass().equals(System.class);
    holdsACache = fingerprint.metACache();
    isCostly = fingerprint.size() > COSTLY_OBJECTS;
    return digest == lazyDigest ? 0 : digest;
  }

  @Override
  boolean changesWhenRead() {
    return true;
  }

  @Override
  boolean isCostly() {
    return isCostly;
  }
}
