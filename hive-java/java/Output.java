package datafusion.hive;

import java.io.IOException;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.charset.StandardCharsets;

/** A reply, or a part of one, that grows as it is written. */
final class Output {
  private static final int MOST_BYTES = Integer.MAX_VALUE - 8;

  private ByteBuffer bytes = ByteBuffer.allocate(64).order(ByteOrder.LITTLE_ENDIAN);

  int size() {
    return bytes.position();
  }

  Output putByte(int value) {
    room(1).put((byte) value);
    return this;
  }

  Output putFlag(boolean value) {
    return putByte(value ? 1 : 0);
  }

  Output putInt(int value) {
    room(4).putInt(value);
    return this;
  }

  Output putBlob(byte[] value, int length) {
    putInt(length).room(length).put(value, 0, length);
    return this;
  }

  Output putBlob(Output value) {
    return putBlob(value.bytes.array(), value.size());
  }

  Output putString(String value) {
    byte[] text = value.getBytes(StandardCharsets.UTF_8);
    return putBlob(text, text.length);
  }

  Output putAll(Output other) {
    room(other.size()).put(other.bytes.array(), 0, other.size());
    return this;
  }

  void writeTo(OutputStream stream) throws IOException {
    stream.write(bytes.array(), 0, size());
  }

  /** The buffer, with space for so many more bytes. */
  ByteBuffer room(int wanted) {
    if (bytes.remaining() < wanted) {
      if (wanted > MOST_BYTES - size()) {
        throw new Refusal("the results for one batch of rows exceed 2 GiB");
      }
      int capacity = (int) Math.min(MOST_BYTES, Math.max(2L * bytes.capacity(), size() + wanted));
      bytes = ByteBuffer.allocate(capacity).order(ByteOrder.LITTLE_ENDIAN).put(bytes.array(), 0, size());
    }
    return bytes;
  }
}
