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
import java.util.Locale;

/** Records what tests touch. The fork drives it through {@link Recorder}. */
public final class Agent {
  private Agent() {}

  /** Takes a folder with the core's lists of benign state and of the build's own class path. */
  public static void premain(String lists, Instrumentation jvm) throws IOException {
    Benign.load(Files.readAllLines(Paths.get(lists, "benign")));
    Origin.noteOwn(Files.readAllLines(Paths.get(lists, "own")));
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
    // A test that restores the default locale also fills this in, which is no change.
    Locale unused = Locale.getDefault(Locale.Category.FORMAT);
    Caller.ofData();
    Site.inputOf(Agent.class);
    // One that can retransform comes after JaCoCo's, which so sees the classes as compiled.
    jvm.addTransformer(new Instrumenter(), true);
    try {
      jvm.retransformClasses(hooked.toArray(new Class<?>[0]));
    } catch (UnmodifiableClassException | LinkageError e) {
      Recorder.noteGap("the JDK cannot be hooked");
    }
    Recorder.resume();
    SelfTest.run();
    Inputs.classEnded();
    Inputs.forget();
  }
}
