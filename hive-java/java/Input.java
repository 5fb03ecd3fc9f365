package datafusion.hive;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.List;

/** A request, read from front to back. Numbers are little-endian. */
final class Input {
  final ByteBuffer bytes;

  Input(byte[] request) {
    bytes = ByteBuffer.wrap(request).order(ByteOrder.LITTLE_ENDIAN);
  }

  boolean flag() {
    return bytes.get() != 0;
  }

  int integer() {
    return bytes.getInt();
  }

  int[] integers(int count) {
    int[] values = new int[count];
    for (int index = 0; index < count; index++) {
      values[index] = integer();
    }
    return values;
  }

  byte[] take(int length) {
    byte[] taken = new byte[length];
    bytes.get(taken);
    return taken;
  }

  byte[] blob() {
    return take(integer());
  }

  String string() {
    return new String(blob(), StandardCharsets.UTF_8);
  }

  List<String> strings() {
    List<String> strings = new ArrayList<>();
    for (int left = integer(); left > 0; left--) {
      strings.add(string());
    }
    return strings;
  }
}
