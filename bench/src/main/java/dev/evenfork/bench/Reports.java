package dev.evenfork.bench;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.w3c.dom.Element;
import org.w3c.dom.NodeList;

/** The JUnit XML reports that Maven or Gradle left under a project. */
public final class Reports {
  private static final List<String> OUTCOMES =
      List.of("failure", "error", "skipped", "flakyFailure", "flakyError");

  private Reports() {}

  /** One test case; its outcome is "passed", or the name of the element that says otherwise. */
  public record Case(String file, String className, String name, String outcome) {
    public boolean failed() {
      return outcome.equals("failure") || outcome.equals("error");
    }
  }

  public static List<Case> read(Path project) {
    List<Case> cases = new ArrayList<>();
    for (Path file : files(project)) {
      for (Element test : testsIn(file)) {
        String outcome =
            OUTCOMES.stream()
                .filter(tag -> test.getElementsByTagName(tag).getLength() > 0)
                .findFirst()
                .orElse("passed");
        cases.add(
            new Case(
                project.relativize(file).toString(),
                test.getAttribute("classname"),
                test.getAttribute("name"),
                outcome));
      }
    }
    cases.sort(Comparator.comparing(Case::toString));
    return cases;
  }

  static double longestSeconds(Path project) {
    return files(project).stream()
        .flatMap(file -> testsIn(file).stream())
        .mapToDouble(test -> Double.parseDouble("0" + test.getAttribute("time").replace(",", "")))
        .max()
        .orElse(0);
  }

  private static List<Element> testsIn(Path file) {
    NodeList tests = Xml.read(file).getElementsByTagName("testcase");
    return IntStream.range(0, tests.getLength()).mapToObj(i -> (Element) tests.item(i)).toList();
  }

  /** Also removes Gradle's binary results, by which it would run last time's failures first. */
  public static void delete(Path project) {
    for (Path file : find(project, ".*/(surefire-reports|failsafe-reports|test-results)/.*")) {
      file.toFile().delete();
    }
  }

  public static List<Path> files(Path project) {
    return find(
        project, ".*/(surefire-reports|failsafe-reports|test-results/[^/]+)/TEST-[^/]*\\.xml");
  }

  private static List<Path> find(Path project, String pattern) {
    try (Stream<Path> all = Files.walk(project)) {
      return all.filter(
              path ->
                  path.toString().replace('\\', '/').matches(pattern) && Files.isRegularFile(path))
          .toList();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
