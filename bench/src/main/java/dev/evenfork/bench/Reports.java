package dev.evenfork.bench;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.stream.Stream;
import javax.xml.parsers.DocumentBuilderFactory;
import javax.xml.parsers.ParserConfigurationException;
import org.w3c.dom.Element;
import org.w3c.dom.NodeList;
import org.xml.sax.SAXException;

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
      NodeList elements = parse(file).getElementsByTagName("testcase");
      for (int i = 0; i < elements.getLength(); i++) {
        Element test = (Element) elements.item(i);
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

  private static Element parse(Path file) {
    try {
      return DocumentBuilderFactory.newInstance()
          .newDocumentBuilder()
          .parse(file.toFile())
          .getDocumentElement();
    } catch (IOException | SAXException | ParserConfigurationException e) {
      throw new IllegalStateException("cannot read " + file, e);
    }
  }
}
