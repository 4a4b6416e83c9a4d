package dev.evenfork.host;

import dev.evenfork.fork.Message;
import java.io.ByteArrayInputStream;
import java.io.DataInputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.concurrent.locks.ReadWriteLock;
import java.util.concurrent.locks.ReentrantReadWriteLock;

/** A handle on one build in the Rust core. */
final class Core implements AutoCloseable {
  private final ReadWriteLock lock = new ReentrantReadWriteLock();
  private long handle;

  Core(Message build) throws StepAside {
    handle = Long.parseLong(accepted(decode(open(build.encode()))).text("handle"));
  }

  /** Asks something that needs no build. */
  static Message ask(Message request) {
    return decode(ask(request.encode()));
  }

  private static native byte[] ask(byte[] request);

  private static native byte[] open(byte[] request);

  Message call(Message request) {
    lock.readLock().lock();
    try {
      // Forks that are still going down after a cancelled build have nobody left to tell.
      return handle == 0
          ? new Message("finish").with("cancelled", true)
          : decode(call(handle, request.encode()));
    } finally {
      lock.readLock().unlock();
    }
  }

  private static native byte[] call(long handle, byte[] request);

  @Override
  public void close() {
    lock.writeLock().lock();
    try {
      if (handle != 0) {
        close(handle);
        handle = 0;
      }
    } finally {
      lock.writeLock().unlock();
    }
  }

  private static native void close(long handle);

  static Message accepted(Message answer) throws StepAside {
    switch (answer.verb()) {
      case "step-aside":
        throw new StepAside(answer.text("text"));
      case "bad-input":
        throw new BadInput(answer.text("text"));
      default:
        return answer;
    }
  }

  private static Message decode(byte[] answer) {
    try {
      return Message.read(new DataInputStream(new ByteArrayInputStream(answer)));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
