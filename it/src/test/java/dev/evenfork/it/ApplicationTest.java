package dev.evenfork.it;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Application frameworks, as their own starters set a Maven build up. */
@Tag("long")
class ApplicationTest {
  @TempDir Path temp;

  @Test
  void springBoot2GetsANewerSurefireUnlessItsUserChoseTheOldOne() {
    Project project = new Project(Tool.MAVEN, temp);
    project.library("org.springframework.boot:spring-boot-starter-test:2.7.18");
    project.source("App", "@org.springframework.boot.SpringBootConfiguration class App {}");
    String boots = "@org.springframework.boot.test.context.SpringBootTest";
    project.test(boots, "ATests", "").test(boots, "BTests", "");
    project
        .writeBuildFiles()
        .edit("pom.xml", "(?s)<plugin>\\s*<artifactId>maven-surefire-plugin.*?</plugin>", "");
    project.edit("pom.xml", "<dependency><groupId>org.junit.*?</dependency>", "");
    project.edit(
        "pom.xml",
        "</modelVersion>",
        "</modelVersion><parent><groupId>org.springframework.boot</groupId><artifactId>spring-boot-starter-parent</artifactId>"
            + "<version>2.7.18</version><relativePath/></parent>");

    project.runLikeStock().green().saying("in place of 2.22.2", "on 2 forks");
    project.edit(
        "pom.xml",
        "<plugins>",
        "<plugins><plugin><artifactId>maven-surefire-plugin</artifactId><version>2.22.2</version></plugin>");
    project.runTests().green().saying("stepping aside").reporting("ATests passed", "BTests passed");
  }

  @Test
  void quarkusBootsOnceInEachFork() {
    Project project = new Project(Tool.MAVEN, temp);
    project.library("io.quarkus:quarkus-junit:3.33.2");
    project.file(
        "src/main/java/fx/Prices.java",
        "package fx; @jakarta.inject.Singleton public class Prices {}");
    for (String name : new String[] {"ATest", "BTest", "CTest", "DTest"}) {
      project.source(
          name,
          "@io.quarkus.test.junit.QuarkusTest class %s { @jakarta.inject.Inject Prices prices; @Test void runs() { Assertions.assertNotNull(prices); } }"
              .formatted(name));
    }
    project.writeBuildFiles().edit("pom.xml", "<dependency><groupId>org.junit.*?</dependency>", "");
    project.edit(
        "pom.xml",
        "<dependencies>",
        "<dependencyManagement><dependencies><dependency><groupId>io.quarkus</groupId><artifactId>quarkus-bom</artifactId>"
            + "<version>3.33.2</version><type>pom</type><scope>import</scope></dependency></dependencies></dependencyManagement>"
            + "<dependencies><dependency><groupId>io.quarkus</groupId><artifactId>quarkus-arc</artifactId></dependency>");

    Build build = project.runLikeStock().green().without("provisional");

    assertThat(build.log().lines().filter(line -> line.contains("started in")))
        .hasSizeBetween(1, 2);
  }
}
