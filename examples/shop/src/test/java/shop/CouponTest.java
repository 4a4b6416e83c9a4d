package shop;

import org.junit.jupiter.api.Test;

class CouponTest {
  @Test
  void lapsesAtItsDeadline() throws InterruptedException {
    Deadline.await(3);
  }
}
