package datafusion.hive;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.apache.hadoop.hive.ql.udf.generic.GenericUDTF;
import org.apache.hadoop.hive.serde2.objectinspector.ObjectInspectorFactory;

/**
 * A GenericUDTF. A request is a batch or the end of the input, and is answered in pieces, each of which must be asked
 * for. A piece has the rows that were made for a run of input rows, the first of which the last piece may have begun.
 */
final class Table extends Instance {
  private static final int PIECE_ROWS = 8192, PIECE_BYTES = 16 << 20;

  private final Call call;
  private final Channel channel;
  private final GenericUDTF function;
  private boolean isOpen;
  /** The input row with which the piece begins, and how many rows each of those since then has made. */
  private int first;
  private Output counts;
  private ColumnWriter made;
  /** Of the current input row, in this piece. */
  private int count;

  Table(Class<?> type, Call call, Channel channel) throws Exception {
    this.call = call;
    this.channel = channel;
    function = (GenericUDTF) create(type);
    function.setCollector(this::collect);
    call.configure(function, function::configure);
    List<String> names = new ArrayList<>();
    while (names.size() < call.inspectors().length) {
      names.add("_col" + names.size());
    }
    result = function.initialize(
        ObjectInspectorFactory.getStandardStructObjectInspector(names, Arrays.asList(call.inspectors())));
  }

  @Override
  Output answer(Input request) throws Exception {
    begin(0);
    isOpen = request.bytes.hasRemaining();
    if (isOpen) {
      Call.Batch batch = call.new Batch(request);
      for (int row = 0; row < batch.rows; row++) {
        function.process(batch.arguments(row));
        endRow();
      }
    } else {
      function.close();
      endRow();
    }
    return piece(false);
  }

  private void collect(Object row) {
    if (made.rows() >= PIECE_ROWS || made.bytes() >= PIECE_BYTES) {
      int current = first + counts.size() / 4;
      if (count > 0) {
        endRow();
      }
      channel.exchange(piece(true));
      begin(current);
    }
    made.add(row);
    count++;
  }

  private void begin(int row) {
    first = row;
    counts = new Output();
    made = new ColumnWriter(result);
  }

  private void endRow() {
    counts.putInt(count);
    count = 0;
  }

  private Output piece(boolean hasMore) {
    return made.writeTo(Channel.reply().putFlag(hasMore).putInt(first).putInt(counts.size() / 4).putAll(counts));
  }

  @Override
  void close() throws Exception {
    if (isOpen) {
      function.close();
    }
  }
}
