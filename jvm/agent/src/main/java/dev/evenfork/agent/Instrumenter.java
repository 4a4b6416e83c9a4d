package dev.evenfork.agent;

import java.lang.instrument.ClassFileTransformer;
import java.security.CodeSource;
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

  /** Where a class was loaded from: a folder, ending in a slash, or a jar. */
  static @Nullable String locationOf(@Nullable ProtectionDomain domain) {
    CodeSource source = domain == null ? null : domain.getCodeSource();
    if (source == null || source.getLocation() == null) {
      return null;
    }
    return source.getLocation().getProtocol().equals("jrt") ? null : source.getLocation().getPath();
  }

  /** The project's own classes are recorded even in a package that the list names. */
  static boolean isBenignCode(String className, String location) {
    return !location.endsWith("/") && Benign.covers("code " + className);
  }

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
    String location = locationOf(domain);
    String className = name.replace('/', '.');
    boolean isGenerated = name.contains("$$") || name.contains("$MockitoMock$");
    if (location == null || isGenerated || isBenignCode(className, location)) {
      return null;
    }
    if (!seesProbes(loader)) {
      Recorder.noteGap("the class loader " + loader.getClass().getName() + " hides the probes");
      return null;
    }
    String code =
        location.endsWith("/") ? className : location.substring(location.lastIndexOf('/') + 1);
    ClassReader reader = new ClassReader(bytes);
    ClassWriter writer = new ClassWriter(reader, 0);
    reader.accept(new ProbeInserter(writer, loader, code), 0);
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
