package dev.evenfork.it;

import static dev.evenfork.it.Project.STOCK;
import static dev.evenfork.it.Project.TWO_FORKS;
import static org.assertj.core.api.Assertions.assertThat;

import dev.evenfork.bench.Plugin;
import dev.evenfork.it.FixtureModule.Framework;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** What only Maven has. */
class MavenTest {
  private static final String SPRING_PLUGINS =
      """
      <plugin>
        <groupId>org.jacoco</groupId><artifactId>jacoco-maven-plugin</artifactId><version>0.8.13</version>
        <executions><execution><goals><goal>prepare-agent</goal><goal>report</goal></goals></execution></executions>
      </plugin>
      <plugin><artifactId>maven-jar-plugin</artifactId><version>3.4.2</version></plugin>
      <plugin>
        <artifactId>maven-failsafe-plugin</artifactId><version>%s</version>
        <executions><execution><goals><goal>integration-test</goal><goal>verify</goal></goals></execution></executions>
      </plugin>
      """
          .formatted(FixtureModule.SUREFIRE);

  @TempDir Path temp;

  /** Situations 8, 21 and 22. */
  @Test
  void springBootModulesWithFailsafeAndJacocoGiveStocksTotalsAndCoverage() throws IOException {
    Project project = new Project(Tool.MAVEN, temp);
    for (String name : List.of("orders", "billing")) {
      FixtureModule module =
          project.module(name).library("org.springframework.boot:spring-boot-starter-test:3.5.6");
      module
          .extend(SPRING_PLUGINS, "")
          .configure("<argLine>@{argLine} -Dlate=yes -XX:TieredStopAtLevel=1</argLine>", "");
      module.file(
          "src/main/java/fx/Prices.java",
          "package fx; public class Prices { int a() { return 1; } int b() { return 2; } int c() { return 3; } int unused() { return 4; } }");
      module.source(
          "App",
          "@org.springframework.boot.SpringBootConfiguration @org.springframework.context.annotation.Import(Prices.class) class App {}");
      String test =
          """
          @org.springframework.boot.test.context.SpringBootTest class %s {
            @org.springframework.beans.factory.annotation.Autowired Prices prices;
            @Test void runs() { %s }
          }
          """;
      module.source(
          "ATest",
          test.formatted(
              "ATest",
              "prices.a(); Assertions.assertEquals(\"yes\", System.getProperty(\"late\"));"));
      module.source("BTest", test.formatted("BTest", "prices.b();"));
      module
          .source("CIT", test.formatted("CIT", "prices.c();"))
          .test("DIT", "j.check(!Boolean.getBoolean(\"break\"), \"broken\");");
    }
    Build stock = project.run("verify", "-T2", STOCK).green();
    String coverage = takeCoverage(project);
    Build ours =
        project
            .run("verify", "-T2", "-Devenfork.forks=4")
            .green()
            .without("provisional")
            .saying("on 2 forks");

    assertThat(ours.cases()).hasSize(8).isEqualTo(stock.cases());
    assertThat(ours.totals()).containsExactlyInAnyOrderElementsOf(stock.totals());
    assertThat(takeCoverage(project)).isEqualTo(coverage).contains("fx,Prices,2,9");
    project
        .run("verify", "-Dbreak=true", "-pl", "orders")
        .red()
        .saying("integration tests keep their stock forks", ":verify (default) on project orders");
  }

  private static String takeCoverage(Project project) throws IOException {
    StringBuilder all = new StringBuilder();
    for (String name : List.of("orders", "billing")) {
      all.append(Files.readString(project.folder.resolve(name + "/target/site/jacoco/jacoco.csv")));
      Files.delete(project.folder.resolve(name + "/target/jacoco.exec"));
    }
    return all.toString();
  }

  @Test
  void anUnnamedOldSurefireIsRaisedOnlyWhereTheSameTestsRun() {
    Project project = new Project(Tool.MAVEN, temp);
    org.junit.jupiter.api.Assumptions.assumeTrue(
        project.run("-v").log().contains("Apache Maven 3.8"));
    project.with(Framework.JUNIT4).test("ATest", "");
    project
        .writeBuildFiles()
        .edit("pom.xml", "(?s)<plugin>\\s*<artifactId>maven-surefire-plugin.*?</plugin>", "");

    project.runTests().green().saying("in place of 2.12.4", "1 test in").reporting("ATest passed");
    project.test("IgnoredByOldSurefireTests", "j.check(false, \"never ran before\");");
    project.runTests().green().saying("stepping aside").reporting("ATest passed");
  }

  @Test
  void aPackagingThatBindsNoSurefireVersionRuns() {
    Project project = new Project(Tool.MAVEN, temp);
    project
        .test("ATest", "")
        .extend(
            "<plugin><groupId>org.apache.felix</groupId><artifactId>maven-bundle-plugin</artifactId>"
                + "<version>4.1.0</version><extensions>true</extensions></plugin>",
            "");
    project
        .writeBuildFiles()
        .edit("pom.xml", "(?s)<plugin>\\s*<artifactId>maven-surefire-plugin.*?</plugin>", "");
    project.edit("pom.xml", "<properties>", "<packaging>bundle</packaging><properties>");

    project.runTests().green().reporting("ATest passed");
  }

  @Test
  void aCoreExtensionNeedsNoChangeToAnyPom() {
    Project project = new Project(Tool.MAVEN, temp);
    project.test("ATest", "j.await(\"BTest\");").test("BTest", "j.await(\"ATest\");");
    project.writeBuildFiles().edit("pom.xml", "<plugin><groupId>dev.evenfork.*?</plugin>", "");
    project.file(
        ".mvn/extensions.xml",
        "<extensions><extension><groupId>dev.evenfork</groupId><artifactId>evenfork-maven-plugin</artifactId><version>"
            + Plugin.VERSION
            + "</version></extension></extensions>");

    project.runTests(TWO_FORKS).green().saying("2 tests in", "on 2 forks");
    project
        .run("evenfork:explain", "-Dtest=ATest")
        .green()
        .saying("fx.ATest has not been recorded");
  }

  @Test
  void helpNoticesThatTheExtensionIsOff() {
    Project project = new Project(Tool.MAVEN, temp).writeBuildFiles();
    project.edit("pom.xml", "<extensions>true</extensions>", "");

    project.run("evenfork:help").green().saying("add <extensions>true</extensions>");
  }

  @Test
  void aForkThatReachesSurefiresTimeLimitStaysRed() {
    Project project = new Project(Tool.MAVEN, temp);
    project.test("ATest", "j.sleep(5000);").test("BTest", "");

    project
        .runTests(TWO_FORKS, "-Dsurefire.timeout=2")
        .red()
        .saying("There was a timeout in the fork");
  }

  @Test
  void aNativeLibraryThatWillNotLoadMeansTheStockRun() {
    Project project = new Project(Tool.MAVEN, temp);
    project.test("ATest", "").file(".mvn/jvm.config", "-Dos.arch=imaginary");

    project
        .runTests()
        .green()
        .saying("stepping aside, because its native library will not load")
        .reporting("ATest passed");
  }
}
