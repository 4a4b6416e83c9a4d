package dev.evenfork.agent;

import java.util.ArrayList;
import java.util.List;
import java.util.Locale;

/** The patterns of state that is not recorded. The core's {@code benign.txt} explains them. */
final class Benign {
  private static final List<String[]> patterns = new ArrayList<>();

  private Benign() {}

  /** Takes lower-case patterns in which only {@code *} is special. */
  static void load(List<String> lines) {
    for (String line : lines) {
      patterns.add(line.split("\\*", -1));
    }
  }

  static boolean covers(String name) {
    String lower = name.toLowerCase(Locale.ROOT);
    for (String[] parts : patterns) {
      if (matches(parts, lower)) {
        return true;
      }
    }
    return false;
  }

  private static boolean matches(String[] parts, String name) {
    if (!name.startsWith(parts[0])) {
      return false;
    }
    int end = parts[0].length();
    if (parts.length == 1) {
      return end == name.length();
    }
    for (int i = 1; i < parts.length - 1; i++) {
      int at = name.indexOf(parts[i], end);
      if (at < 0) {
        return false;
      }
      end = at + parts[i].length();
    }
    String last = parts[parts.length - 1];
    return name.length() - last.length() >= end && name.endsWith(last);
  }
}
