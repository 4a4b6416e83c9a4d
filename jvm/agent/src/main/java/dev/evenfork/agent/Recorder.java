package dev.evenfork.agent;

import java.lang.reflect.Field;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.ConcurrentModificationException;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/**
 * Gathers the running class's footprint, step by step. All threads count for that class. Its lock
 * is never held while a digest is taken, which can load classes and so wait for other threads.
 */
public final class Recorder {
  /** Of the steps that only read a resource, so many have their stack taken. */
  private static final int MOST_TRACED_READS = 32;

  private static final int MOST_RESOURCES = 50_000;

  /** At three bytes each, so many stay within the core's limit on a message. */
  private static final long MOST_CHARACTERS = 20_000_000;

  /** Looking at the fields that a class has not used may take this share of the time. */
  private static final double SWEEP_SHARE = 0.1;

  private static final Object LOCK = new Object();
  private static final ThreadLocal<boolean[]> PAUSED = new ThreadLocal<>();
  private static final Set<String> gaps = ConcurrentHashMap.newKeySet();
  private static final List<Resource> streams = new ArrayList<>();
  private static final long START = System.nanoTime();

  private static volatile Thread testThread = Thread.currentThread();
  private static long sweepNanos;
  private static Footprint footprint = new Footprint();

  private Recorder() {}

  /** Takes all state as it stands for the start of the first class. */
  public static void begin() {
    atBoundary(
        () -> {
          FileState.notePlaces();
          for (String stream : Arrays.asList("in", "out", "err")) {
            Field field = System.class.getField(stream);
            StaticField state = StaticField.of(field);
            if (state != null) {
              streams.add(state);
            }
          }
          endClass();
          Setting.PROPERTIES.all().forEach(Resource::startAfresh);
          Setting.VARIABLES.all().forEach(Resource::startAfresh);
        });
  }

  /** Surefire replaces the streams after the fork has connected, and before its first class. */
  public static void firstClassStarted() {
    atBoundary(
        () ->
            streams.forEach(
                stream -> {
                  stream.startAfresh();
                  forget(stream);
                }));
  }

  public static void classStarted() {
    Inputs.classStarted();
    atBoundary(
        () -> {
          for (StackTraceElement[] stack : Thread.getAllStackTraces().values()) {
            for (StackTraceElement frame : stack) {
              if (!Shape.isJdkName(frame.getClassName())) {
                Site.noteUnderWay(frame);
              }
            }
          }
        });
  }

  public static void unitEnded() {
    Inputs.unitEnded();
  }

  public static void testStarted(String test) {
    atBoundary(
        () -> {
          if (footprint.isAnotherStep(test)) {
            endStep();
          }
          footprint.nameStep(test);
        });
  }

  public static void testEnded() {
    atBoundary(
        () -> {
          if (!footprint.repeatsItsTest()) {
            endStep();
          }
        });
  }

  /** Returns the footprint as the keys and values of a message, and begins the next. */
  public static List<String> classEnded() {
    List<String> words = new ArrayList<>();
    atBoundary(
        () -> {
          Footprint ended = endClass();
          ended.before.forEach(
              (resource, digest) -> {
                if (resource.known != digest
                    && !(resource instanceof FileState)
                    && !Benign.covers(resource.name)) {
                  Inputs.fill(resource.name);
                }
              });
          Inputs.classEnded().forEach(input -> words.addAll(Arrays.asList("input", input)));
          words.addAll(ended.words());
        });
    if (words.stream().mapToLong(String::length).sum() > MOST_CHARACTERS) {
      words.clear();
      words.addAll(Arrays.asList("gap", "a class uses too many long names"));
    }
    for (String gap : gaps) {
      words.addAll(Arrays.asList("gap", gap));
    }
    return words;
  }

  private interface Work {
    void run() throws ReflectiveOperationException;
  }

  private static void atBoundary(Work work) {
    pause();
    testThread = Thread.currentThread();
    try {
      work.run();
    } catch (Throwable error) {
      noteError(error);
    } finally {
      resume();
    }
  }

  private static void endStep() {
    for (Resource resource : usedInStep()) {
      if (!resource.isCostly()) {
        compare(resource);
      }
    }
    compareGlobals();
    synchronized (LOCK) {
      footprint.nextStep();
    }
  }

  static Footprint endClass() {
    Set<Resource> changeable = new LinkedHashSet<>(usedInStep());
    synchronized (LOCK) {
      footprint.resources.stream().filter(Resource::isCostly).forEach(changeable::add);
    }
    // A test can change an object that it did not get from the field that holds it.
    long now = System.nanoTime();
    boolean sweeps = sweepNanos < SWEEP_SHARE * (now - START);
    if (sweeps) {
      changeable.addAll(StaticField.all());
    }
    changeable.forEach(Recorder::compare);
    sweepNanos += sweeps ? System.nanoTime() - now : 0;
    compareGlobals();
    synchronized (LOCK) {
      Footprint ended = footprint;
      ended.close();
      footprint = new Footprint();
      return ended;
    }
  }

  private static List<Resource> usedInStep() {
    synchronized (LOCK) {
      return new ArrayList<>(footprint.changeableInStep);
    }
  }

  private static void compareGlobals() {
    try {
      streams.forEach(Recorder::compare);
      Setting.PROPERTIES.all().forEach(Recorder::compare);
      Setting.VARIABLES.all().forEach(Recorder::compare);
    } catch (SecurityException | ConcurrentModificationException e) {
      // A test's security manager or thread is in the way, and the next step will find the change.
    }
  }

  private static void compare(Resource resource) {
    long before = resource.known;
    long after = resource.digest();
    // In another order, a test that writes what an earlier one has left would be the first to do
    // so.
    if (after == before && after != resource.initial && isOverwritten(resource)) {
      before = resource.initial;
    }
    if (after != before) {
      resource.known = after;
      synchronized (LOCK) {
        footprint.before.putIfAbsent(resource, before);
        Touch touch = footprint.touchOf(resource, resource.isCostly());
        touch.before = touch.hasChanged ? touch.before : before;
        touch.after = after;
        touch.initial = resource.initial;
        touch.hasChanged = true;
      }
    }
  }

  private static boolean isOverwritten(Resource resource) {
    synchronized (LOCK) {
      return footprint.changeableInStep.contains(resource)
          && footprint.touchOf(resource, false).read == null;
    }
  }

  static void touch(String name, Access access) {
    touch(intern(new Resource(name)), access);
  }

  static void touch(Resource resource, Access access) {
    if (resource instanceof StaticField && access != Access.OVERWRITE) {
      Inputs.note(resource.name);
    }
    boolean isFirstWrite;
    synchronized (LOCK) {
      if (resource.touches.isEmpty() && footprint.resources.size() >= MOST_RESOURCES) {
        footprint.isOverfull = true;
        return;
      }
      Touch touch = footprint.touchOf(resource, false);
      if (access != Access.OVERWRITE && touch.read == null && touch.write == null) {
        boolean isTraced = resource.touches.size() <= MOST_TRACED_READS || access != Access.READ;
        touch.read = isTraced ? footprint.stack() : Touch.UNTRACED;
      }
      isFirstWrite = access != Access.READ && touch.write == null;
      if (isFirstWrite) {
        touch.write = footprint.stack();
      }
      if (isFirstWrite || resource.changesWhenRead()) {
        footprint.changeableInStep.add(resource);
      }
    }
    if (isFirstWrite) {
      resource.beforeWrite();
    }
  }

  /** The one resource of that name for the running class. */
  static Resource intern(Resource resource) {
    synchronized (LOCK) {
      Map<String, Resource> named = footprint.named;
      if (named.size() < MOST_RESOURCES) {
        named.putIfAbsent(resource.name, resource);
      }
      return named.getOrDefault(resource.name, resource);
    }
  }

  static void forget(Resource resource) {
    synchronized (LOCK) {
      resource.touches.clear();
    }
  }

  static void use(String code) {
    synchronized (LOCK) {
      footprint.code.add(code);
    }
  }

  static void rearmAfterTest(Site site) {
    synchronized (LOCK) {
      footprint.sitesOfStep.add(site);
    }
  }

  static Thread testThread() {
    return testThread;
  }

  /** Keeps the agent's own doings out of the footprint. Returns false if it was paused already. */
  static boolean pause() {
    boolean[] isPaused = PAUSED.get();
    if (isPaused == null) {
      isPaused = new boolean[1];
      PAUSED.set(isPaused);
    }
    boolean wasRunning = !isPaused[0];
    isPaused[0] = true;
    return wasRunning;
  }

  static void resume() {
    PAUSED.get()[0] = false;
  }

  /** From here on, every footprint of this JVM may lack something. */
  static void noteGap(String reason) {
    gaps.add(reason);
  }

  static void noteError(Throwable error) {
    // Tests exhaust these on purpose, and security managers refuse us what they refuse the test.
    if (!(error instanceof VirtualMachineError || error instanceof SecurityException)) {
      StackTraceElement[] stack = error.getStackTrace();
      noteGap(
          "the agent met "
              + error.getClass().getName()
              + (stack.length == 0 ? "" : " in " + stack[0]));
    }
  }
}
