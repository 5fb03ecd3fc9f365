package datafusion.hive;

import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import org.apache.hadoop.hive.ql.exec.MapredContext;
import org.apache.hadoop.hive.serde2.objectinspector.ObjectInspector;
import org.apache.hadoop.hive.serde2.objectinspector.ObjectInspectorUtils;
import org.apache.hadoop.hive.serde2.typeinfo.TypeInfo;
import org.apache.hadoop.hive.serde2.typeinfo.TypeInfoUtils;
import org.apache.hadoop.mapred.JobConf;
import org.apache.hadoop.mapred.Reporter;

/** How a statement calls a function. Constant arguments come with the call, and the others in batches. */
final class Call {
  final boolean isWindowed, isDistinct;
  final List<TypeInfo> columnTypes = new ArrayList<>();
  private final List<String> settings;
  private final ObjectInspector[] inspectors;
  private final Object[] constants;
  private final List<Integer> columnPositions = new ArrayList<>();

  Call(Input in) {
    isWindowed = in.flag();
    isDistinct = in.flag();
    settings = in.strings();
    String zone = in.string();
    inspectors = new ObjectInspector[in.integer()];
    constants = new Object[inspectors.length];
    for (int position = 0; position < inspectors.length; position++) {
      TypeInfo type = Types.read(in, zone);
      ObjectInspector inspector = TypeInfoUtils.getStandardWritableObjectInspectorFromTypeInfo(type);
      if (in.flag()) {
        constants[position] = ColumnReader.read(in, type, 1)[0];
        if (ObjectInspectorUtils.supportsConstantObjectInspector(inspector)) {
          inspector = ObjectInspectorUtils.getConstantObjectInspector(inspector, constants[position]);
        }
      } else {
        columnTypes.add(type);
        columnPositions.add(position);
      }
      inspectors[position] = inspector;
    }
  }

  ObjectInspector[] inspectors() {
    return inspectors.clone();
  }

  /** The columns of a batch. */
  final class Batch {
    final int rows;
    private final List<Object[]> columns;

    Batch(Input in) {
      rows = in.integer();
      columns = ColumnReader.readAll(in, columnTypes, rows);
    }

    Object[] columnsOf(int row) {
      Object[] values = new Object[columns.size()];
      for (int column = 0; column < values.length; column++) {
        values[column] = columns.get(column)[row];
      }
      return values;
    }

    Object[] arguments(int row) {
      return withConstants(columnsOf(row));
    }
  }

  Object[] withConstants(Object[] columns) {
    Object[] arguments = constants.clone();
    for (int column = 0; column < columns.length; column++) {
      arguments[columnPositions.get(column)] = columns[column];
    }
    return arguments;
  }

  /** Gives the session's settings to a function that overrides `configure`. Others are spared Hadoop's slow start. */
  void configure(Object function, Consumer<MapredContext> configure) throws NoSuchMethodException {
    Class<?> declaring = function.getClass().getMethod("configure", MapredContext.class).getDeclaringClass();
    if (!declaring.getName().matches("org.apache.hadoop.hive.ql.udf.generic.GenericUD(F|TF|AFEvaluator)")) {
      configure.accept(Context.of(settings));
    }
  }

  /** A class of its own, so that Hadoop's MapReduce classes are loaded only here. */
  private static final class Context {
    static MapredContext of(List<String> settings) {
      JobConf job = new JobConf();
      for (int index = 0; index < settings.size(); index += 2) {
        job.set(settings.get(index), settings.get(index + 1));
      }
      job.set("hive.execution.engine", "mr");
      MapredContext context = MapredContext.init(true, job);
      context.setReporter(Reporter.NULL);
      return context;
    }
  }
}
