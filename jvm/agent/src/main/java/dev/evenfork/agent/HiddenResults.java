package dev.evenfork.agent;

import org.objectweb.asm.Opcodes;
import org.objectweb.asm.Type;

/**
 * The signs that one method of a class may leave a result for another where the agent does not
 * follow it. A test then rests on methods that it never ran, so such a class counts as a whole.
 */
final class HiddenResults {
  private HiddenResults() {}

  /** A framework may set up such an object once, and keep it. */
  static boolean mayBeIn(String internalName) {
    return internalName.startsWith("javax/")
        || internalName.startsWith("jakarta/")
        || isUnfollowed(internalName.replace('/', '.'));
  }

  static boolean mayBeInField(
      String className, boolean isEnum, int access, String name, String descriptor) {
    String type = Type.getType(descriptor).getClassName();
    if (type.endsWith("Logger") || type.endsWith(".Log")) {
      return false;
    }
    boolean isFinal = (access & Opcodes.ACC_FINAL) != 0;
    // `values` hands out the constants without a read of their fields.
    boolean isConstantsState =
        isEnum && (access & Opcodes.ACC_STATIC) == 0 && (!isFinal || type.startsWith("java.util."));
    return isConstantsState
        || type.endsWith("ThreadLocal")
        || type.endsWith("Reference")
        || (!isFinal && isUnfollowed(type))
        || Benign.covers("field " + className + "#" + name);
  }

  private static boolean isUnfollowed(String type) {
    return Benign.covers("code " + type) || Benign.covers("type " + type) || isFormat(type);
  }

  private static boolean isFormat(String type) {
    return type.startsWith("java.text.") && type.endsWith("Format");
  }
}
