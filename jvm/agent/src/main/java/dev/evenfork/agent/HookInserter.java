package dev.evenfork.agent;

import org.objectweb.asm.ClassVisitor;
import org.objectweb.asm.MethodVisitor;
import org.objectweb.asm.Opcodes;
import org.objectweb.asm.Type;

/** Puts the hooks into a class of the JDK. */
final class HookInserter extends ClassVisitor {
  private String className = "";

  HookInserter(ClassVisitor next) {
    super(Opcodes.ASM9, next);
  }

  @Override
  public void visit(
      int version, int access, String name, String signature, String parent, String[] interfaces) {
    className = name;
    super.visit(version, access, name, signature, parent, interfaces);
  }

  @Override
  public MethodVisitor visitMethod(
      int access, String name, String descriptor, String signature, String[] exceptions) {
    MethodVisitor next = super.visitMethod(access, name, descriptor, signature, exceptions);
    return new MethodVisitor(Opcodes.ASM9, next) {
      @Override
      public void visitCode() {
        super.visitCode();
        for (JdkHook hook : JdkHook.ALL) {
          if (hook.owner.equals(className)
              && hook.method.equals(name)
              && descriptor.startsWith(hook.descriptorStart)) {
            call(hook, next);
          }
        }
      }

      @Override
      public void visitMaxs(int stack, int locals) {
        super.visitMaxs(Math.max(stack, 3), locals);
      }
    };
  }

  private static void call(JdkHook hook, MethodVisitor code) {
    Type kind = Type.getType(Hook.class);
    code.visitFieldInsn(
        Opcodes.GETSTATIC, kind.getInternalName(), hook.hook.name(), kind.getDescriptor());
    if (hook.subjectSlot == JdkHook.NONE) {
      code.visitLdcInsn("*");
    } else {
      code.visitVarInsn(Opcodes.ALOAD, hook.subjectSlot);
    }
    if (hook.detailSlot == JdkHook.NONE) {
      code.visitInsn(Opcodes.ACONST_NULL);
    } else if (hook.descriptorStart.endsWith(";")) {
      code.visitVarInsn(Opcodes.ALOAD, hook.detailSlot);
    } else {
      code.visitVarInsn(Opcodes.ILOAD, hook.detailSlot);
      code.visitMethodInsn(
          Opcodes.INVOKESTATIC, "java/lang/Integer", "valueOf", "(I)Ljava/lang/Integer;", false);
    }
    code.visitMethodInsn(
        Opcodes.INVOKESTATIC,
        Type.getInternalName(Probes.class),
        "hook",
        "(" + kind.getDescriptor() + "Ljava/lang/Object;Ljava/lang/Object;)V",
        false);
    hook.isPlaced = true;
  }
}
