package dev.evenfork.agent;

import java.lang.instrument.ClassFileTransformer;
import java.security.ProtectionDomain;
import java.util.Collections;
import java.util.Map;
import java.util.WeakHashMap;
import org.jspecify.annotations.Nullable;
import org.objectweb.asm.ClassReader;
import org.objectweb.asm.ClassWriter;

/** Chooses the classes that get probes or hooks. */
final class Instrumenter implements ClassFileTransformer {
  private final Map<ClassLoader, Boolean> seesProbes =
      Collections.synchronizedMap(new WeakHashMap<>());

  @Override
  public byte @Nullable [] transform(
      @Nullable ClassLoader loader,
      @Nullable String name,
      @Nullable Class<?> redefined,
      @Nullable ProtectionDomain domain,
      byte[] bytes) {
    if (name == null || (loader == null && !JdkHook.owners().contains(name))) {
      return null;
    }
    boolean wasRunning = Recorder.pause();
    try {
      return loader == null ? withHooks(bytes) : withProbes(loader, name, domain, bytes);
    } catch (RuntimeException | LinkageError e) {
      String cause = e.getClass().getSimpleName();
      Recorder.noteGap(name.replace('/', '.') + " cannot be probed (" + cause + ")");
      return null;
    } finally {
      if (wasRunning) {
        Recorder.resume();
      }
    }
  }

  private static byte[] withHooks(byte[] bytes) {
    ClassReader reader = new ClassReader(bytes);
    ClassWriter writer = new ClassWriter(reader, 0);
    reader.accept(new HookInserter(new ProbeInserter(writer, null, null)), 0);
    return writer.toByteArray();
  }

  private byte @Nullable [] withProbes(
      ClassLoader loader, String name, @Nullable ProtectionDomain domain, byte[] bytes) {
    Origin origin = Origin.of(domain);
    String className = name.replace('/', '.');
    boolean isGenerated = name.contains("$$") || name.contains("$MockitoMock$");
    if (origin == null
        || isGenerated
        || (origin.isBenign(className) && !name.equals(ProbeInserter.SPRING_CONTEXTS))) {
      return null;
    }
    if (!seesProbes(loader)) {
      Recorder.noteGap("the class loader " + loader.getClass().getName() + " hides the probes");
      return null;
    }
    ClassReader reader = new ClassReader(bytes);
    ClassWriter writer = new ClassWriter(reader, 0);
    reader.accept(new Bookkeeping(new ProbeInserter(writer, loader, origin)), 0);
    return writer.toByteArray();
  }

  private boolean seesProbes(ClassLoader loader) {
    Boolean sees = seesProbes.get(loader);
    if (sees == null) {
      try {
        sees = Class.forName(Probes.class.getName(), false, loader).equals(Probes.class);
      } catch (ClassNotFoundException e) {
        sees = false;
      }
      seesProbes.put(loader, sees);
    }
    return sees;
  }
}
