package shop;

import org.junit.jupiter.api.Test;

class PaymentTest {
  @Test
  void timesOutWithoutAnAnswer() throws InterruptedException {
    Deadline.await(5);
  }
}
