package dev.evenfork.fork;

import java.lang.management.ClassLoadingMXBean;
import java.lang.management.CompilationMXBean;
import java.lang.management.ManagementFactory;
import java.lang.management.OperatingSystemMXBean;
import org.jspecify.annotations.Nullable;

/** This JVM's wall, CPU and compile time, in microseconds, and how many classes it has loaded. */
final class Clocks {
  private final OperatingSystemMXBean system = ManagementFactory.getOperatingSystemMXBean();
  private final @Nullable CompilationMXBean compiler = ManagementFactory.getCompilationMXBean();
  private final ClassLoadingMXBean loading = ManagementFactory.getClassLoadingMXBean();
  private final long epoch = System.nanoTime();

  long wall() {
    return (System.nanoTime() - epoch) / 1000;
  }

  long cpu() {
    return ((com.sun.management.OperatingSystemMXBean) system).getProcessCpuTime() / 1000;
  }

  Message stamp(Message message) {
    long jit = compiler == null ? 0 : compiler.getTotalCompilationTime() * 1000;
    message.with("loaded", loading.getTotalLoadedClassCount());
    return message.with("at", wall()).with("cpu", cpu()).with("jit", jit);
  }

  static Object pid() {
    try {
      Class<?> handle = Class.forName("java.lang.ProcessHandle");
      return handle.getMethod("pid").invoke(handle.getMethod("current").invoke(null));
    } catch (ReflectiveOperationException onJava8) {
      String name = ManagementFactory.getRuntimeMXBean().getName();
      return name.substring(0, name.indexOf('@'));
    }
  }
}
