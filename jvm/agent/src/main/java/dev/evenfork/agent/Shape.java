package dev.evenfork.agent;

import java.io.ByteArrayOutputStream;
import java.io.File;
import java.io.StringWriter;
import java.lang.ref.Reference;
import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.net.URI;
import java.nio.charset.Charset;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.Collection;
import java.util.Currency;
import java.util.Date;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.TimeZone;
import java.util.UUID;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** How the objects of one class count in a fingerprint. */
final class Shape {
  private static final ClassValue<Shape> SHAPES =
      new ClassValue<Shape>() {
        @Override
        protected Shape computeValue(Class<?> type) {
          return new Shape(type);
        }
      };

  enum Kind {
    BENIGN,
    /** An immutable JDK object, by its hash code. */
    VALUE,
    /** A JDK object whose hash code follows its state. */
    MUTABLE_VALUE,
    /** An immutable JDK object, by its text. */
    TEXT,
    BUFFER,
    TIME_ZONE,
    THREAD_LOCAL,
    /** Any other JDK object, by its identity. */
    OPAQUE,
    FIELDS
  }

  final Kind kind;
  final long nameDigest;

  /** Fields whose place matters. */
  final List<Field> fields = new ArrayList<>();

  /** The references within a JDK collection, which count only through the elements behind them. */
  final List<Field> structure = new ArrayList<>();

  /** A node or a table of a JDK collection, rather than an element. */
  final boolean isStructure;

  final boolean hasMutableField;

  /** It may hold results that no fingerprint shows. */
  boolean isCache;

  private Shape(Class<?> type) {
    kind = kindOf(type);
    isCache =
        kind == Kind.BENIGN
            && (namesACache(type.getName())
                || type.getName().matches(".*(Lazy|Supplier).*")
                || isAny(type, Map.class, Collection.class, Reference.class, ClassValue.class));
    // So that an empty collection counts as nothing, like the null that it may lazily replace.
    nameDigest = isJdk(type) ? 0 : type.getName().replaceFirst("\\$\\$.*", "").hashCode();
    isStructure = isJdk(type) && kind == Kind.FIELDS && !isContainer(type) && !type.isEnum();
    for (Class<?> level = type; kind == Kind.FIELDS && level != null; ) {
      addFieldsOf(level);
      level = level.getSuperclass();
    }
    hasMutableField =
        fields.stream().anyMatch(field -> !Modifier.isFinal(field.getModifiers()))
            || !structure.isEmpty();
  }

  static Shape of(Object object) {
    return SHAPES.get(object.getClass());
  }

  /** None can be listed if the type of one is missing, as an optional library's may be. */
  static Field[] fieldsOf(Class<?> type) {
    try {
      return type.getDeclaredFields();
    } catch (LinkageError e) {
      return new Field[0];
    }
  }

  static boolean namesACache(String name) {
    return name.toLowerCase(Locale.ROOT).contains("cache");
  }

  static boolean isJdkName(String name) {
    return name.startsWith("java.") || name.startsWith("jdk.") || name.startsWith("sun.");
  }

  private static boolean isJdk(Class<?> type) {
    return type.getClassLoader() == null || isJdkName(type.getName());
  }

  private static Kind kindOf(Class<?> type) {
    Origin origin = Origin.of(type.getProtectionDomain());
    if (isBenign(type) || (origin != null && origin.isBenign(type.getName()))) {
      return Kind.BENIGN;
    }
    if (ThreadLocal.class.isAssignableFrom(type)) {
      return Kind.THREAD_LOCAL;
    }
    if (!isJdk(type)) {
      return Kind.FIELDS;
    }
    String name = type.getName();
    if (isAny(type, Date.class, BitSet.class)) {
      return Kind.MUTABLE_VALUE;
    }
    if (isAny(type, StringBuilder.class, StringBuffer.class, StringWriter.class)
        || type == ByteArrayOutputStream.class) {
      return Kind.BUFFER;
    }
    if (isAny(type, TimeZone.class)) {
      return Kind.TIME_ZONE;
    }
    if (isContainer(type) || isPartOfCollection(type)) {
      return Kind.FIELDS;
    }
    if (isAny(type, String.class, Number.class, Boolean.class, Character.class, Enum.class)
        || isAny(type, Locale.class, File.class, URI.class, UUID.class, Charset.class)
        || name.startsWith("java.time.")) {
      return Kind.VALUE;
    }
    return isAny(type, Pattern.class, Currency.class) ? Kind.TEXT : Kind.OPAQUE;
  }

  private static boolean isBenign(@Nullable Class<?> type) {
    if (type == null) {
      return false;
    }
    for (Class<?> parent : type.getInterfaces()) {
      if (isBenign(parent)) {
        return true;
      }
    }
    return Benign.covers("type " + type.getName()) || isBenign(type.getSuperclass());
  }

  private static boolean isContainer(Class<?> type) {
    return isAny(type, Collection.class, Map.class, Optional.class) || isAtomic(type);
  }

  private static boolean isAtomic(Class<?> type) {
    return type.getName().startsWith("java.util.concurrent.atomic.Atomic");
  }

  private static boolean isPartOfCollection(Class<?> type) {
    String name = type.getName();
    return name.startsWith("java.util.")
        && (Map.Entry.class.isAssignableFrom(type)
            || name.matches(".*\\$(\\w*Node|TreeBin|Index)"));
  }

  private static boolean isAny(Class<?> type, Class<?>... parents) {
    for (Class<?> parent : parents) {
      if (parent.isAssignableFrom(type)) {
        return true;
      }
    }
    return false;
  }

  private void addFieldsOf(Class<?> level) {
    boolean isJdk = isJdk(level);
    if (isJdk && !isContainer(level) && !isPartOfCollection(level)) {
      return;
    }
    for (Field field : fieldsOf(level)) {
      isCache |=
          !isJdk
              && !Modifier.isStatic(field.getModifiers())
              && !field.getType().isPrimitive()
              && namesACache(field.getName());
      List<Field> list = isJdk ? listInJdk(level, field) : fields;
      if (list != null
          && !Modifier.isStatic(field.getModifiers())
          && (isJdk || !Benign.covers("field " + level.getName() + "#" + field.getName()))) {
        try {
          list.add(Modules.accessible(field));
        } catch (ReflectiveOperationException e) {
          throw new IllegalStateException(e);
        }
      }
    }
  }

  /** Sizes, capacities and cached views differ between collections that hold the same. */
  private @Nullable List<Field> listInJdk(Class<?> level, Field field) {
    String name = field.getName();
    if (isAtomic(level)
        || name.matches("key|value|val")
        || (name.equals("elements") && field.getType() == long.class)) {
      return fields;
    }
    boolean isView = name.matches("keySet|values|entrySet|navigableKeySet|descendingMap|this\\$0");
    return field.getType().isPrimitive() || isView ? null : structure;
  }
}
