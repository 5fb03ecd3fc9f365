package datafusion.hive;

import java.lang.reflect.Method;
import java.util.ArrayList;
import java.util.List;
import org.apache.hadoop.hive.ql.exec.UDF;
import org.apache.hadoop.hive.ql.udf.UDFType;
import org.apache.hadoop.hive.ql.udf.generic.GenericUDF;
import org.apache.hadoop.hive.ql.udf.generic.GenericUDFUtils.ConversionHelper;
import org.apache.hadoop.hive.serde2.objectinspector.ConstantObjectInspector;
import org.apache.hadoop.hive.serde2.objectinspector.ObjectInspector;
import org.apache.hadoop.hive.serde2.objectinspector.ObjectInspectorFactory;
import org.apache.hadoop.hive.serde2.objectinspector.ObjectInspectorFactory.ObjectInspectorOptions;
import org.apache.hadoop.hive.serde2.typeinfo.TypeInfo;
import org.apache.hadoop.hive.serde2.typeinfo.TypeInfoUtils;

/** A UDF or a GenericUDF. A request is a batch, and its reply a column. */
final class Scalar extends Instance {
  private interface Body {
    Object apply(Object[] arguments) throws Exception;
  }

  private final Call call;
  private final Object function;
  private final Body body;
  private boolean hasRun;

  Scalar(Class<?> type, Call call, Resources resources) throws Exception {
    this.call = call;
    function = create(type);
    body = function instanceof UDF ? simple((UDF) function, resources) : generic((GenericUDF) function, resources);
  }

  /** Hive's own bridge would load every one of Hive's functions first, which takes seconds and many more jars. */
  private Body simple(UDF udf, Resources resources) throws Exception {
    List<TypeInfo> types = new ArrayList<>();
    for (ObjectInspector argument : call.inspectors()) {
      types.add(TypeInfoUtils.getTypeInfoFromObjectInspector(argument));
    }
    Method method = udf.getResolver().getEvalMethod(types);
    method.setAccessible(true);
    ConversionHelper conversion = new ConversionHelper(method, call.inspectors());
    result = ObjectInspectorFactory.getReflectionObjectInspector(
        method.getGenericReturnType(), ObjectInspectorOptions.JAVA);
    resources.require(udf.getRequiredJars(), udf.getRequiredFiles());
    return arguments -> method.invoke(udf, conversion.convertIfNecessary(arguments));
  }

  private Body generic(GenericUDF udf, Resources resources) throws Exception {
    call.configure(udf, udf::configure);
    result = udf.initialize(call.inspectors());
    resources.require(udf.getRequiredJars(), udf.getRequiredFiles());
    UDFType traits = udf.getClass().getAnnotation(UDFType.class);
    if (result instanceof ConstantObjectInspector && traits.deterministic() && !traits.stateful()) {
      return arguments -> ((ConstantObjectInspector) result).getWritableConstantValue();
    }
    return arguments -> {
      GenericUDF.DeferredObject[] deferred = new GenericUDF.DeferredObject[arguments.length];
      for (int index = 0; index < deferred.length; index++) {
        deferred[index] = new GenericUDF.DeferredJavaObject(arguments[index]);
      }
      return udf.evaluate(deferred);
    };
  }

  @Override
  Output answer(Input request) throws Exception {
    hasRun = true;
    Call.Batch batch = call.new Batch(request);
    ColumnWriter results = new ColumnWriter(result);
    for (int row = 0; row < batch.rows; row++) {
      results.add(body.apply(batch.arguments(row)));
    }
    return results.writeTo(Channel.reply());
  }

  @Override
  void close() throws Exception {
    if (hasRun && function instanceof GenericUDF) {
      ((GenericUDF) function).close();
    }
  }
}
