package dev.evenfork.host;

import dev.evenfork.fork.Message;
import java.io.File;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.TimeZone;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/** One build's use of the core. All of its suites share the session, and so share one budget. */
public final class Session implements AutoCloseable {
  private final Scratch scratch = new Scratch();
  private final Core core;
  private final Path forkJar;
  private final Set<SuiteRun> runs = ConcurrentHashMap.newKeySet();
  private final Thread onInterrupt =
      new Thread(() -> reportAndClose(new Console(line -> {}, line -> {})), "evenfork-shutdown");

  /**
   * @param root the folder that may hold {@code evenfork.toml}
   * @param history where history goes by default
   * @param output where the report goes
   * @param properties the build's properties, of which those that start with "evenfork." count
   * @param mostForks the user's limit on the workers of the whole build
   */
  public Session(
      File root, File history, File output, Map<?, ?> properties, @Nullable Integer mostForks)
      throws StepAside {
    try {
      NativeLibrary.load(history.toPath());
      forkJar = scratch.extract("evenfork-fork.jar");
      scratch.extract("evenfork-agent.jar");
      Message build = new Message("build").with("root", root).with("history", history);
      build.with("scratch", scratch.folder).with("output", output).with("most-forks", mostForks);
      core = new Core(build.withPairs("setting", settingsIn(properties)));
    } catch (IOException e) {
      scratch.close();
      throw new StepAside("the code for its forks cannot be extracted (" + e + ")");
    } catch (StepAside | RuntimeException e) {
      scratch.close();
      throw e;
    }
    Runtime.getRuntime().addShutdownHook(onInterrupt);
  }

  /** Loads the core ahead of the first session, which then opens at once. */
  public static void preload(File history) {
    try {
      NativeLibrary.load(history.toPath());
    } catch (StepAside reason) {
      // The session tries again, and says why not.
    }
  }

  public static Map<String, String> settingsIn(Map<?, ?> properties) {
    Map<String, String> settings = new TreeMap<>();
    properties.forEach(
        (key, value) -> {
          if (key.toString().startsWith("evenfork.")) {
            settings.put(key.toString(), String.valueOf(value));
          }
        });
    return settings;
  }

  /** The text of the {@code help} goal for "maven" or "gradle". */
  public static String help(String tool) {
    try {
      NativeLibrary.load(new File(System.getProperty("user.home")).toPath());
      return Core.ask(new Message("help").with("tool", tool)).text("text");
    } catch (StepAside reason) {
      return reason.line("help");
    }
  }

  /** What to say if no suite has answered an inquiry. */
  public static String unanswered(String goal) {
    return goal.equals("plan")
        ? "evenfork: no suite that Evenfork runs has tests to plan"
        : "evenfork: no test class has that name in a suite that Evenfork runs; name one with -Dtest=<class>";
  }

  /** The jar that every fork needs on its class path. */
  public Path forkJar() {
    return forkJar;
  }

  /** Whether suites must run although the tool takes their results for known. */
  public boolean mustRun() {
    return core.call(new Message("settings")).flag("must-run");
  }

  /** Checks, before the tool is touched, that the core would take on a suite. */
  public void admit(Message suite) throws StepAside {
    Core.accepted(core.call(suite.as("admit")));
  }

  /** Whether the core would take on a module's suite, and a newer Surefire runs the same tests. */
  public boolean mayRaise(Message module) {
    return core.call(module.as("raise")).flag("is-safe");
  }

  /** Prepares the run of a suite that has been admitted. */
  public SuiteRun prepare(Message suite, Tool tool) {
    suite.with("locale", Locale.getDefault()).with("locale", TimeZone.getDefault().getID());
    SuiteRun run = new SuiteRun(core, suite, tool, scratch.folder, runs::remove);
    runs.add(run);
    return run;
  }

  /** Has the report say that a suite ran as stock, unless {@code skip} asked for that. */
  public void noteSteppedAside(String suite, StepAside reason, Map<?, ?> properties) {
    Message note = new Message("stepped-aside").with("name", suite);
    core.call(
        note.with("reason", reason.getMessage()).withPairs("setting", settingsIn(properties)));
  }

  /** Audits a suite without running it. */
  public void advise(Message suite, Console console) throws StepAside {
    console.print(Core.accepted(core.call(suite.as("advise"))));
  }

  /** Throws unless the shards' receipts show that every class ran once. */
  public void verifyShards(Map<?, ?> properties, Console console) throws StepAside {
    Message request = new Message("verify-shards").with("receipts", properties.get("receipts"));
    Message answer = Core.accepted(core.call(request.withPairs("setting", settingsIn(properties))));
    console.print(answer);
    if (!answer.all("fault").isEmpty()) {
      throw new BadInput(String.join("\n", answer.all("fault")));
    }
  }

  /** Ends the build's use of the core, with the report of all its suites. */
  public synchronized void reportAndClose(Console console) {
    try {
      endRuns();
      console.print(core.call(new Message("report").withPairs("variable", System.getenv())));
    } finally {
      close();
    }
  }

  @Override
  public void close() {
    end();
    try {
      Runtime.getRuntime().removeShutdownHook(onInterrupt);
    } catch (IllegalStateException alreadyShuttingDown) {
      // The hook has called this, or will find nothing to do.
    }
  }

  private void endRuns() {
    runs.forEach(SuiteRun::cancel);
    runs.forEach(SuiteRun::awaitForks);
  }

  private synchronized void end() {
    endRuns();
    core.close();
    scratch.close();
  }
}
