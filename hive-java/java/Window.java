package datafusion.hive;

import java.util.List;
import org.apache.hadoop.hive.ql.exec.WindowFunctionDescription;
import org.apache.hadoop.hive.ql.udf.generic.GenericUDAFEvaluator;
import org.apache.hadoop.hive.serde2.objectinspector.ListObjectInspector;
import org.apache.hadoop.hive.serde2.objectinspector.ObjectInspector;

/** A UDAF with OVER. A request is a whole partition and then each row's frame, and its reply a column. */
final class Window extends Instance {
  private final Call call;
  private final Evaluators evaluators;
  private final GenericUDAFEvaluator evaluator;
  /** Set if the function gives a list for the partition, with an element for each row. */
  private final ListObjectInspector pivoted;
  private boolean hasRun;

  Window(Class<?> type, Call call) throws Exception {
    this.call = call;
    WindowFunctionDescription traits = type.getAnnotation(WindowFunctionDescription.class);
    if (traits != null && traits.rankingFunction()) {
      throw new Refusal("a Java ranking function is not supported");
    }
    evaluators = new Evaluators(type, call);
    evaluator = evaluators.create();
    ObjectInspector given = evaluator.init(GenericUDAFEvaluator.Mode.COMPLETE, call.inspectors());
    pivoted = traits != null && traits.pivotResult() ? (ListObjectInspector) given : null;
    result = pivoted != null ? pivoted.getListElementObjectInspector() : given;
  }

  @Override
  Output answer(Input request) throws Exception {
    hasRun = true;
    Call.Batch partition = call.new Batch(request);
    ColumnWriter results = new ColumnWriter(result);
    if (pivoted != null) {
      List<?> values = pivoted.getList(aggregate(partition, 0, partition.rows));
      if (values.size() != partition.rows) {
        throw new Refusal("it gives " + values.size() + " values for a partition of " + partition.rows + " rows");
      }
      values.forEach(results::add);
      return results.writeTo(Channel.reply());
    }
    Object value = null;
    for (int row = 0, lastStart = -1, lastEnd = -1; row < partition.rows; row++) {
      int start = request.integer(), end = request.integer();
      // Nothing promises that a buffer is still good after terminate, so each frame is aggregated afresh, as in Hive.
      if (start != lastStart || end != lastEnd) {
        value = aggregate(partition, lastStart = start, lastEnd = end);
      }
      results.add(value);
    }
    return results.writeTo(Channel.reply());
  }

  private Object aggregate(Call.Batch partition, int start, int end) throws Exception {
    GenericUDAFEvaluator.AggregationBuffer buffer = evaluator.getNewAggregationBuffer();
    for (int row = start; row < end; row++) {
      evaluator.aggregate(buffer, partition.arguments(row));
    }
    return evaluator.evaluate(buffer);
  }

  @Override
  void close() throws Exception {
    if (hasRun) {
      evaluators.close();
    }
  }
}
