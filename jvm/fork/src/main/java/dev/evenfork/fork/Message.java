package dev.evenfork.fork;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.DataInputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** A verb and key-value pairs, in which keys may repeat. The core's {@code wire.rs} is its twin. */
public final class Message {
  private final List<String> words = new ArrayList<>();

  public Message(String verb) {
    words.add(verb);
  }

  public static Message read(DataInputStream input) throws IOException {
    byte[] body = new byte[input.readInt()];
    input.readFully(body);
    ByteBuffer rest = ByteBuffer.wrap(body);
    Message message = new Message(readWord(rest));
    while (rest.hasRemaining()) {
      message.words.add(readWord(rest));
    }
    return message;
  }

  private static String readWord(ByteBuffer rest) {
    byte[] word = new byte[rest.getInt()];
    rest.get(word);
    return new String(word, UTF_8);
  }

  public byte[] encode() {
    List<byte[]> encoded = new ArrayList<>(words.size());
    int size = 0;
    for (String word : words) {
      byte[] bytes = word.getBytes(UTF_8);
      encoded.add(bytes);
      size += Integer.BYTES + bytes.length;
    }
    ByteBuffer message = ByteBuffer.allocate(Integer.BYTES + size).putInt(size);
    for (byte[] bytes : encoded) {
      message.putInt(bytes.length).put(bytes);
    }
    return message.array();
  }

  /** Adds a pair, unless there is no value. */
  public Message with(String key, @Nullable Object value) {
    if (value != null) {
      words.add(key);
      words.add(value.toString());
    }
    return this;
  }

  public Message withAll(String key, Iterable<?> values) {
    for (Object value : values) {
      with(key, value);
    }
    return this;
  }

  /** Adds each entry as {@code name=value}. */
  public Message withPairs(String key, Map<?, ?> entries) {
    for (Map.Entry<?, ?> entry : entries.entrySet()) {
      with(key, entry.getKey() + "=" + entry.getValue());
    }
    return this;
  }

  /** The same pairs under another verb. */
  public Message as(String verb) {
    Message copy = new Message(verb);
    copy.words.addAll(words.subList(1, words.size()));
    return copy;
  }

  public String verb() {
    return words.get(0);
  }

  public List<String> all(String key) {
    List<String> values = new ArrayList<>();
    for (int i = 1; i < words.size(); i += 2) {
      if (words.get(i).equals(key)) {
        values.add(words.get(i + 1));
      }
    }
    return values;
  }

  public String text(String key) {
    List<String> values = all(key);
    return values.isEmpty() ? "" : values.get(0);
  }

  public int number(String key) {
    String text = text(key);
    return text.isEmpty() ? 0 : Integer.parseInt(text);
  }

  public boolean flag(String key) {
    return Boolean.parseBoolean(text(key));
  }
}
