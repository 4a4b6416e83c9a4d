package shop;

import static java.util.concurrent.TimeUnit.SECONDS;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;

/** Stands for the timers that real tests wait on. */
final class Deadline {
  private Deadline() {}

  static void await(int seconds) throws InterruptedException {
    CountDownLatch expired = new CountDownLatch(1);
    CompletableFuture.delayedExecutor(seconds, SECONDS).execute(expired::countDown);
    assertTrue(expired.await(seconds + 30L, SECONDS), "the timer never fired");
  }
}
