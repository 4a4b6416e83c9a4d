package dev.evenfork.it;

import static dev.evenfork.it.SelectionTest.CHANGED;
import static dev.evenfork.it.SelectionTest.ONE_FORK;
import static dev.evenfork.it.SelectionTest.STATIC;
import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.io.TempDir;

/**
 * Each kind of change has a test class that only it affects, and one build makes all the changes.
 * In a fixture, «a|b» is a at first and b after the change.
 */
@Tag(BothTools.IN_TURNS)
class SelectedInputsTest {
  @TempDir Path temp;

  private final Map<String, String> files = new LinkedHashMap<>();
  private final List<String> affected = new ArrayList<>();

  @BothTools
  @Tag("modern")
  void eachChangeToCodeSelectsItsTestAndNoOther(Tool tool) {
    Project project = new Project(tool, temp);
    project.library("org.mockito:mockito-core:5.20.0");
    project.extend(
        "", "tasks.withType(JavaCompile).configureEach { options.compilerArgs << '-parameters' }");
    project.file(".mvn/maven.config", "-Dmaven.compiler.parameters=true");
    inheritance();
    declarations();
    indirectUse();
    resultsThatAnotherClassComputed();
    otherThreadsAndLoaders();
    main(
        "Plain",
        "class Plain { static int f() { int «old|renamed» = 1;«|\n\n» return «old|renamed»; } }");
    bystander("ABystander", "Plain.f();");
    bystander("ZBystander", "Plain.f();");
    write(project, 1).runTests(CHANGED, ONE_FORK).green().without("unknown");
    project.runTests(STATIC).green();

    write(project, 2);
    Build changed =
        project.runTests(CHANGED, ONE_FORK).green().saying("left out 2 tests in 2 classes");
    Build byGraph = project.runTests(STATIC).green().saying("left out 2 tests in 2 classes");

    assertThat(changed.journal().names()).as(changed.log()).hasSameElementsAs(affected);
    assertThat(byGraph.journal().names()).as(byGraph.log()).hasSameElementsAs(affected);
  }

  @BothTools
  void anEditToAMethodSelectsTheClassesThatItCanReach(Tool tool) {
    Project project = new Project(tool, temp);
    divided("Tools", "static int edited() { return «1|2»; } static void other() {}");
    test("Caller", "Tools.edited();");
    bystander("OtherCaller", "Tools.other();");
    divided("Made", "int n = «1|2»;");
    divided(
        "Memo",
        "static final Memo ONE = new Memo(); String toString; String build() { return \"«a|b»\"; }"
            + "public String toString() { return toString != null ? toString : (toString = build()); }");
    test("Memo1", "Memo.ONE.toString();");
    test("Memo2", "Memo.ONE.toString();");
    divided(
        "Local",
        "static final ThreadLocal<Object> ONE = ThreadLocal.withInitial(() -> new int[«1|2»]);");
    test("Local1", "Local.ONE.get();");
    test("Local2", "Local.ONE.get();");
    affected.addAll(List.of("AFirstMade", "AFirstMemo", "AFirstLocal"));
    main("SetUp", "class SetUp { static int once() { return «1|2»; } static void use() {} }");
    test("SetUp1", "SetUp.once();");
    test("SetUp2", "SetUp.use();");
    divided(
        "Server",
        """
          static void start() throws Exception {
            java.util.concurrent.Semaphore up = new java.util.concurrent.Semaphore(0);
            Thread thread = new Thread(() -> serve(up), "server");
            thread.setDaemon(true);
            thread.start();
            up.acquire();
          }
          static void serve(java.util.concurrent.Semaphore up) { up.release(«1|2»);
            while (true) java.util.concurrent.locks.LockSupport.park(); }
          static void ask() throws Exception {
            Thread[] all = new Thread[100];
            if (java.util.Arrays.stream(all, 0, Thread.enumerate(all)).noneMatch(t -> t.getName().equals("server"))) start();
          }
        """);
    test("Server1", "Server.ask();");
    test("Server2", "Server.ask();");
    declared(
        "Helper",
        "class HelperTest { @Test void runs() { Journal.write(\"Helper\"); } int unused() { return «1|2»; } }");

    write(project, 1).runTests(CHANGED, ONE_FORK).green();

    Build changed = write(project, 2).runTests(CHANGED, ONE_FORK).green();

    assertThat(changed.journal().names()).as(changed.log()).hasSameElementsAs(affected);
    // The class that was spared still answers for its own method.
    project.edit("src/main/java/fx/Tools.java", "other\\(\\) \\{", "other() { int added = 1;");
    project.runTests(CHANGED, ONE_FORK).green().reporting("OtherCallerTest passed");
  }

  /** Adds a test class that comes first, since the methods that it runs count for all. */
  private void divided(String name, String members) {
    main(name, "class %s { static void first() {} %s }".formatted(name, members));
    bystander("AFirst" + name, name + ".first();");
  }

  private void inheritance() {
    main("Base", "class Base { int f() { return «1|2»; } } class Heir extends Base {}");
    test("Superclass", "new Heir().f();");
    main(
        "Face",
        "interface Face { default int f() { return «1|2»; } } class Body implements Face {}");
    test("DefaultMethod", "new Body().f();");
    main("Top", "class Top { static void s() {} void f() {} }");
    main(
        "Middle",
        "class Middle extends Top { «|@Override void f() {}» } class Low extends Middle {}");
    test("AddedOverride", "new Low().f();");
    main("Hider", "class Hider extends Top { «|static void s() {}» }");
    test("HiddenStatic", "Hider.s();");
    source(
        "Parent",
        "abstract class Parent { @Test void runs() { Journal.write(\"Inherited\"); «|int unused = 1;» } }");
    declared("Inherited", "class InheritedTest extends Parent {}");
    declared(
        "Inner",
        "class InnerTest { @Test void runs() { Journal.write(\"Inner\"); } @Nested class Later { «|@Test» void runs() {} } }");
    source(
        "Extra",
        "class Extra implements org.junit.jupiter.api.extension.Extension { «|int added;» }");
    declared(
        "Extended",
        "@org.junit.jupiter.api.extension.ExtendWith(Extra.class) class ExtendedTest { @Test void runs() { Journal.write(\"Extended\"); } }");
  }

  private void declarations() {
    String kept = "@java.lang.annotation.Retention(java.lang.annotation.RetentionPolicy.RUNTIME) ";
    main("Sizes", kept + "@interface Sizes { int[] value(); }");
    main("Sized", "@Sizes({1, «2|9»}) class Sized {}");
    test("AnnotationArray", "Sized.class.getAnnotations();");
    main(
        "Level", kept + "@interface Level { int value() default «1|2»; } @Level class Levelled {}");
    test("AnnotationDefault", "new Levelled();");
    main("Generic", "class Generic extends java.util.ArrayList<«String|Integer»> {}");
    test("Generics", "Generic.class.getGenericSuperclass();");
    main("Named", "interface Named { void f(int «a|b»); }");
    test("ParameterName", "Named.class.getMethods();");
    main("Point", "record Point(«int x, int y|int y, int x») {}");
    test("RecordOrder", "Point.class.getRecordComponents();");
    main(
        "Shape",
        "sealed interface Shape { record A() implements Shape {} «|record B() implements Shape {}» }");
    test("SealedList", "Shape.class.getPermittedSubclasses();");
    main("Size", "enum Size { «S, L|L, S» }");
    test("EnumOrder", "Size.valueOf(\"S\");");
    main("Limits", "class Limits { static final int MOST = «1|2»; }");
    main("Limited", "class Limited { static int f() { return Limits.MOST; } }");
    test("InlinedConstant", "Limited.f();");
  }

  private void indirectUse() {
    main("ByName", "class ByName { «|int added;» }");
    test("Reflection", "Class.forName(\"fx.By\" + String.valueOf(\"Name\"));");
    main("Optional", "class Optional { «|static class Late {}» }");
    test(
        "AbsentClass",
        "try { Class.forName(\"fx.Optional$Late\"); } catch (ClassNotFoundException e) {}");
    main("Dto", "class Dto { Part part; }");
    main("Part", "class Part { «|int added;» }");
    test("FieldType", "Dto.class.getDeclaredField(\"part\").getType().getDeclaredFields();");
    main("Proxied", "interface Proxied { «|void added();» }");
    test(
        "Proxy",
        "java.lang.reflect.Proxy.newProxyInstance(getClass().getClassLoader(), new Class<?>[] {Proxied.class}, (p, m, a) -> null);");
    main("Mocked", "final class Mocked { «|int added;» int f() { return 1; } }");
    test("ZMocked", "j.check(org.mockito.Mockito.mock(Mocked.class).f() == 0, \"not mocked\");");
    main(
        "Stored",
        "class Stored implements java.io.Serializable { static final long serialVersionUID = 1; «|int added;» }");
    test(
        "Deserialized",
        "new java.io.ObjectInputStream(new java.io.ByteArrayInputStream(\"\\254\\355\\0\\5sr\\0\\11\".concat(\"fx.Stored\")"
            + ".concat(\"\\0\\0\\0\\0\\0\\0\\0\\1\\2\\0\\0xp\").getBytes(\"ISO-8859-1\"))).readObject();");
    main("Lined", "class Lined {«|\n» static Throwable f() { return new Throwable(); } }");
    test("LineNumber", "Lined.f().getStackTrace()[0].getLineNumber();");
    main("Bytes", "class Bytes {«|\n» void f() {} }");
    test("Bytecode", "getClass().getResourceAsStream(\"/fx/Bytes.class\").close();");
  }

  /** In each pair, the second class runs none of the code that has changed. */
  private void resultsThatAnotherClassComputed() {
    pair("Initializer", "static final Integer VALUE = %s;", "String.valueOf(%s.VALUE);");
    pair(
        "Singleton",
        "static Integer one; static Integer get() { if (one == null) one = %s; return one; }",
        "%s.get();");
    pair(
        "Memo",
        "static final java.util.Map<Integer, Integer> CACHE = new java.util.HashMap<>();"
            + "static void get() { CACHE.computeIfAbsent(1, key -> %s); }",
        "%s.get();");
    main(
        "Switch",
        "class Switch { static int f(Thread.State s) { switch (s) { case «NEW|BLOCKED»: return 1; default: return 0; } } }");
    test("Switch1", "Switch.f(Thread.State.NEW);");
    test("Switch2", "Switch.f(Thread.State.NEW);");
  }

  private void otherThreadsAndLoaders() {
    main("Background", "class Background { static int f() { return «1|2»; } }");
    test("Background", "java.util.concurrent.CompletableFuture.supplyAsync(Background::f).get();");
    main("Isolated", "public class Isolated { «|int added;» }");
    test(
        "IsolatedLoader",
        "java.net.URL main = Top.class.getProtectionDomain().getCodeSource().getLocation();"
            + "new java.net.URLClassLoader(new java.net.URL[] {main}, null).loadClass(\"fx.Isolated\").getConstructor().newInstance();");
    test(
        "Subprocess",
        "new ProcessBuilder(System.getProperty(\"java.home\") + \"/bin/java\", \"-version\").start().waitFor();");
  }

  @BothTools
  void eachChangeOutsideCodeSelectsItsTestAndNoOther(Tool tool) {
    Project project = new Project(tool, temp);
    String files = "java.nio.file.Files.";
    this.files.put("src/main/resources/edited.txt", "«1|2»");
    this.files.put("src/test/resources/order-1700000000.json", "«1|2»");
    test(
        "DatedFixture",
        files
            + "readAllBytes(java.nio.file.Paths.get(\""
            + tool.pick("target/test-classes", "build/resources/test")
            + "/order-1700000000.json\"));");
    test("EditedResource", "getClass().getResourceAsStream(\"/edited.txt\").close();");
    this.files.put("src/test/resources/late.txt", "«|appears»");
    test("AbsentResource", "getClass().getResource(\"/late.txt\");");
    this.files.put("data/edited.csv", "«1|2»");
    test("EditedFile", files + "readAllBytes(java.nio.file.Paths.get(\"data/edited.csv\"));");
    this.files.put("data/gone.csv", "«there|»");
    test("DeletedFile", "new java.io.File(\"data/gone.csv\").exists();");
    this.files.put("data/late.csv", "«|appears»");
    test("AbsentFile", files + "exists(java.nio.file.Paths.get(\"data/late.csv\"));");
    test("ScannedFolder", "new java.io.File(\"data\").list();");
    test("Property", "System.getProperty(\"fx.mode\");");
    test("Variable", "System.getenv(\"FX_MODE\");");
    project.configure(
        "<systemPropertyVariables><fx.mode>${mode}</fx.mode></systemPropertyVariables>"
            + "<environmentVariables><FX_MODE>${mode}</FX_MODE></environmentVariables>",
        "systemProperty 'fx.mode', System.getProperty('mode'); environment 'FX_MODE', System.getProperty('mode')");
    // The JDK keeps what it has found, so the classes after these two count as affected too.
    main("Provider", "public class Provider implements Runnable { public void run() {} }");
    this.files.put("src/main/resources/META-INF/services/java.lang.Runnable", "«#|»fx.Provider");
    test("YService", "java.util.ServiceLoader.load(Runnable.class).forEach(Runnable::run);");
    this.files.put("src/main/resources/texts.properties", "key=«1|2»");
    test("ZBundle1", "java.util.ResourceBundle.getBundle(\"texts\");");
    test("ZBundle2", "java.util.ResourceBundle.getBundle(\"texts\");");
    this.files.put("src/test/resources/same.txt", "same");
    bystander("AReader", "getClass().getResourceAsStream(\"/same.txt\").close();");
    String output =
        "java.nio.file.Paths.get(\"" + tool.pick("target", "build") + "/made/out.txt\")";
    bystander(
        "Writer",
        ("%1$screateDirectories(%2$s.getParent()); %1$sexists(%2$s);"
                + "%1$swrite(%2$s, (\"\" + System.nanoTime()).getBytes()); %1$sreadAllBytes(%2$s);"
                + "java.io.File.createTempFile(\"scratch\", null).delete();")
            .formatted(files, output));
    write(project, 1).runTests(CHANGED, ONE_FORK, "-Dmode=one").green();

    Build changed = write(project, 2).runTests(CHANGED, ONE_FORK, "-Dmode=two").green();

    assertThat(changed.journal().names()).as(changed.log()).hasSameElementsAs(affected);
    project
        .run(
            tool.pick("evenfork:explain", "evenforkExplain"),
            CHANGED,
            "-Dmode=one",
            "-Dtest=EditedFileTest,PropertyTest,AReaderTest")
        .green()
        .saying(
            "The last run that selected ran it, since file ./data/edited.csv changed.",
            "The last run that selected left it out",
            "ran it, since property fx.mode changed.",
            "Now it would be left out, since none of its");
  }

  @BothTools
  @Tag("modern")
  void whatAFrameworkKeepsCountsForEachClassThatUsesIt(Tool tool) {
    Project project = new Project(tool, temp);
    project.library(
        "org.springframework:spring-test:6.2.11", "org.springframework:spring-context:6.2.11");
    main("Rates", "class Rates { static Integer read() { return «1|2»; } }");
    source(
        "Beans",
        "class Beans { @org.springframework.context.annotation.Bean Integer rate() { return Rates.read(); } }");
    main("Seed", "class Seed { static Integer read() { return «1|2»; } }");
    source(
        "Shared",
        """
        class Shared implements org.junit.jupiter.api.extension.BeforeEachCallback {
          public void beforeEach(org.junit.jupiter.api.extension.ExtensionContext context) {
            context.getRoot().getStore(org.junit.jupiter.api.extension.ExtensionContext.Namespace.GLOBAL)
                .getOrComputeIfAbsent("seed", key -> Seed.read());
          }
        }
        """);
    for (String number : List.of("1", "2")) {
      annotated(
          "@org.springframework.test.context.junit.jupiter.SpringJUnitConfig(Beans.class)",
          "Context" + number,
          "");
      annotated("@org.junit.jupiter.api.extension.ExtendWith(Shared.class)", "Store" + number, "");
    }
    affected.addAll(List.of("Context1", "Context2", "Store1", "Store2"));
    bystander("ZBystander", "");
    project.configure(
        "",
        "systemProperty 'spring.profiles.active', System.getProperty('spring.profiles.active', '')");
    write(project, 1).runTests(CHANGED, ONE_FORK).green();

    Build changed = write(project, 2).runTests(CHANGED, ONE_FORK).green();
    Build profiled = project.runTests(CHANGED, ONE_FORK, "-Dspring.profiles.active=other").green();

    assertThat(changed.journal().names()).as(changed.log()).hasSameElementsAs(affected);
    assertThat(profiled.journal().names()).as(profiled.log()).contains("Context1", "Context2");
  }

  @BothTools
  void codeThatRunsDuringDiscoveryCounts(Tool tool) {
    Project project = new Project(tool, temp);
    project.library(
        "junit:junit:4.13.2", "org.junit.vintage:junit-vintage-engine:" + FixtureModule.JUNIT);
    main("Cases", "public class Cases { static Object[] all() { return new Object[] {«1|2»}; } }");
    declared(
        "Discovered",
        """
        @org.junit.runner.RunWith(org.junit.runners.Parameterized.class) public class DiscoveredTest {
          @org.junit.runners.Parameterized.Parameters public static Object[] cases() { return Cases.all(); }
          public DiscoveredTest(int value) {}
          @org.junit.Test public void runs() { Journal.write("Discovered"); }
        }
        """);
    bystander("ABystander", "");
    write(project, 1).runTests(CHANGED, ONE_FORK).green();

    Build changed = write(project, 2).runTests(CHANGED, ONE_FORK).green();

    assertThat(changed.journal().names()).as(changed.log()).hasSameElementsAs(affected);
  }

  private void pair(String name, String members, String use) {
    main(name + "Source", "class " + name + "Source { static Integer f() { return «1|2»; } }");
    main(name, "class %s { %s }".formatted(name, members.formatted(name + "Source.f()")));
    test(name + "1", use.formatted(name));
    test(name + "2", use.formatted(name));
  }

  private void main(String name, String code) {
    files.put("src/main/java/fx/" + name + ".java", "package fx;\n" + code);
  }

  private void source(String name, String code) {
    files.put(
        "src/test/java/fx/" + name + ".java",
        "package fx;\nimport org.junit.jupiter.api.*;\n" + code);
  }

  private void declared(String name, String code) {
    source(name + "Test", code);
    affected.add(name);
  }

  private void test(String name, String statements) {
    bystander(name, statements);
    affected.add(name);
  }

  private void bystander(String name, String statements) {
    annotated("", name, statements);
  }

  private void annotated(String annotations, String name, String statements) {
    source(
        name + "Test",
        "%s class %sTest { @Test void runs() throws Throwable { try (Journal j = new Journal(\"%2$s\")) { %s } } }"
            .formatted(annotations, name, statements));
  }

  /** An empty file is an absent one. */
  private Project write(Project project, int version) {
    files.forEach(
        (path, both) -> {
          String content = both.replaceAll("«([^|]*)\\|([^»]*)»", "$" + version);
          project.file(path, content);
          assertThat(!content.isEmpty() || project.folder.resolve(path).toFile().delete()).isTrue();
        });
    return project;
  }
}
