package harbour;

import java.util.Arrays;
import org.apache.hadoop.hive.ql.metadata.HiveException;
import org.apache.hadoop.hive.ql.udf.generic.GenericUDTF;
import org.apache.hadoop.hive.serde2.objectinspector.*;
import org.apache.hadoop.hive.serde2.objectinspector.primitive.*;

/** words(text, times): each word so many times. With a third argument, also a last row with their number. */
public class Words extends GenericUDTF {
  private transient ObjectInspector[] inspectors;
  private final Object[] reused = new Object[2];
  private int total;

  @Override
  public StructObjectInspector initialize(ObjectInspector[] arguments) {
    inspectors = arguments;
    return ObjectInspectorFactory.getStandardStructObjectInspector(
        Arrays.asList("word", "turn"),
        Arrays.asList(
            PrimitiveObjectInspectorFactory.javaStringObjectInspector,
            PrimitiveObjectInspectorFactory.javaIntObjectInspector));
  }

  @Override
  public void process(Object[] arguments) throws HiveException {
    String text = ((StringObjectInspector) inspectors[0]).getPrimitiveJavaObject(arguments[0]);
    for (String word : text == null ? new String[0] : text.split(" ")) {
      for (int turn = 0; turn < ((IntObjectInspector) inspectors[1]).get(arguments[1]); turn++, total++) {
        reused[0] = word;
        reused[1] = turn;
        forward(reused);
      }
    }
  }

  @Override
  public void close() throws HiveException {
    if (inspectors.length > 2) {
      forward(Arrays.asList("in all", total));
    }
  }
}
