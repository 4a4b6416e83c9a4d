package dev.evenfork.host;

import dev.evenfork.fork.Message;
import java.io.BufferedInputStream;
import java.io.BufferedOutputStream;
import java.io.DataInputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** The events of one unit, in order, each with the class that it belongs to. */
final class HeldEvents {
  /** The build tool's heap may be small, and a test's output has no limit. */
  private static final int OUTPUT_BYTES_IN_MEMORY = 2 << 20;

  private static final int BYTES_PER_EVENT = 200;

  private final Path scratch;
  private final List<Entry> entries = new ArrayList<>();
  private long outputBytes;
  private @Nullable Path spillFile;
  private @Nullable OutputStream spill;

  HeldEvents(Path scratch) {
    this.scratch = scratch;
  }

  synchronized void add(int owner, Runnable deliver) {
    entries.add(new Entry(owner, null, text -> deliver.run()));
  }

  synchronized boolean hasRoomFor(String text) {
    outputBytes += BYTES_PER_EVENT + 2L * text.length();
    return outputBytes <= OUTPUT_BYTES_IN_MEMORY;
  }

  synchronized void spill(int owner, String text, Object stream, Consumer<String> deliverText) {
    Entry last = entries.isEmpty() ? null : entries.get(entries.size() - 1);
    if (last == null || last.owner != owner || !stream.equals(last.stream)) {
      last = new Entry(owner, stream, deliverText);
      entries.add(last);
    }
    try {
      if (spill == null) {
        spillFile = Files.createTempFile(scratch, "output", null);
        spill = new BufferedOutputStream(Files.newOutputStream(spillFile));
      }
      spill.write(new Message(text).encode());
      last.spilledPieces++;
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  synchronized void replay(Set<Integer> withheld) {
    try (DataInputStream spilled = openSpill()) {
      for (Entry entry : entries) {
        Consumer<String> deliver = withheld.contains(entry.owner) ? text -> {} : entry.deliver;
        if (entry.stream == null) {
          deliver.accept("");
        }
        for (int i = 0; i < entry.spilledPieces; i++) {
          deliver.accept(Message.read(Objects.requireNonNull(spilled)).verb());
        }
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    } finally {
      release();
    }
  }

  private @Nullable DataInputStream openSpill() throws IOException {
    if (spill == null || spillFile == null) {
      return null;
    }
    spill.flush();
    return new DataInputStream(new BufferedInputStream(Files.newInputStream(spillFile)));
  }

  synchronized void release() {
    entries.clear();
    try {
      if (spill != null && spillFile != null) {
        spill.close();
        Files.deleteIfExists(spillFile);
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** One event, or a run of output on one stream whose texts are on disk. */
  private static final class Entry {
    final int owner;
    final @Nullable Object stream;
    final Consumer<String> deliver;
    int spilledPieces;

    Entry(int owner, @Nullable Object stream, Consumer<String> deliver) {
      this.owner = owner;
      this.stream = stream;
      this.deliver = deliver;
    }
  }
}
