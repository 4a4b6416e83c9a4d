package dev.evenfork.agent;

import java.util.Arrays;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.objectweb.asm.ClassVisitor;
import org.objectweb.asm.FieldVisitor;
import org.objectweb.asm.Label;
import org.objectweb.asm.MethodVisitor;
import org.objectweb.asm.Opcodes;
import org.objectweb.asm.Type;

/**
 * Puts a probe at each method's entry and at each use of a static field. Probes have no branches
 * and add no members, so stack maps stay valid and other agents can retransform the class.
 */
final class ProbeInserter extends ClassVisitor {
  /** The one class of Spring with probes: through it, tests share their contexts. */
  static final String SPRING_CONTEXTS =
      "org/springframework/test/context/cache/DefaultCacheAwareContextLoaderDelegate";

  private static final String JUNIT_CONTEXT = "org/junit/jupiter/api/extension/ExtensionContext";
  private static final String PROBES = Type.getInternalName(Probes.class);

  private final @Nullable ClassLoader loader;
  private final @Nullable Origin origin;
  private String className = "";
  private boolean isBundle;

  private boolean isEnum;
  private boolean tellsMethodsApart;

  /**
   * @param origin none in the JDK
   */
  ProbeInserter(ClassVisitor next, @Nullable ClassLoader loader, @Nullable Origin origin) {
    super(Opcodes.ASM9, next);
    this.loader = loader;
    this.origin = origin;
  }

  @Override
  public void visit(
      int version, int access, String name, String signature, String parent, String[] interfaces) {
    className = name;
    isBundle = parent != null && parent.matches("java/util/\\w*ResourceBundle");
    isEnum = (access & Opcodes.ACC_ENUM) != 0;
    tellsMethodsApart =
        origin != null
            && origin.isOwn()
            && !isBundle
            && !Benign.covers("type " + dottedName())
            && !HiddenResults.mayBeIn(String.valueOf(parent))
            && Arrays.stream(interfaces).noneMatch(HiddenResults::mayBeIn);
    super.visit(version, access, name, signature, parent, interfaces);
  }

  @Override
  public FieldVisitor visitField(
      int access, String name, String descriptor, String signature, Object value) {
    tellsMethodsApart =
        tellsMethodsApart
            && !HiddenResults.mayBeInField(dottedName(), isEnum, access, name, descriptor);
    return super.visitField(access, name, descriptor, signature, value);
  }

  private String dottedName() {
    return className.replace('/', '.');
  }

  @Override
  public MethodVisitor visitMethod(
      int access, String name, String descriptor, String signature, String[] exceptions) {
    return new Method(
        super.visitMethod(access, name, descriptor, signature, exceptions),
        access,
        name,
        descriptor);
  }

  private final class Method extends MethodVisitor {
    private final String methodName;
    private final boolean isInitialiser;
    private final int parameterSlots;

    /** Those whose value was tested for null, as lazy initialization does. */
    private final Set<String> fieldsTested = new HashSet<>();

    /** The field whose value each local variable holds. */
    private final Map<Integer, @Nullable String> fieldInSlot = new HashMap<>();

    /** What is on top of the stack: a field's value, or a parameter. */
    private @Nullable String topField;

    private boolean isTopAParameter;

    Method(MethodVisitor next, int access, String methodName, String descriptor) {
      super(Opcodes.ASM9, next);
      this.methodName = methodName;
      parameterSlots =
          (Type.getArgumentsAndReturnSizes(descriptor) >> 2)
              - ((access & Opcodes.ACC_STATIC) == 0 ? 0 : 1);
      isInitialiser = methodName.equals("<clinit>");
    }

    @Override
    public void visitCode() {
      super.visitCode();
      if (className.equals(SPRING_CONTEXTS)) {
        probe(Site.of(Site.Kind.STORE, null, "spring", ""));
      } else if (origin != null) {
        probe(
            tellsMethodsApart
                ? Site.ofMethod(dottedName(), methodName)
                : Site.ofCode(isBundle ? Site.Kind.BUNDLE : Site.Kind.CODE, origin, className));
        if (isInitialiser) {
          probe(Site.of(Site.Kind.INITIALISING, loader, className, ""));
        }
      }
    }

    @Override
    public void visitVarInsn(int opcode, int slot) {
      if (opcode == Opcodes.ASTORE) {
        fieldInSlot.put(slot, topField);
      }
      topField = opcode == Opcodes.ALOAD ? fieldInSlot.get(slot) : topField;
      isTopAParameter = opcode == Opcodes.ALOAD && slot < parameterSlots;
      super.visitVarInsn(opcode, slot);
    }

    @Override
    public void visitInsn(int opcode) {
      if (opcode == Opcodes.RETURN && isInitialiser && origin != null) {
        probe(Site.of(Site.Kind.INITIALISED, loader, className, ""));
      }
      super.visitInsn(opcode);
    }

    @Override
    public void visitJumpInsn(int opcode, Label target) {
      if (topField != null && (opcode == Opcodes.IFNULL || opcode == Opcodes.IFNONNULL)) {
        fieldsTested.add(topField);
      }
      super.visitJumpInsn(opcode, target);
    }

    @Override
    public void visitLdcInsn(Object value) {
      super.visitLdcInsn(value);
      if (origin != null && value instanceof Type && ((Type) value).getSort() == Type.OBJECT) {
        String named = ((Type) value).getInternalName();
        if (!named.startsWith("java/")) {
          probe(Site.of(Site.Kind.LITERAL, loader, named, ""));
        }
      }
    }

    @Override
    public void visitMethodInsn(
        int opcode, String owner, String name, String descriptor, boolean isInterface) {
      topField = null;
      isTopAParameter = false;
      // The JDK itself gets at single properties this way, so only other callers count.
      if (origin != null && owner.equals("java/lang/System") && name.equals("getProperties")) {
        super.visitMethodInsn(Opcodes.INVOKESTATIC, PROBES, "allProperties", "()V", false);
      }
      // A hook inside would also hear of all that the JVM links.
      if (origin != null && (name + descriptor).startsWith("loadClass(Ljava/lang/String;)")) {
        super.visitInsn(Opcodes.DUP);
        super.visitMethodInsn(
            Opcodes.INVOKESTATIC, PROBES, "loads", "(Ljava/lang/String;)V", false);
      }
      if (owner.equals(JUNIT_CONTEXT)
          && (name.matches("getRoot|getParent") || descriptor.contains("StoreScope;"))) {
        probe(Site.of(Site.Kind.STORE, null, "junit", ""));
      }
      super.visitMethodInsn(opcode, owner, name, descriptor, isInterface);
    }

    @Override
    public void visitFieldInsn(int opcode, String owner, String name, String descriptor) {
      boolean writesAParameter = isTopAParameter;
      isTopAParameter = false;
      topField = opcode == Opcodes.GETSTATIC ? owner + "#" + name : null;
      boolean isStatic = opcode == Opcodes.GETSTATIC || opcode == Opcodes.PUTSTATIC;
      if (!isStatic || !isRecorded(owner, name)) {
        super.visitFieldInsn(opcode, owner, name, descriptor);
        // The cases of a switch over an enum stand in such a field of another class.
        if (isStatic && name.startsWith("$") && !owner.equals(className)) {
          probe(Site.of(Site.Kind.LITERAL, loader, owner, ""));
        }
        return;
      }
      // Also before a write, so that the class is initialized by the test's own thread.
      super.visitFieldInsn(Opcodes.GETSTATIC, owner, name, descriptor);
      if (opcode == Opcodes.GETSTATIC) {

        probe(Site.of(Site.Kind.READ, loader, owner, name));
        return;
      }
      int site = Site.of(Site.Kind.WRITE, loader, owner, name);
      Type type = Type.getType(descriptor);
      if (type.getSort() >= Type.ARRAY && !writesAParameter && mayBeLazy(owner, name)) {
        super.visitInsn(Opcodes.SWAP);
        super.visitFieldInsn(opcode, owner, name, descriptor);
        super.visitLdcInsn(site);
        super.visitMethodInsn(
            Opcodes.INVOKESTATIC, PROBES, "filled", "(Ljava/lang/Object;I)V", false);
        return;
      }
      super.visitInsn(type.getSize() == 2 ? Opcodes.POP2 : Opcodes.POP);
      probe(site);
      super.visitFieldInsn(opcode, owner, name, descriptor);
    }

    private boolean isRecorded(String owner, String name) {
      if (isInitialiser && owner.equals(className)) {
        return false;
      }
      if (origin == null || owner.startsWith("java/")) {
        return JdkHook.isGlobal(owner, name);
      }
      // Compilers and other agents keep their own state under such names.
      return !name.startsWith("$") && !name.startsWith("__$");
    }

    private boolean mayBeLazy(String owner, String name) {
      return origin == null
          ? !methodName.startsWith("set") || methodName.equals("setDefaultZone")
          : fieldsTested.contains(owner + "#" + name);
    }

    private void probe(int site) {
      super.visitLdcInsn(site);
      super.visitMethodInsn(Opcodes.INVOKESTATIC, PROBES, "hit", "(I)V", false);
    }

    @Override
    public void visitMaxs(int stack, int locals) {
      super.visitMaxs(stack + 2, locals);
    }
  }
}
