package dev.evenfork.agent;

import java.lang.ref.WeakReference;
import java.lang.reflect.Field;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.WeakHashMap;
import org.jspecify.annotations.Nullable;

/** What a probe stands for. All probes for the same thing share a site. */
final class Site {
  private static final int MOST_SITES = 1 << 20;

  /** By number: the site has nothing new to say for now. */
  static final boolean[] SILENT = new boolean[MOST_SITES];

  private static final List<Site> all = new ArrayList<>();
  private static final Map<@Nullable ClassLoader, Map<String, Site>> byLoader = new WeakHashMap<>();

  private static final ClassValue<String> INPUTS =
      new ClassValue<String>() {
        @Override
        protected String computeValue(Class<?> type) {
          Origin origin = Origin.of(type.getProtectionDomain());
          return origin == null || origin.isBenign(type.getName())
              ? Inputs.NOTHING
              : origin.inputOf(type.getName());
        }
      };

  enum Kind {
    CODE,
    /** The code of those of a class's methods that have one name. */
    METHOD,
    /** The code of a resource bundle, which the JDK keeps. */
    BUNDLE,
    /** A framework's store, in which one class can leave objects for another. */
    STORE,
    LITERAL,
    INITIALISING,
    INITIALISED,
    READ,
    WRITE
  }

  private final int number;
  private final Kind kind;
  private final String owner;

  /** The field's name; for code, what it counts as in {@link Inputs}. */
  private final String member;

  /** Weak, like the field, since tests check that class loaders can be collected. */
  private final WeakReference<@Nullable ClassLoader> loader;

  private volatile @Nullable WeakReference<StaticField> field;

  /** The input for the class that declares the field. */
  private volatile @Nullable String declarer;

  private Site(int number, Kind kind, @Nullable ClassLoader loader, String owner, String member) {
    this.number = number;
    this.kind = kind;
    this.loader = new WeakReference<>(loader);
    this.owner = owner;
    this.member = member;
  }

  static int ofCode(Kind kind, Origin origin, String internalName) {
    String className = internalName.replace('/', '.');
    return of(kind, null, origin.codeOf(className), origin.inputOf(className));
  }

  static int ofMethod(String className, String method) {
    return of(Kind.METHOD, null, className, inputOfMethod(className, method));
  }

  /** A method that is under way has passed its probe, and yet counts for the class that starts. */
  static void noteUnderWay(StackTraceElement frame) {
    String input = inputOfMethod(frame.getClassName(), frame.getMethodName());
    if (hasMethod(frame.getClassName(), input)) {
      Inputs.note(input);
    }
  }

  private static synchronized boolean hasMethod(String className, String input) {
    return byLoader
        .getOrDefault(null, Collections.emptyMap())
        .containsKey(key(Kind.METHOD, className, input));
  }

  private static String inputOfMethod(String className, String method) {
    return Inputs.METHOD + className + ";" + method;
  }

  private static String key(Kind kind, String owner, String name) {
    return kind + " " + owner + " " + name;
  }

  static synchronized int of(Kind kind, @Nullable ClassLoader loader, String owner, String name) {
    Map<String, Site> sites = byLoader.get(loader);
    if (sites == null) {
      sites = new HashMap<>();
      byLoader.put(loader, sites);
    }
    String key = key(kind, owner, name);
    Site site = sites.get(key);
    if (site == null) {
      if (all.size() == MOST_SITES) {
        throw new IllegalStateException("too many probes");
      }
      site = new Site(all.size(), kind, loader, owner.replace('/', '.'), name);
      all.add(site);
      sites.put(key, site);
    }
    return site.number;
  }

  static synchronized Site numbered(int number) {
    return all.get(number);
  }

  void rearm() {
    SILENT[number] = false;
  }

  void fire() throws ReflectiveOperationException {
    SILENT[number] = true;
    if (kind == Kind.CODE) {
      Recorder.use(owner);
      Inputs.noteCode(member, this);
    } else if (kind == Kind.METHOD) {
      Recorder.use(owner);
      Inputs.noteMethod("class " + owner, member, this);
    } else if (kind == Kind.BUNDLE) {
      Inputs.noteLasting(member);
    } else if (kind == Kind.STORE) {
      Inputs.noteCode("store " + owner, this);
      Inputs.fill("store " + owner);
    } else if (kind == Kind.INITIALISING) {
      StaticField.noteInitialising(ownerClass());
      Inputs.initialiserStarted(inputOf(ownerClass()));
    } else if (kind == Kind.INITIALISED) {
      StaticField.noteInitialised(ownerClass());
      Inputs.initialiserEnded(inputOf(ownerClass()));
    } else if (kind == Kind.LITERAL) {
      use(ownerClass());
    } else {
      use(ownerClass());
      StaticField state = field();
      if (declarer != null) {
        Inputs.note(declarer);
      }
      // Whether a class has added to a cache cannot be seen.
      if (state == null
          ? Shape.namesACache(member) || Bookkeeping.isCache(owner, member)
          : state.holdsACache()) {
        Inputs.fill(state == null ? "field " + declarer + "#" + member : state.name);
      }
      if (state != null && !state.isConstant()) {
        Recorder.rearmAfterTest(this);
        state.noteSite(this);
        Recorder.touch(state, kind == Kind.READ ? Access.READ : Access.OVERWRITE);
      }
    }
  }

  void noteLazyValue() throws ReflectiveOperationException {
    StaticField state = field();
    if (state != null) {
      state.noteLazyValue();
    }
  }

  private void use(Class<?> type) {
    Origin origin = Origin.of(type.getProtectionDomain());
    if (origin != null && origin.isProjects()) {
      Recorder.use(owner);
    }
    Inputs.noteCode(inputOf(type), this);
  }

  static String inputOf(Class<?> type) {
    return INPUTS.get(type);
  }

  private Class<?> ownerClass() throws ClassNotFoundException {
    return Class.forName(owner, false, loader.get());
  }

  private @Nullable StaticField field() throws ReflectiveOperationException {
    WeakReference<StaticField> known = field;
    if (known == null) {
      Field declared = declaration(ownerClass());
      if (declared == null) {
        Recorder.noteGap("the fields of " + owner + " cannot be listed");
      }
      declarer = declared == null ? null : inputOf(declared.getDeclaringClass());
      known = new WeakReference<>(declared == null ? null : StaticField.of(declared));
      field = known;
    }
    return known.get();
  }

  /** Resolves the field as the JVM does, since code may name it through a subclass. */
  private @Nullable Field declaration(@Nullable Class<?> type) {
    if (type == null) {
      return null;
    }
    for (Field declared : Shape.fieldsOf(type)) {
      if (declared.getName().equals(member)) {
        return declared;
      }
    }
    for (Class<?> parent : type.getInterfaces()) {
      Field inherited = declaration(parent);
      if (inherited != null) {
        return inherited;
      }
    }
    return declaration(type.getSuperclass());
  }
}
