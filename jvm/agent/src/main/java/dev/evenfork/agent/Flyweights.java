package dev.evenfork.agent;

import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;
import org.objectweb.asm.ClassVisitor;
import org.objectweb.asm.FieldVisitor;
import org.objectweb.asm.MethodVisitor;
import org.objectweb.asm.Opcodes;
import org.objectweb.asm.Type;

/**
 * Finds the caches that their names do not show: a private static field that one factory method
 * alone uses, in a class whose instances cannot change. Callers get equal objects in any order.
 */
final class Flyweights extends ClassVisitor {
  private static final int PRIVATE_STATIC = Opcodes.ACC_PRIVATE | Opcodes.ACC_STATIC;
  private static final int PRIVATE_FINAL = Opcodes.ACC_PRIVATE | Opcodes.ACC_FINAL;
  private static final Set<String> found = ConcurrentHashMap.newKeySet();

  /** Each candidate that is left, with the factory that uses it. */
  private final Map<String, @Nullable String> factoryOf = new HashMap<>();

  private String className = "";
  private boolean isImmutable;

  Flyweights(ClassVisitor next) {
    super(Opcodes.ASM9, next);
  }

  static boolean areKeptIn(String className, String field) {
    return found.contains(className + "#" + field);
  }

  @Override
  public void visit(
      int version, int access, String name, String signature, String parent, String[] interfaces) {
    className = name;
    isImmutable = "java/lang/Object".equals(parent);
    super.visit(version, access, name, signature, parent, interfaces);
  }

  @Override
  public FieldVisitor visitField(
      int access, String name, String descriptor, String signature, Object value) {
    if ((access & Opcodes.ACC_STATIC) == 0) {
      isImmutable &=
          (access & PRIVATE_FINAL) == PRIVATE_FINAL
              && descriptor.matches("\\[*(.|Ljava/lang/String;)");
    } else if ((access & PRIVATE_STATIC) == PRIVATE_STATIC
        // A counter or a setting beside the cache holds no instances.
        && (signature == null ? descriptor : signature).contains("L" + className + ";")) {
      factoryOf.put(name, null);
    }
    return super.visitField(access, name, descriptor, signature, value);
  }

  @Override
  public MethodVisitor visitMethod(
      int access, String name, String descriptor, String signature, String[] exceptions) {
    MethodVisitor next = super.visitMethod(access, name, descriptor, signature, exceptions);
    if (!isImmutable || factoryOf.isEmpty() || name.equals("<clinit>")) {
      return next;
    }
    String method = name + descriptor;
    // One that is handed an instance stores its caller's choice.
    boolean isFactory =
        (access & Opcodes.ACC_STATIC) != 0
            && descriptor.matches("\\((\\[*([^L\\[]|Ljava/lang/String;))+\\).*")
            && Type.getReturnType(descriptor).equals(Type.getObjectType(className));
    return new MethodVisitor(Opcodes.ASM9, next) {
      @Override
      public void visitFieldInsn(int opcode, String owner, String field, String type) {
        if (owner.equals(className) && factoryOf.containsKey(field)) {
          String earlier = factoryOf.put(field, method);
          if (!isFactory || (earlier != null && !earlier.equals(method))) {
            factoryOf.remove(field);
          }
        }
        super.visitFieldInsn(opcode, owner, field, type);
      }
    };
  }

  @Override
  public void visitEnd() {
    factoryOf.forEach(
        (field, factory) -> {
          if (factory != null) {
            found.add(className.replace('/', '.') + "#" + field);
          }
        });
    super.visitEnd();
  }
}
