package datafusion.hive;

import java.nio.ByteBuffer;
import java.util.*;
import org.apache.hadoop.hive.ql.udf.generic.GenericUDAFEvaluator;
import org.apache.hadoop.hive.ql.udf.generic.GenericUDAFEvaluator.AggregationBuffer;
import org.apache.hadoop.hive.ql.udf.generic.GenericUDAFEvaluator.Mode;
import org.apache.hadoop.hive.serde2.objectinspector.ObjectInspector;
import org.apache.hadoop.hive.serde2.objectinspector.ObjectInspectorUtils;
import org.apache.hadoop.hive.serde2.objectinspector.ObjectInspectorUtils.ObjectInspectorCopyOption;
import org.apache.hadoop.hive.serde2.typeinfo.TypeInfoUtils;

/**
 * A UDAF in GROUP BY, in Hive's two steps. Rows are gathered into groups here, and leave as each group's records.
 * Later all the records of a group come back together, and give its result.
 */
final class Aggregate extends Instance {
  private static final int GATHER = 0, FLUSH = 1;

  private interface Group {
    void add(Call.Batch batch, int row) throws Exception;

    void writeRecords(Output out) throws Exception;
  }

  private final Call call;
  private final Evaluators evaluators;
  private final GenericUDAFEvaluator gathering, finishing;
  private final Packing packing;
  private Map<Integer, Group> groups = new HashMap<>();
  private boolean hasRun;

  Aggregate(Class<?> type, Call call) throws Exception {
    this.call = call;
    evaluators = new Evaluators(type, call);
    finishing = evaluators.create();
    if (call.isDistinct) {
      List<ObjectInspector> columns = new ArrayList<>();
      call.columnTypes.forEach(of -> columns.add(TypeInfoUtils.getStandardWritableObjectInspectorFromTypeInfo(of)));
      gathering = null;
      packing = new Packing(columns);
      result = finishing.init(Mode.COMPLETE, call.inspectors());
      return;
    }
    gathering = evaluators.create();
    packing = new Packing(Collections.singletonList(gathering.init(Mode.PARTIAL1, call.inspectors())));
    // Hive plans both steps with one evaluator. A serializable one keeps what the first has noted of the arguments.
    if (finishing instanceof java.io.Serializable) {
      finishing.init(Mode.PARTIAL1, call.inspectors());
    }
    ObjectInspector partial = packing.unpacked.getAllStructFieldRefs().get(0).getFieldObjectInspector();
    result = finishing.init(Mode.FINAL, new ObjectInspector[] {partial});
  }

  @Override
  Output answer(Input request) throws Exception {
    hasRun = true;
    switch (request.bytes.get()) {
      case GATHER: return gather(request);
      case FLUSH: return flush();
      default: return finish(request);
    }
  }

  private Output gather(Input request) throws Exception {
    Call.Batch batch = call.new Batch(request);
    for (int row = 0; row < batch.rows; row++) {
      Integer number = request.integer();
      Group group = groups.get(number);
      if (group == null) {
        groups.put(number, group = call.isDistinct ? new DistinctRows() : new Partial());
      }
      group.add(batch, row);
    }
    return Channel.reply().putInt(groups.size());
  }

  private Output flush() throws Exception {
    Output reply = Channel.reply().putInt(groups.size());
    for (Map.Entry<Integer, Group> group : groups.entrySet()) {
      Output records = new Output();
      group.getValue().writeRecords(records);
      reply.putInt(group.getKey()).putBlob(records);
    }
    groups = new HashMap<>();
    return reply;
  }

  private Output finish(Input request) throws Exception {
    ColumnWriter results = new ColumnWriter(result);
    AggregationBuffer buffer = finishing.getNewAggregationBuffer();
    while (request.bytes.hasRemaining()) {
      Input records = new Input(request.blob());
      finishing.reset(buffer);
      if (call.isDistinct) {
        for (List<?> columns : distinctRows(records)) {
          finishing.aggregate(buffer, call.withConstants(columns.toArray()));
        }
      }
      while (records.bytes.hasRemaining()) {
        finishing.aggregate(buffer, new Object[] {packing.unpack(records.blob()).getField(0)});
      }
      results.add(finishing.evaluate(buffer));
    }
    return results.writeTo(Channel.reply());
  }

  /** In order, as a reducer has them. */
  private Set<List<?>> distinctRows(Input records) {
    ObjectInspectorCopyOption writable = ObjectInspectorCopyOption.WRITABLE;
    ObjectInspector row = ObjectInspectorUtils.getStandardObjectInspector(packing.unpacked, writable);
    Set<List<?>> rows = new TreeSet<>((left, right) -> ObjectInspectorUtils.compare(left, row, right, row));
    while (records.bytes.hasRemaining()) {
      Object packed = packing.unpack(records.blob());
      rows.add((List<?>) ObjectInspectorUtils.copyToStandardObject(packed, packing.unpacked, writable));
    }
    return rows;
  }

  /** Its one record is the evaluator's partial result. */
  private final class Partial implements Group {
    private final AggregationBuffer buffer;

    Partial() throws Exception {
      buffer = gathering.getNewAggregationBuffer();
    }

    @Override
    public void add(Call.Batch batch, int row) throws Exception {
      gathering.aggregate(buffer, batch.arguments(row));
    }

    @Override
    public void writeRecords(Output out) throws Exception {
      byte[] record = packing.pack(new Object[] {gathering.evaluate(buffer)});
      out.putBlob(record, record.length);
    }
  }

  /** Its records are the rows themselves. */
  private final class DistinctRows implements Group {
    private final Set<ByteBuffer> rows = new HashSet<>();

    @Override
    public void add(Call.Batch batch, int row) throws Exception {
      rows.add(ByteBuffer.wrap(packing.pack(batch.columnsOf(row))));
    }

    @Override
    public void writeRecords(Output out) {
      rows.forEach(row -> out.putBlob(row.array(), row.capacity()));
    }
  }

  @Override
  void close() throws Exception {
    if (hasRun) {
      evaluators.close();
    }
  }
}
