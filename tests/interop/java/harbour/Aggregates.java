package harbour;

import java.util.*;
import org.apache.hadoop.hive.ql.exec.UDAF;
import org.apache.hadoop.hive.ql.exec.UDAFEvaluator;
import org.apache.hadoop.hive.ql.metadata.HiveException;
import org.apache.hadoop.hive.ql.udf.generic.*;
import org.apache.hadoop.hive.serde2.lazybinary.LazyBinaryArray;
import org.apache.hadoop.hive.serde2.objectinspector.*;
import org.apache.hadoop.hive.serde2.objectinspector.primitive.*;
import org.apache.hadoop.hive.serde2.typeinfo.TypeInfo;

public class Aggregates {
  /** top(n, count): the largest values. */
  public static class Top extends AbstractGenericUDAFResolver {
    @Override
    public GenericUDAFEvaluator getEvaluator(TypeInfo[] parameters) {
      return new TopEvaluator();
    }
  }

  public static class TopEvaluator extends GenericUDAFEvaluator implements java.io.Serializable {
    static class Kept extends AbstractAggregationBuffer {
      final List<Integer> values = new ArrayList<>();
    }

    private transient PrimitiveObjectInspector input;
    /** Only the first step is told it. */
    private int count;

    @Override
    public ObjectInspector init(Mode mode, ObjectInspector[] parameters) throws HiveException {
      super.init(mode, parameters);
      if (mode == Mode.PARTIAL1 || mode == Mode.COMPLETE) {
        input = (PrimitiveObjectInspector) parameters[0];
        count = Integer.parseInt(((ConstantObjectInspector) parameters[1]).getWritableConstantValue().toString());
      }
      return ObjectInspectorFactory.getStandardListObjectInspector(
          PrimitiveObjectInspectorFactory.javaIntObjectInspector);
    }

    @Override
    public AggregationBuffer getNewAggregationBuffer() {
      return new Kept();
    }

    @Override
    public void reset(AggregationBuffer buffer) {
      ((Kept) buffer).values.clear();
    }

    private void add(AggregationBuffer buffer, int value) {
      List<Integer> values = ((Kept) buffer).values;
      values.add(value);
      values.sort(Collections.reverseOrder());
      values.subList(Math.min(count, values.size()), values.size()).clear();
    }

    @Override
    public void iterate(AggregationBuffer buffer, Object[] parameters) {
      if (parameters != null && parameters[0] != null) {
        add(buffer, PrimitiveObjectInspectorUtils.getInt(parameters[0], input));
      }
    }

    @Override
    public void merge(AggregationBuffer buffer, Object partial) {
      // As many real ones do, it counts on the class in which Hive delivers a partial result.
      ((LazyBinaryArray) partial).getList().forEach(value -> add(buffer, Integer.parseInt(value.toString())));
    }

    @Override
    public Object terminatePartial(AggregationBuffer buffer) {
      return terminate(buffer);
    }

    @Override
    public Object terminate(AggregationBuffer buffer) {
      return new ArrayList<>(((Kept) buffer).values);
    }
  }

  public static class Sums {
    long count;
    double total;
  }

  public static class Mean extends UDAF {
    public static class Evaluator implements UDAFEvaluator {
      private Sums sums = new Sums();

      @Override
      public void init() {
        sums = new Sums();
      }

      public boolean iterate(Double value) {
        if (value != null) {
          sums.count++;
          sums.total += value;
        }
        return true;
      }

      public Sums terminatePartial() {
        return sums.count == 0 ? null : sums;
      }

      public boolean merge(Sums other) {
        if (other != null) {
          sums.count += other.count;
          sums.total += other.total;
        }
        return true;
      }

      public Double terminate() {
        return sums.count == 0 ? null : sums.total / sums.count;
      }
    }
  }
}
