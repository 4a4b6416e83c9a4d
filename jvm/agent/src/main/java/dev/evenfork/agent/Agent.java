package dev.evenfork.agent;

import java.io.IOException;
import java.lang.instrument.Instrumentation;
import java.lang.instrument.UnmodifiableClassException;
import java.nio.file.Files;
import java.nio.file.Paths;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;

/** Records what tests touch. The fork drives it through {@link Recorder}. */
public final class Agent {
  private Agent() {}

  /** Takes the path of the core's list of state that is not recorded. */
  public static void premain(String benignList, Instrumentation jvm) throws IOException {
    Benign.load(Files.readAllLines(Paths.get(benignList)));
    Modules.openThrough(jvm);
    // Before the transformer is added, which cannot itself wait for a class that is being loaded.
    List<Class<?>> hooked = new ArrayList<>();
    for (String name : JdkHook.owners()) {
      try {
        hooked.add(Class.forName(name.replace('/', '.'), false, null));
      } catch (ClassNotFoundException e) {
        // The self-test finds its hooks missing.
      }
    }
    Recorder.pause();
    FileState.notePlaces();
    new Fingerprint().of(Arrays.asList(Collections.singletonMap("", new ThreadLocal<>())));
    // One that can retransform comes after JaCoCo's, which so sees the classes as compiled.
    jvm.addTransformer(new Instrumenter(), true);
    try {
      jvm.retransformClasses(hooked.toArray(new Class<?>[0]));
    } catch (UnmodifiableClassException | LinkageError e) {
      Recorder.noteGap("the JDK cannot be hooked");
    }
    Recorder.resume();
    SelfTest.run();
  }
}
