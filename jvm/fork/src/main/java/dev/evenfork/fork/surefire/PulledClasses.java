package dev.evenfork.fork.surefire;

import dev.evenfork.fork.Link;
import dev.evenfork.fork.Unit;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Iterator;
import java.util.List;
import java.util.NoSuchElementException;
import java.util.Set;
import java.util.function.Function;
import org.apache.maven.surefire.api.util.TestsToRun;

/** Gives a JUnit 4 provider one class at a time, asking the core whenever a unit is used up. */
final class PulledClasses extends TestsToRun {
  private final Link link;
  private final Function<List<String>, Set<Class<?>>> testsAmong;
  private final List<Class<?>> ofCurrentUnit = new ArrayList<>();

  PulledClasses(Link link, Function<List<String>, Set<Class<?>>> testsAmong) {
    super(Collections.emptySet());
    this.link = link;
    this.testsAmong = testsAmong;
  }

  @Override
  public boolean allowEagerReading() {
    return false;
  }

  @Override
  public Iterator<Class<?>> iterator() {
    Unit first = link.unit();
    if (first != null) {
      ofCurrentUnit.addAll(testsAmong.apply(first.classNames()));
    }
    return new Walk(true);
  }

  /** For retries. A failure keeps its unit open, so no earlier unit has anything to retry. */
  @Override
  public Iterator<Class<?>> iterated() {
    return new Walk(false);
  }

  private final class Walk implements Iterator<Class<?>> {
    private final boolean pulls;
    private int position;

    Walk(boolean pulls) {
      this.pulls = pulls;
    }

    @Override
    public boolean hasNext() {
      while (pulls && position == ofCurrentUnit.size()) {
        Unit unit = link.next();
        if (unit == null) {
          break;
        }
        position = 0;
        ofCurrentUnit.clear();
        ofCurrentUnit.addAll(testsAmong.apply(unit.classNames()));
      }
      return position < ofCurrentUnit.size();
    }

    @Override
    public Class<?> next() {
      if (!hasNext()) {
        throw new NoSuchElementException();
      }
      Class<?> next = ofCurrentUnit.get(position++);
      link.enterOwnerOf(next.getName());
      return next;
    }
  }
}
