package dev.evenfork.it;

import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.util.stream.Stream;
import org.junit.jupiter.api.extension.ExtensionContext;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.ArgumentsProvider;
import org.junit.jupiter.params.provider.ArgumentsSource;
import org.junit.jupiter.params.support.ParameterDeclarations;

/** A scenario that runs once through Maven and once through Gradle. */
@Retention(RetentionPolicy.RUNTIME)
@ParameterizedTest(name = "{0}")
@ArgumentsSource(BothTools.Choice.class)
@interface BothTools {
  /**
   * Tags scenarios about what the core decides. Unless {@code it.both} is set, each of those takes
   * one tool, by its name, which keeps the usual run short.
   */
  String IN_TURNS = "in-turns";

  final class Choice implements ArgumentsProvider {
    @Override
    public Stream<Arguments> provideArguments(
        ParameterDeclarations parameters, ExtensionContext context) {
      Tool[] tools = Tool.values();
      int turn = Math.floorMod(context.getRequiredTestMethod().getName().hashCode(), tools.length);
      boolean takesOne = context.getTags().contains(IN_TURNS) && !Boolean.getBoolean("it.both");
      return (takesOne ? Stream.of(tools[turn]) : Stream.of(tools)).map(Arguments::of);
    }
  }
}
