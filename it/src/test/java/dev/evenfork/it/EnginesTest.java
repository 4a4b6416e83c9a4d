package dev.evenfork.it;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Other engines of the JUnit Platform run each of their tests exactly once. */
class EnginesTest {
  @TempDir Path temp;

  /** Situation 16, with a class that two engines share. */
  @BothTools
  @Tag("long")
  void vintageKotestAndJupiterTogether(Tool tool) {
    Project project = withJupiterTests(tool);
    project.library(
        "org.junit.vintage:junit-vintage-engine:" + FixtureModule.JUNIT,
        "io.kotest:kotest-runner-junit5-jvm:5.9.1");
    project.source(
        "OldTest",
        "public class OldTest { @org.junit.Test public void old() { Journal.write(\"old\"); } }");
    project.source(
        "MixedTest",
        """
        public class MixedTest {
          @org.junit.Test public void old() { Journal.write("mixed old"); }
          @Test void recent() { Journal.write("mixed recent"); }
        }
        """);
    for (String name : List.of("Spec1Test", "Spec2Test")) {
      project.source(
          name,
          """
          public class %s extends io.kotest.core.spec.style.FunSpec {
            public %1$s() { test("holds", (scope, rest) -> { Journal.write("%1$s"); return kotlin.Unit.INSTANCE; }); }
          }
          """
              .formatted(name));
    }
    Build build = project.runLikeStock().green();

    assertThat(build.journal().names())
        .containsExactlyInAnyOrder(
            "ATest", "BTest", "old", "mixed old", "mixed recent", "Spec1Test", "Spec2Test");
  }

  /** Situation 18: with this property, Cucumber runs its features whatever is selected. */
  @BothTools
  void cucumberFindsItsFeaturesUnasked(Tool tool) {
    Project project = withJupiterTests(tool);
    project.library(
        "io.cucumber:cucumber-java:7.28.2", "io.cucumber:cucumber-junit-platform-engine:7.28.2");
    project.file(
        "src/test/resources/junit-platform.properties",
        "cucumber.features=classpath:features\ncucumber.glue=fx");
    project.file(
        "src/test/resources/features/one.feature",
        "Feature: one\n  Scenario: first\n    Given a step\n");
    project.source(
        "Steps",
        "public class Steps { @io.cucumber.java.en.Given(\"a step\") public void step() { Journal.write(\"step\"); } }");

    assertThat(project.runLikeStock().green().journal().names())
        .containsExactlyInAnyOrder("ATest", "BTest", "step");
  }

  /** Situation 6. */
  @Test
  void spock() {
    Project project = withJupiterTests(Tool.GRADLE);
    project
        .library("org.spockframework:spock-core:2.3-groovy-4.0")
        .extend("", "apply plugin: 'groovy'");
    project.file(
        "src/test/groovy/fx/StepsSpec.groovy",
        """
        package fx
        @spock.lang.Stepwise class StepsSpec extends spock.lang.Specification {
          @spock.lang.Shared int step
          def first() { expect: ++step == 1 }
          def second() { when: Journal.write('spec'); then: ++step == 2 }
        }
        """);

    assertThat(project.runLikeStock().green().journal().names())
        .containsExactlyInAnyOrder("ATest", "BTest", "spec");
  }

  private Project withJupiterTests(Tool tool) {
    Project project = new Project(tool, temp);
    project.test("ATest", "j.await(\"BTest\");").test("BTest", "j.await(\"ATest\");");
    return project;
  }
}
