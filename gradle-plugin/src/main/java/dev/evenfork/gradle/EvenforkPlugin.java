package dev.evenfork.gradle;

import dev.evenfork.host.Session;
import java.io.File;
import java.util.function.BiConsumer;
import java.util.function.BooleanSupplier;
import org.gradle.api.Action;
import org.gradle.api.GradleException;
import org.gradle.api.Plugin;
import org.gradle.api.Project;
import org.gradle.api.Task;
import org.gradle.api.initialization.Settings;
import org.gradle.api.invocation.Gradle;
import org.gradle.api.provider.Provider;
import org.gradle.api.specs.Spec;
import org.gradle.api.tasks.TaskProvider;
import org.gradle.api.tasks.testing.Test;

/** The plugin {@code dev.evenfork}, for a project, a settings file or an init script. */
public final class EvenforkPlugin implements Plugin<Object> {
  private static final String HELP_TASK = "evenforkHelp";

  @Override
  public void apply(Object target) {
    if (target instanceof Project) {
      applyTo((Project) target);
    } else if (target instanceof Settings || target instanceof Gradle) {
      Gradle gradle = target instanceof Gradle ? (Gradle) target : ((Settings) target).getGradle();
      gradle.beforeProject(project -> project.getPluginManager().apply(EvenforkPlugin.class));
    } else {
      throw new GradleException("evenfork applies to a project, to settings or in an init script");
    }
  }

  private static void applyTo(Project project) {
    // An init script and the build may each apply it, through different class loaders.
    if (project.getTasks().getNames().contains(HELP_TASK)) {
      return;
    }
    Provider<GradleBuild> build = registerBuild(project);
    String key = project.getRootProject().getName() + " " + project.getGroup();
    project
        .getTasks()
        .withType(Test.class)
        .configureEach(
            test -> {
              test.usesService(build);
              test.getOutputs().upToDateWhen(new ResultsWillDo(build));
              test.doFirst("evenfork", new Step(build, GradleBuild.BEFORE + key));
              test.doLast("evenfork verdict", new Step(build, GradleBuild.AFTER));
            });
    project
        .getTasks()
        .register(
            HELP_TASK,
            task -> {
              task.setGroup("help");
              task.setDescription("Lists Evenfork's tasks and keys.");
              task.doLast(new Help());
            });
    registerGoal(
        project,
        build,
        "evenforkAdvise",
        GradleBuild.ADVISE + key,
        "Audits the tests' parallel settings, and predicts the gain.");
    registerGoal(
        project,
        build,
        "evenforkVerifyShards",
        GradleBuild.VERIFY,
        "Checks that the shards ran every class once, and merges their results.");
    registerInquiry(
        project,
        build,
        "evenforkPlan",
        GradleBuild.PLAN + key,
        "Writes the plan by which shards divide the classes.");
    registerInquiry(
        project,
        build,
        "evenforkDiagnose",
        GradleBuild.DIAGNOSE + key,
        "Finds out why the class given by -Dtest fails.");
    registerInquiry(
        project,
        build,
        "evenforkExplain",
        GradleBuild.EXPLAIN + key,
        "Shows the dependencies of the class given by -Dtest.");
  }

  private static TaskProvider<Task> registerGoal(
      Project project, Provider<GradleBuild> build, String name, String step, String description) {
    return project
        .getTasks()
        .register(
            name,
            task -> {
              task.setGroup("verification");
              task.setDescription(description);
              task.notCompatibleWithConfigurationCache("it reaches into other tasks");
              task.usesService(build);
              // Gradle deprecates asking a running task for its project.
              task.doLast(new Goal(build, step, project));
            });
  }

  /** A goal that needs the test tasks' classes. */
  private static void registerInquiry(
      Project project, Provider<GradleBuild> build, String name, String step, String description) {
    registerGoal(project, build, name, step, description)
        .configure(
            task ->
                project
                    .getTasks()
                    .withType(Test.class)
                    .forEach(test -> task.dependsOn(test.getInputs().getFiles())));
  }

  private static Provider<GradleBuild> registerBuild(Project project) {
    Gradle gradle = project.getGradle();
    int workers = gradle.getStartParameter().getMaxWorkerCount();
    // Gradle keeps no sign of --max-workers but its value.
    boolean workersWritten =
        workers != Runtime.getRuntime().availableProcessors()
            || project.getProviders().gradleProperty("org.gradle.workers.max").isPresent()
            || project.getProviders().systemProperty("org.gradle.workers.max").isPresent();
    return gradle
        .getSharedServices()
        .registerIfAbsent(
            "evenfork",
            GradleBuild.class,
            service -> {
              service.getParameters().getRoot().set(project.getRootDir());
              service
                  .getParameters()
                  .getHistory()
                  .set(new File(gradle.getGradleUserHomeDir(), "caches/evenfork"));
              service.getParameters().getMostForks().set(workersWritten ? workers : null);
            });
  }

  /**
   * Hands a task to the build's service. Another project's class loader may have registered that,
   * so it is known only by an interface of the JDK. A named class keeps the task cacheable.
   */
  private static final class Step implements Action<Task> {
    private final Provider<? extends BiConsumer<String, Object>> build;
    private final String step;

    Step(Provider<? extends BiConsumer<String, Object>> build, String step) {
      this.build = build;
      this.step = step;
    }

    @Override
    public void execute(Task task) {
      build.get().accept(step, task);
    }
  }

  private static final class Goal implements Action<Task> {
    private final Provider<? extends BiConsumer<String, Object>> build;
    private final String step;
    private final transient Project project;

    Goal(Provider<? extends BiConsumer<String, Object>> build, String step, Project project) {
      this.build = build;
      this.step = step;
      this.project = project;
    }

    @Override
    public void execute(Task task) {
      build.get().accept(step, project);
    }
  }

  /** Recording and selection see more than the task's inputs, and a part is not the whole. */
  private static final class ResultsWillDo implements Spec<Task> {
    private final Provider<? extends BooleanSupplier> build;

    ResultsWillDo(Provider<? extends BooleanSupplier> build) {
      this.build = build;
    }

    @Override
    public boolean isSatisfiedBy(Task task) {
      return !build.get().getAsBoolean() && !PartialRun.wasLast((Test) task);
    }
  }

  private static final class Help implements Action<Task> {
    @Override
    public void execute(Task task) {
      task.getLogger().quiet(Session.help("gradle"));
    }
  }
}
