package harbour;

import java.util.*;
import org.apache.hadoop.hive.common.type.HiveDecimal;
import org.apache.hadoop.hive.ql.exec.*;
import org.apache.hadoop.hive.ql.metadata.HiveException;
import org.apache.hadoop.hive.ql.udf.UDFType;
import org.apache.hadoop.hive.ql.udf.generic.GenericUDF;
import org.apache.hadoop.hive.serde2.SerDeUtils;
import org.apache.hadoop.hive.serde2.objectinspector.*;
import org.apache.hadoop.hive.serde2.objectinspector.primitive.PrimitiveObjectInspectorFactory;
import org.apache.hadoop.io.Text;

public class Scalars {
  public static class Berth {
    public String pier;
    public int length;
  }

  @Description(name = "shout", value = "_FUNC_(x) - Makes more of x.", extended = "Example:\n  _FUNC_('a')")
  public static class Shout extends UDF {
    private final Text reused = new Text();

    public Text evaluate(Text text) {
      reused.set(text == null ? "silence" : text.toString().toUpperCase(Locale.ROOT));
      return reused;
    }

    public Long evaluate(Integer left, Long right) {
      return left == null || right == null ? null : left * right;
    }

    public HiveDecimal evaluate(HiveDecimal fare, Boolean halves) {
      return fare == null ? null : fare.divide(HiveDecimal.create(halves ? 2 : 3));
    }

    public Map<String, Berth> evaluate(List<String> piers) {
      Map<String, Berth> berths = new TreeMap<>();
      for (String pier : piers == null ? Collections.<String>emptyList() : piers) {
        Berth berth = new Berth();
        berth.pier = pier;
        berth.length = pier.length();
        berths.put(pier.substring(0, 1), berth);
      }
      return berths;
    }
  }

  abstract static class Unary extends GenericUDF {
    transient ObjectInspector argument;

    @Override
    public ObjectInspector initialize(ObjectInspector[] arguments) throws UDFArgumentException {
      if (arguments.length != 1) {
        throw new UDFArgumentLengthException("one argument, please");
      }
      argument = arguments[0];
      return PrimitiveObjectInspectorFactory.javaStringObjectInspector;
    }

    @Override
    public String getDisplayString(String[] children) {
      return getStandardDisplayString(getClass().getSimpleName(), children);
    }
  }

  /** Gives its argument back, as Java objects. */
  public static class Same extends Unary {
    @Override
    public ObjectInspector initialize(ObjectInspector[] arguments) throws UDFArgumentException {
      super.initialize(arguments);
      return ObjectInspectorUtils.getStandardObjectInspector(
          argument, ObjectInspectorUtils.ObjectInspectorCopyOption.JAVA);
    }

    @Override
    public Object evaluate(DeferredObject[] arguments) throws HiveException {
      return ObjectInspectorUtils.copyToStandardJavaObject(arguments[0].get(), argument);
    }
  }

  /** Tells what it was given. */
  public static class Show extends Unary {
    @Override
    public Object evaluate(DeferredObject[] arguments) throws HiveException {
      String constant = argument instanceof ConstantObjectInspector ? "constant " : "";
      return constant + argument.getTypeName() + " " + SerDeUtils.getJSONString(arguments[0].get(), argument);
    }
  }

  public static class Flagged extends Unary {
    private String flag;

    @Override
    public void configure(MapredContext context) {
      flag = context.getJobConf().get("harbour.flag");
    }

    @Override
    public Object evaluate(DeferredObject[] arguments) throws HiveException {
      return flag + "-" + arguments[0].get();
    }
  }

  @UDFType(stateful = true)
  public static class Ticket extends UDF {
    private long last;

    public long evaluate() {
      return ++last;
    }
  }

  /** How rows were numbered before Hive had windows. It does not say that it keeps state. */
  public static class Place extends UDF {
    private int key = -1, place;

    public int evaluate(int next) {
      place = next == key ? place + 1 : 1;
      key = next;
      return place;
    }
  }
}
