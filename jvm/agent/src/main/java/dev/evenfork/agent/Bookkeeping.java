package dev.evenfork.agent;

import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;
import org.objectweb.asm.ClassVisitor;
import org.objectweb.asm.FieldVisitor;
import org.objectweb.asm.Label;
import org.objectweb.asm.MethodVisitor;
import org.objectweb.asm.Opcodes;
import org.objectweb.asm.Type;

/**
 * Finds the private static fields that are benign by the way their class uses them: a counter that
 * only constructors see, and the table of a factory method whose objects cannot change.
 */
final class Bookkeeping extends ClassVisitor {
  private static final int PRIVATE_STATIC = Opcodes.ACC_PRIVATE | Opcodes.ACC_STATIC;
  private static final int PRIVATE_FINAL = Opcodes.ACC_PRIVATE | Opcodes.ACC_FINAL;
  private static final String COUNTER = "[IJ]|Ljava/util/concurrent/atomic/Atomic(Integer|Long);";
  private static final String PLAIN_VALUE = "\\[*([^L\\[]|Ljava/lang/String;)";

  private static final Set<String> allCounters = ConcurrentHashMap.newKeySet();
  private static final Set<String> allTables = ConcurrentHashMap.newKeySet();

  /** The candidates that are left, and for a table the factory that uses it. */
  private final Map<String, @Nullable String> tables = new HashMap<>();

  private final Set<String> counters = new HashSet<>();
  private final Set<String> counted = new HashSet<>();

  /** The instructions that could change an array which an instance holds. */
  private final Set<Integer> arrayStores = new HashSet<>();

  private String className = "";
  private boolean isFinal;
  private boolean isImmutable;

  /** Its nest reaches private fields with no sign of that in this class. */
  private boolean isInNest;

  Bookkeeping(ClassVisitor next) {
    super(Opcodes.ASM9, next);
  }

  static boolean isCache(String className, String field) {
    return allTables.contains(className + "#" + field);
  }

  static boolean isBenign(String className, String field) {
    return isCache(className, field) || allCounters.contains(className + "#" + field);
  }

  @Override
  public void visit(
      int version, int access, String name, String signature, String parent, String[] interfaces) {
    className = name;
    isFinal = (access & Opcodes.ACC_FINAL) != 0;
    isImmutable = "java/lang/Object".equals(parent);
    super.visit(version, access, name, signature, parent, interfaces);
  }

  @Override
  public void visitNestHost(String host) {
    isInNest = true;
    super.visitNestHost(host);
  }

  @Override
  public void visitNestMember(String member) {
    isInNest = true;
    super.visitNestMember(member);
  }

  @Override
  public FieldVisitor visitField(
      int access, String name, String descriptor, String signature, Object value) {
    if ((access & Opcodes.ACC_STATIC) == 0) {
      isImmutable =
          isImmutable
              && (access & PRIVATE_FINAL) == PRIVATE_FINAL
              && descriptor.matches(PLAIN_VALUE);
      Type type = Type.getType(descriptor);
      if (type.getSort() == Type.ARRAY) {
        arrayStores.add(type.getElementType().getOpcode(Opcodes.IASTORE));
        arrayStores.add(Type.getType(descriptor.substring(1)).getOpcode(Opcodes.IASTORE));
      }
    } else if ((access & PRIVATE_STATIC) == PRIVATE_STATIC && !isInNest && value == null) {
      if (descriptor.matches(COUNTER)) {
        counters.add(name);
      } else if ((signature == null ? descriptor : signature).contains("L" + className + ";")) {
        tables.put(name, null);
      }
    }
    return super.visitField(access, name, descriptor, signature, value);
  }

  @Override
  public MethodVisitor visitMethod(
      int access, String name, String descriptor, String signature, String[] exceptions) {
    MethodVisitor next = super.visitMethod(access, name, descriptor, signature, exceptions);
    if ((tables.isEmpty() && counters.isEmpty()) || name.equals("<clinit>")) {
      return next;
    }
    // A subclass could hold anything.
    isImmutable &= isFinal || !name.equals("<init>") || (access & Opcodes.ACC_PRIVATE) != 0;
    return new Method(next, access, name, descriptor);
  }

  @Override
  public void visitEnd() {
    String prefix = className.replace('/', '.') + "#";
    for (String field : counters) {
      if (counted.contains(field)) {
        allCounters.add(prefix + field);
      }
    }
    for (Map.Entry<String, @Nullable String> table : tables.entrySet()) {
      if (isImmutable && table.getValue() != null) {
        allTables.add(prefix + table.getKey());
      }
    }
    super.visitEnd();
  }

  private final class Method extends MethodVisitor {
    private final String id;
    private final boolean isConstructor;
    private final boolean isStatic;
    private final boolean isFactory;
    private final Set<String> fields = new HashSet<>();
    private boolean adds;
    private boolean branches;

    Method(MethodVisitor next, int access, String name, String descriptor) {
      super(Opcodes.ASM9, next);
      id = name + descriptor;
      isConstructor = name.equals("<init>");
      isStatic = (access & Opcodes.ACC_STATIC) != 0;
      // With more than a key, it would store its first caller's choice.
      isFactory =
          isStatic
              && descriptor.matches("\\((I+|" + PLAIN_VALUE + ")\\).*")
              && Type.getReturnType(descriptor).equals(Type.getObjectType(className));
    }

    @Override
    public void visitFieldInsn(int opcode, String owner, String field, String type) {
      if (owner.equals(className)) {
        fields.add(field);
      }
      super.visitFieldInsn(opcode, owner, field, type);
    }

    @Override
    public void visitInsn(int opcode) {
      adds |= opcode == Opcodes.IADD || opcode == Opcodes.LADD;
      isImmutable &= isStatic || isConstructor || !arrayStores.contains(opcode);
      super.visitInsn(opcode);
    }

    @Override
    public void visitMethodInsn(
        int opcode, String owner, String name, String descriptor, boolean isInterface) {
      adds |= name.equals("incrementAndGet") || name.equals("getAndIncrement");
      super.visitMethodInsn(opcode, owner, name, descriptor, isInterface);
    }

    @Override
    public void visitJumpInsn(int opcode, Label target) {
      branches = true;
      super.visitJumpInsn(opcode, target);
    }

    @Override
    public void visitEnd() {
      // A constructor that branches may enforce a limit, or load the value once.
      if (isConstructor && adds && !branches) {
        counted.addAll(fields);
      } else {
        counters.removeAll(fields);
      }
      for (String field : fields) {
        if (tables.containsKey(field) && (tables.put(field, id) != null || !isFactory)) {
          tables.remove(field);
        }
      }
      super.visitEnd();
    }
  }
}
