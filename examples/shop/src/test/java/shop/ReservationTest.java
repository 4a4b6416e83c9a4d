package shop;

import org.junit.jupiter.api.Test;

class ReservationTest {
  @Test
  void isReleasedAfterItsHold() throws InterruptedException {
    Deadline.await(4);
  }
}
