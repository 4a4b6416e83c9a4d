package shop;

import org.junit.jupiter.api.Test;

class BasketTest {
  @Test
  void expiresWhenLeftAlone() throws InterruptedException {
    Deadline.await(4);
  }
}
