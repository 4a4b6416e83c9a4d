package dev.evenfork.maven;

import dev.evenfork.fork.Reflect;
import dev.evenfork.host.BadInput;
import dev.evenfork.host.Ruling;
import dev.evenfork.host.StepAside;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Runs the user's own Surefire mojo, with our forks in place of its.
 *
 * <p>The mojo does all of its usual preparation, and is stopped at the moment that it would open
 * the channel to its first fork. Our forks run there, through its own fork starter. Then the call
 * unwinds, which prints the usual summary, and the mojo itself turns the result into a verdict.
 */
final class SurefireMojo {
  private static final String PLUGIN = "org.apache.maven.plugin.surefire.";

  private final Object mojo;
  private final ClassLoader loader;
  private @Nullable SurefireForks forks;
  private @Nullable Ruling ruling;
  private @Nullable StepAside refusal;

  /** Runs a suite on the mojo's forks. */
  interface Takeover {
    Ruling run(SurefireForks forks);
  }

  SurefireMojo(Object mojo) {
    this.mojo = mojo;
    loader = mojo.getClass().getClassLoader();
    Reflect.require(
        mojo.getClass(),
        "forkCount",
        "effectiveForkCount",
        "reuseForks",
        "forkNode",
        "logger",
        "consoleLogger");
    Reflect.require(
        mojo.getClass(),
        "hasExecutedBefore()",
        "setupProperties()",
        "getEffectiveJvm()",
        "handleSummary()",
        "setSkip()",
        "setTest()");
    SurefireForks.probe(loader);
  }

  /** Afterwards Maven's own call to the mojo does nothing, unless this steps aside. */
  void execute(boolean isInquiry, Takeover takeover) throws StepAside {
    MojoLog log = new MojoLog(mojo);
    Map<Object, Object> context = pluginContext();
    Set<Object> keysBefore = new HashSet<>(context.keySet());
    try {
      if (isInquiry) {
        // The class in question is no filter: its neighbours are the suspects.
        Reflect.call(mojo, "setTest", (Object) null);
      }
      if (!(Boolean) Reflect.ask(mojo, "hasExecutedBefore")) {
        executeUpToFirstFork(log, context, isInquiry, takeover);
      }
      if (refusal != null) {
        context.keySet().retainAll(keysBefore);
        log.forget();
        throw refusal;
      }
    } finally {
      log.pass();
    }
    if (forks != null && ruling != null && !isInquiry) {
      handleSummary(forks.result(), ruling);
    }
    if (isInquiry && ruling != null && !ruling.faults.isEmpty()) {
      throw new BadInput(String.join("\n", ruling.faults));
    }
    log.mute();
    Reflect.call(mojo, "setSkip", true);
  }

  private void executeUpToFirstFork(
      MojoLog log, Map<Object, Object> context, boolean isInquiry, Takeover takeover) {
    Map<String, @Nullable Object> users = new HashMap<>();
    for (String field :
        new String[] {"forkCount", "effectiveForkCount", "reuseForks", "forkNode"}) {
      users.put(field, Reflect.getOrNull(mojo, field));
    }
    Object usersNode = users.get("forkNode");
    Object node =
        usersNode != null
            ? usersNode
            : Reflect.create(Reflect.type(loader, PLUGIN + "extensions.LegacyForkNodeFactory"));
    Reflect.Handler firstFork =
        (method, arguments) -> {
          try {
            log.mute();
            forks =
                new SurefireForks(
                    Reflect.get(arguments[0], "this$0"), mojo, node, users.get("reuseForks"));
            if (isInquiry) {
              log.forget();
            } else {
              log.pass();
            }
            ruling = takeover.run(forks);
          } catch (StepAside reason) {
            refusal = reason;
          }
          throw new Unwind();
        };
    // With one reused fork, Surefire looks for no tests inside Maven's JVM.
    Reflect.set(mojo, "forkCount", "1");
    Reflect.set(mojo, "effectiveForkCount", -1);
    Reflect.set(mojo, "reuseForks", true);
    Reflect.set(
        mojo, "forkNode", Reflect.proxy(Reflect.field(mojo, "forkNode").getType(), firstFork));
    Map<Object, Object> forgetful = new ForgetfulContext(context);
    Reflect.call(mojo, "setPluginContext", forgetful);
    try {
      Reflect.call(mojo, "execute");
      // It found no tests, and has dealt with that.
      context.putAll(forgetful);
    } catch (Unwind expected) {
      // Our forks have run.
    } finally {
      users.forEach((field, value) -> Reflect.set(mojo, field, value));
      Reflect.call(mojo, "setPluginContext", context);
    }
  }

  private void handleSummary(Object counted, Ruling ruling) {
    Class<?> type = counted.getClass();
    // As skipped tests, those that were left out satisfy failIfNoTests.
    Object more = Reflect.create(type, ruling.leftOut, 0, 0, ruling.leftOut, ruling.flakes);
    Object result = Reflect.ask(counted, "aggregate", more);
    List<String> fatal = new ArrayList<>(ruling.faults);
    ruling.errors.forEach(error -> fatal.add(String.valueOf(error.getMessage())));
    if (ruling.cancelled) {
      fatal.add("evenfork: the run was cancelled");
    }
    List<String> all = new ArrayList<>(fatal);
    all.addAll(ruling.failures);
    Object problem = null;
    if (!all.isEmpty()) {
      // Surefire lets testFailureIgnore pass the second kind, and not the first.
      boolean isFatal = !fatal.isEmpty() && !(ruling.timedOut && ruling.errors.isEmpty());
      String kind =
          isFatal ? "booter.SurefireBooterForkException" : "api.testset.TestSetFailedException";
      problem =
          Reflect.create(
              Reflect.type(loader, "org.apache.maven.surefire." + kind), String.join("\n", all));
      result = Reflect.ask(type, "failure", result, problem);
      // Its text is a stack trace, which would repeat the message.
      Reflect.set(
          result,
          "failure",
          mojo.getClass().getName().contains("failsafe") ? String.join("\n", all) : null);
    }
    if (ruling.timedOut) {
      Reflect.set(result, "timeout", true);
    }
    Reflect.call(mojo, "handleSummary", result, problem);
  }

  @SuppressWarnings("unchecked")
  private Map<Object, Object> pluginContext() {
    return (Map<Object, Object>) Reflect.ask(mojo, "getPluginContext");
  }

  /** Keeps the mojo from taking our call for a repeat, which was checked with the user's values. */
  private static final class ForgetfulContext extends HashMap<Object, Object> {
    private static final long serialVersionUID = 1;

    ForgetfulContext(Map<Object, Object> context) {
      super(context);
    }

    @Override
    public boolean containsKey(Object key) {
      return false;
    }
  }

  private static final class Unwind extends RuntimeException {
    private static final long serialVersionUID = 1;
  }
}
