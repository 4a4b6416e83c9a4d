package dev.evenfork.fork;

import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** Test classes by the core's ids. Each has members: its own class file and those nested in it. */
public final class Classes {
  /** The id for what belongs to no class. */
  public static final int NONE = -1;

  private final Map<Integer, List<String>> members = new LinkedHashMap<>();
  private final Map<String, Integer> ids = new HashMap<>();

  Classes(Message message) {
    for (String entry : message.all("class")) {
      ids.put(nameIn(entry), idIn(entry));
    }
    for (String entry : message.all("member")) {
      members.computeIfAbsent(idIn(entry), id -> new ArrayList<>()).add(nameIn(entry));
    }
  }

  private static int idIn(String entry) {
    return Integer.parseInt(entry.substring(0, entry.indexOf('=')));
  }

  private static String nameIn(String entry) {
    return entry.substring(entry.indexOf('=') + 1);
  }

  public List<Integer> ids() {
    return new ArrayList<>(members.keySet());
  }

  public List<String> members(Iterable<Integer> wanted) {
    List<String> names = new ArrayList<>();
    for (int id : wanted) {
      names.addAll(members.getOrDefault(id, Collections.emptyList()));
    }
    return names;
  }

  public List<String> members() {
    return members(members.keySet());
  }

  /** The class that a reported name belongs to. A lone class owns all, such as a suite's tests. */
  public int ownerOf(String className) {
    if (members.size() == 1) {
      return members.keySet().iterator().next();
    }
    for (String name = className; ; name = name.substring(0, name.lastIndexOf('$'))) {
      Integer id = ids.get(name);
      if (id != null || name.indexOf('$') < 0) {
        return id == null ? NONE : id;
      }
    }
  }
}
