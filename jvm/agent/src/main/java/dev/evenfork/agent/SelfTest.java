package dev.evenfork.agent;

import java.io.File;
import java.io.FileInputStream;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Paths;
import java.util.Locale;
import java.util.Set;
import java.util.concurrent.Callable;

/**
 * Checks that every hook has found its method, and that a sample of each kind reports. That also
 * loads the agent's classes before a test can leave too little stack for it.
 */
final class SelfTest {
  private static final String NAME = "evenfork-self-test";

  private SelfTest() {}

  static void run() {
    for (JdkHook hook : JdkHook.ALL) {
      if (!hook.isPlaced) {
        Recorder.noteGap("the hook in " + hook.owner + "." + hook.method + " was not placed");
      }
    }

    expect("property " + NAME, () -> System.getProperty(NAME));
    expect("env " + NAME, () -> System.getenv(NAME));
    expect("field java.util.Locale#defaultLocale", Locale::getDefault);
    expect("resource " + NAME, () -> new ClassLoader(null) {}.getResource(NAME));
    expect("file ./" + NAME, () -> new File(NAME).exists());
    expect("file ./" + NAME, () -> new FileInputStream(NAME));
    expect("file ./" + NAME, () -> Files.exists(Paths.get(NAME)));
    // Both are refused after the hook, and before the system is asked.
    expect("process " + NAME, () -> new ProcessBuilder(NAME, null).start());
    expect(
        "port 1",
        () -> {
          ServerSocket closed = new ServerSocket();
          closed.close();
          closed.bind(new InetSocketAddress(InetAddress.getLoopbackAddress(), 1));
          return closed;
        });
  }

  private static void expect(String resource, Callable<?> use) {
    try {
      use.call();
    } catch (IOException | NullPointerException refusal) {
      // The hook comes first.
    } catch (Exception e) {
      Recorder.noteError(e);
    }
    Recorder.pause();
    Set<String> reported = Recorder.endClass().resourceNames();
    Recorder.resume();
    if (!reported.contains(resource)) {
      String kind = resource.substring(0, resource.indexOf(' '));
      Recorder.noteGap("the hook for a " + kind + " failed its self-test");
    }
  }
}
