package dev.evenfork.it;

import static com.microsoft.playwright.assertions.PlaywrightAssertions.assertThat;

import com.microsoft.playwright.Browser;
import com.microsoft.playwright.BrowserType;
import com.microsoft.playwright.Locator;
import com.microsoft.playwright.Page;
import com.microsoft.playwright.Playwright;
import com.microsoft.playwright.options.ColorScheme;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import org.assertj.core.api.Assertions;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.api.io.TempDir;

/** Drives the page of a real build in Chromium. The core makes it alike for both tools. */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
class PageTest {
  private static final String MARKUP = "</script><img src=x onerror=alert(1)> 🛒";

  private final List<String> problems = new ArrayList<>();
  private Playwright playwright;
  private Browser browser;
  private String address;
  private Page page;

  @BeforeAll
  void build(@TempDir Path temp) {
    Project project = new Project(Tool.MAVEN, temp);
    project
        .source(
            "ManyTest",
            """
            class ManyTest {
              @org.junit.jupiter.params.ParameterizedTest @org.junit.jupiter.params.provider.MethodSource
              void counts(int number) {}
              static java.util.stream.IntStream counts() { return java.util.stream.IntStream.range(0, 40); }
            }""")
        .source("State", "class State { static int number; }")
        .test("AWriterTest", "State.number = 1;")
        .test("BReaderTest", "j.check(State.number < 2, \"\");")
        .test("BrokenTest", "j.check(false, \"" + MARKUP + "\\u001b\");")
        .test(
            "FlakyTest",
            "j.await(\"SleepyTest\"); j.check(!j.mark(\"tried\"), \"first try\"); j.sleep(600);")
        .test("SleepyTest", "j.await(\"FlakyTest\"); j.sleep(Long.getLong(\"nap\"));");
    for (int nap : new int[] {1, 2, 4000}) {
      project
          .runTests(
              "-Devenfork.select=changed",
              Project.TWO_FORKS,
              "-Dnap=" + nap,
              "-DargLine=-Xmx" + (200 + nap) + "m")
          .red();
    }
    address = project.output().resolve("report.html").toUri().toString();
    playwright =
        Playwright.create(
            new Playwright.CreateOptions().setEnv(Map.of("PLAYWRIGHT_SKIP_BROWSER_DOWNLOAD", "1")));
    browser =
        playwright
            .chromium()
            .launch(
                new BrowserType.LaunchOptions()
                    .setExecutablePath(
                        Path.of(System.getProperty("it.chromium", "/usr/bin/chromium")))
                    .setArgs(List.of("--disable-quic")));
  }

  @AfterAll
  void closeBrowser() {
    playwright.close();
  }

  @BeforeEach
  void open() {
    page = browser.newPage(new Browser.NewPageOptions().setOffline(true));
    page.navigate(address);
    page.onPageError(problems::add);
    page.onRequest(request -> problems.add(request.url()));
    assertThat(page.locator("h1")).hasText("project Failed");
  }

  @AfterEach
  void nothingWentWrong() {
    page.close();
    List<String> seen = List.copyOf(problems);
    problems.clear();
    Assertions.assertThat(seen).isEmpty();
  }

  @Test
  void theFirstScreenSaysWhatHappenedAndWhatWouldHelp() {
    assertThat(page.locator("#result dt"))
        .hasText(new String[] {"Wall time", "Time saved", "Tests", "Bounded by"});
    assertThat(page.locator("#result")).containsText("1 failed, 1 flaky");
    assertThat(page.locator("#advice"))
        .containsText("fx.FlakyTest failed, and passed when confirmed");
    assertThat(page.locator("#hardware")).containsText("16 CI machines");
    click("nav", "Dependencies");
    assertThat(page.locator("#dependencies")).isInViewport();
  }

  @Test
  void aMessageStaysText() {
    page.locator("#failures summary").press("Enter");

    assertThat(page.locator("#failures pre")).containsText(MARKUP + "\\u{1b}");
    assertThat(page.locator("img")).hasCount(0);
  }

  @Test
  void theTimelineIsSearchedZoomedAndWalkedByKeyboard() {
    Locator details = page.locator("#timeline .details");
    Locator sleepy = page.getByLabel(Pattern.compile("^fx.SleepyTest"));
    page.getByLabel("Find a class or test").fill("sleepy");
    assertThat(page.locator(".block:not(.dimmed)")).hasCount(1);
    page.keyboard().press("Enter");
    assertThat(details)
        .containsText(Pattern.compile("SleepyTest.*computing and \\d\\.\\d s waiting"));

    double width = sleepy.boundingBox().width;
    sleepy.press("+");
    click("#timeline", "Zoom in");
    Assertions.assertThat(sleepy.boundingBox().width).isCloseTo(4 * width, Assertions.within(1.0));
    click("#timeline", "Fit");
    Assertions.assertThat(sleepy.boundingBox().width).isCloseTo(width, Assertions.within(1.0));

    Locator confirmation = page.locator(".block.confirmation").first();
    confirmation.focus();
    assertThat(details).containsText("as a confirmation");
    page.keyboard().press("ArrowLeft");
    assertThat(details).not().containsText("as a confirmation");
    assertThat(page.locator(".block[tabindex='0']")).isFocused();
    page.keyboard().press("ArrowDown");
    assertThat(details).containsText("in fork 2");
  }

  @Test
  void testsAreFilteredSortedAndPaged() {
    Locator rows = page.locator("#tests tbody tr");
    assertThat(rows.first()).containsText("SleepyTest");
    assertThat(rows).hasCount(15);
    click("#tests", "Show more");
    assertThat(rows).hasCount(45);

    click("#tests thead", "Score");
    click("#tests thead", "Score");
    assertThat(rows.first()).containsText("FlakyTest");
    page.getByLabel("Outcome").selectOption("failed");
    assertThat(rows).hasText(new Pattern[] {Pattern.compile("BrokenTest")});
    page.getByLabel("Filter tests").fill("many");
    assertThat(page.locator("#tests")).containsText("No test matches.");
  }

  @Test
  void historyShowsTheTrendTheFlakesAndItsOwnShortness() {
    assertThat(page.locator(".trend span")).hasCount(3);
    assertThat(page.locator("#trend tbody")).containsText("fx.SleepyTest#runs");
    assertThat(page.locator("#flaky tbody")).containsText("fx.FlakyTest#runs100%");
    assertThat(page.locator("#worth")).containsText("too short");
    assertThat(page.locator("#worth dd:not(.aside)"))
        .hasText(new String[] {"0", "0", "0", "3", "1"});
  }

  @Test
  void dependenciesAndReasonsOpenDownToStacksAndClasses() {
    page.locator("#dependencies code").getByText("field fx.State#number").click();
    click("#dependencies", "as fx.AWriterTest#runs leaves it");
    assertThat(page.locator("#dependencies pre").first())
        .containsText("fx.AWriterTest.runs(AWriterTest.java:");
    page.locator("#selection summary").first().click();
    assertThat(page.locator("#selection tbody")).containsText("fx.");
  }

  @Test
  void itFitsANarrowScreenAndFollowsTheColourScheme() {
    page.setViewportSize(360, 640);
    Assertions.assertThat(page.evaluate("document.documentElement.scrollWidth")).isEqualTo(360);

    assertThat(page.locator("body")).hasCSS("background-color", "rgb(255, 255, 255)");
    page.emulateMedia(new Page.EmulateMediaOptions().setColorScheme(ColorScheme.DARK));
    assertThat(page.locator("body")).hasCSS("background-color", "rgb(20, 23, 28)");
  }

  private void click(String within, String text) {
    page.locator(within).getByText(text).click();
  }
}
