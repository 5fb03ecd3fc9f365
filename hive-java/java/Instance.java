package datafusion.hive;

import java.lang.reflect.Constructor;
import org.apache.hadoop.hive.ql.exec.Description;
import org.apache.hadoop.hive.ql.exec.UDAF;
import org.apache.hadoop.hive.ql.exec.UDF;
import org.apache.hadoop.hive.ql.udf.UDFType;
import org.apache.hadoop.hive.ql.udf.generic.GenericUDAFResolver;
import org.apache.hadoop.hive.ql.udf.generic.GenericUDF;
import org.apache.hadoop.hive.ql.udf.generic.GenericUDTF;
import org.apache.hadoop.hive.serde2.objectinspector.ObjectInspector;

/** A function that has been initialized for one call. */
abstract class Instance {
  private static final int SCALAR = 0, AGGREGATE = 1, TABLE = 2;

  /** The inspector of what it gives for a row or a group. */
  ObjectInspector result;

  abstract Output answer(Input request) throws Exception;

  abstract void close() throws Exception;

  /** A channel's first request names a class, and may go on to a call. Without one, there is no instance. */
  static Instance open(Input request, Output reply, Channel channel) throws Exception {
    Resources loader = Resources.of(request.strings());
    for (String file : request.strings()) {
      Resources.link(file);
    }
    Thread.currentThread().setContextClassLoader(loader);
    Class<?> type = load(request.string(), loader);
    int kind = kindOf(type);
    if (!request.bytes.hasRemaining()) {
      describe(type, reply.putByte(kind));
      return null;
    }
    Call call = new Call(request);
    Instance instance;
    if (kind == AGGREGATE) {
      instance = call.isWindowed ? new Window(type, call) : new Aggregate(type, call);
    } else {
      instance = kind == TABLE ? new Table(type, call, channel) : new Scalar(type, call, loader);
    }
    Types.write(instance.result, reply);
    UDFType traits = type.getAnnotation(UDFType.class);
    boolean isStateful = traits != null && traits.stateful();
    reply.putFlag(isStateful).putFlag(isStateful || traits != null && !traits.deterministic());
    return instance;
  }

  static Object create(Class<?> type) throws ReflectiveOperationException {
    Constructor<?> constructor = type.getDeclaredConstructor();
    constructor.setAccessible(true);
    return constructor.newInstance();
  }

  private static Class<?> load(String name, ClassLoader loader) {
    try {
      return Class.forName(name, true, loader);
    } catch (ClassNotFoundException absent) {
      throw new Refusal("no jar has this class; name its jar with ADD JAR or USING JAR");
    }
  }

  private static int kindOf(Class<?> type) {
    if (UDF.class.isAssignableFrom(type) || GenericUDF.class.isAssignableFrom(type)) {
      return SCALAR;
    }
    if (GenericUDTF.class.isAssignableFrom(type)) {
      return TABLE;
    }
    if (UDAF.class.isAssignableFrom(type) || GenericUDAFResolver.class.isAssignableFrom(type)) {
      return AGGREGATE;
    }
    throw new Refusal("it is not a UDF, GenericUDF, GenericUDTF, UDAF or GenericUDAFResolver");
  }

  private static void describe(Class<?> type, Output reply) {
    Description description = type.getAnnotation(Description.class);
    reply.putFlag(description != null);
    if (description != null) {
      reply.putString(description.value()).putString(description.extended());
    }
  }
}
