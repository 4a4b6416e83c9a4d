package dev.evenfork.agent;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * What one class touches. Its steps are its set-up, each test, and its tear-down; the invocations
 * of a test after the first make one step. The core's {@code footprint/record.rs} reads it.
 */
final class Footprint {
  /** So that a footprint stays far below the core's limit on a message. */
  private static final int MOST_STACKS = 15_000;

  final Set<String> code = new HashSet<>();
  final Set<Resource> resources = new LinkedHashSet<>();
  final Map<String, Resource> named = new HashMap<>();
  final Set<Resource> changeableInStep = new LinkedHashSet<>();
  final List<Site> sitesOfStep = new ArrayList<>();

  /** The digest that each changed resource had before the class. */
  final Map<Resource, Long> before = new HashMap<>();

  boolean isOverfull;

  /** Each step's test, which is empty for the set-up and the tear-down. */
  private final List<String> steps = new ArrayList<>(Arrays.asList(""));

  private final Map<String, List<Touch>> closed = new LinkedHashMap<>();

  private int stacks;

  Throwable stack() {
    return ++stacks > MOST_STACKS ? Touch.UNTRACED : new Throwable();
  }

  private int step() {
    return steps.size() - 1;
  }

  /** What happens between two tests counts for the second, whose instance is made then. */
  boolean isAnotherStep(String test) {
    String current = steps.get(step());
    return step() == 0 || (!current.isEmpty() && !current.equals(test));
  }

  void nameStep(String test) {
    steps.set(step(), test);
  }

  boolean repeatsItsTest() {
    return step() > 0 && steps.get(step()).equals(steps.get(step() - 1));
  }

  void nextStep() {
    steps.add("");
    changeableInStep.clear();
    sitesOfStep.forEach(Site::rearm);
    sitesOfStep.clear();
  }

  /**
   * @param orEarlier whether the touch of an earlier step will do
   */
  Touch touchOf(Resource resource, boolean orEarlier) {
    List<Touch> touches = resource.touches;
    if (touches.isEmpty() || (!orEarlier && touches.get(touches.size() - 1).step != step())) {
      resources.add(resource);
      touches.add(new Touch(step()));
    }
    return touches.get(touches.size() - 1);
  }

  /** Takes its touches out of the resources, which the next class uses too. */
  void close() {
    sitesOfStep.forEach(Site::rearm);
    for (Resource resource : resources) {
      if (!resource.touches.isEmpty()) {
        closed.computeIfAbsent(resource.name, name -> new ArrayList<>()).addAll(resource.touches);
        resource.touches.clear();
      }
    }
  }

  Set<String> resourceNames() {
    return closed.keySet();
  }

  List<String> words() {
    List<String> words = new ArrayList<>();
    code.forEach(name -> add(words, "code", name));
    add(words, "gap", isOverfull ? "the class touches too many files" : null);
    closed.forEach(
        (name, touches) -> {
          add(words, "resource", name);
          // Which of its tests read a resource matters only if one of them writes it.
          boolean isWritten = touches.stream().anyMatch(own -> own.write != null || own.hasChanged);
          for (Touch touch : isWritten ? touches : touches.subList(0, 1)) {
            add(words, "step", steps.get(touch.step));
            add(words, "read", touch.read == null ? null : Touch.trace(touch.read));
            add(words, "write", touch.write == null ? null : Touch.trace(touch.write));
            add(
                words,
                "change",
                touch.hasChanged ? touch.before + " " + touch.after + " " + touch.initial : null);
          }
        });
    return words;
  }

  private static void add(List<String> words, String key, @Nullable String value) {
    if (value != null) {
      words.add(key);
      words.add(value);
    }
  }
}
