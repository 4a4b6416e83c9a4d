package dev.evenfork.agent;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Supplier;

/**
 * All that the running class's outcome rests on, for selection. The core's {@code select/inputs.rs}
 * knows the names.
 *
 * <p>What one class computes, another may find ready. So a holder of such results, such as a static
 * field, stands for all that went into them, and passes it on to each class that uses the holder.
 */
final class Inputs {
  /** Stands for code that only changes with the JDK or a library. */
  static final String NOTHING = "store of nothing";

  static final String METHOD = "method ";

  private static final int MOST = 100_000;

  private static Set<String> own = new HashSet<>();
  private static final Set<String> ofUnit = new HashSet<>();
  private static final Set<String> ofJvm = new HashSet<>();
  private static final Map<String, Set<String>> byHolder = new HashMap<>();

  /** The holders that the running class has put something into. */
  private static final Set<String> filled = new HashSet<>();

  /** The code whose static initializers are running, innermost last. */
  private static final List<String> initialising = new ArrayList<>();

  private static final List<Site> silenced = new ArrayList<>();

  /** For each of the build's classes, how many test classes had ended when its code first ran. */
  private static final Map<String, Integer> firstUsers = new HashMap<>();

  private static int classesEnded;
  private static boolean isInClass;
  private static boolean hasHadClass;

  private Inputs() {}

  static synchronized void note(String input) {
    own.add(input);
    for (String holder : initialising) {
      heldBy(holder).add(input);
    }
  }

  static synchronized void noteCode(String input, Site site) {
    note(input);
    silenced.add(site);
  }

  /**
   * What is set up on first use may be kept out of sight, so the first user's methods count for
   * all.
   */
  static synchronized void noteMethod(String owner, String method, Site site) {
    note(owner);
    noteCode(method, site);
    Integer firstUser = firstUsers.putIfAbsent(owner, classesEnded);
    if (firstUser == null || firstUser == classesEnded) {
      heldBy(owner).add(method);
    }
  }

  /** Between classes the framework looks at all of the suite's, which ties none to another. */
  static synchronized void noteLookedAt(String input) {
    if (isInClass) {
      note(input);
    }
  }

  /** Notes what is read from outside the JVM. Only a class's first read has its stack examined. */
  static void noteRead(String input, Supplier<Caller> examine) {
    Caller caller = has(input) ? Caller.PROBED : examine.get();
    if (caller == Caller.KEEPER) {
      noteLasting(input);
    } else if (caller == Caller.PROBED) {
      note(input);
    }
  }

  /** Counts for every later class of this JVM too. */
  static synchronized void noteLasting(String input) {
    ofJvm.add(input);
  }

  static synchronized boolean has(String input) {
    return own.contains(input) || ofJvm.contains(input);
  }

  static synchronized void fill(String holder) {
    note(holder);
    filled.add(holder);
  }

  /** An initializer runs once, so the code that it calls must report although it has before. */
  static synchronized void initialiserStarted(String code) {
    initialising.add(code);
    rearm();
  }

  static synchronized void initialiserEnded(String code) {
    int position = initialising.lastIndexOf(code);
    if (position >= 0) {
      initialising.remove(position);
    }
  }

  /** What ran before, such as discovery, may have been for any class of the unit or of the JVM. */
  static synchronized void classStarted() {
    (hasHadClass ? ofUnit : ofJvm).addAll(own);
    isInClass = true;
    hasHadClass = true;
  }

  static synchronized void unitEnded() {
    ofUnit.clear();
  }

  static synchronized void forget() {
    own.clear();
    ofJvm.clear();
  }

  /** Returns the class's inputs, with those that it inherits. */
  static synchronized Set<String> classEnded() {
    for (String holder : filled) {
      heldBy(holder).addAll(own);
    }
    Set<String> all = new HashSet<>(own);
    all.addAll(ofUnit);
    all.addAll(ofJvm);
    Deque<String> pending = new ArrayDeque<>(all);
    while (!pending.isEmpty()) {
      for (String input : byHolder.getOrDefault(pending.pop(), Collections.emptySet())) {
        if (all.add(input)) {
          pending.push(input);
        }
      }
    }
    all.removeIf(input -> input.startsWith("field ") || input.startsWith("store "));
    if (all.size() > MOST) {
      all.removeIf(input -> input.startsWith(METHOD));
      all.add(METHOD + "*");
    }
    own = new HashSet<>();
    filled.clear();
    // One that has thrown never reports its end.
    initialising.clear();
    isInClass = false;
    classesEnded++;
    rearm();
    return all.size() > MOST ? Collections.singleton("unknown too many files") : all;
  }

  private static Set<String> heldBy(String holder) {
    Set<String> held = byHolder.get(holder);
    if (held == null) {
      held = new HashSet<>();
      byHolder.put(holder, held);
    }
    return held;
  }

  private static void rearm() {
    for (Site site : silenced) {
      site.rearm();
    }
    silenced.clear();
  }
}
