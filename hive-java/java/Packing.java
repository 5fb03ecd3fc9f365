package datafusion.hive;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.apache.hadoop.hive.serde2.ByteStream;
import org.apache.hadoop.hive.serde2.SerDeException;
import org.apache.hadoop.hive.serde2.lazy.ByteArrayRef;
import org.apache.hadoop.hive.serde2.lazybinary.*;
import org.apache.hadoop.hive.serde2.objectinspector.*;
import org.apache.hadoop.hive.serde2.typeinfo.TypeInfoUtils;

/** Values as bytes, in the form in which Hive sends them to a reducer. Some evaluators count on its classes. */
final class Packing {
  private final StructObjectInspector packed;
  final StructObjectInspector unpacked;
  private final ByteStream.Output buffer = new ByteStream.Output();

  Packing(List<ObjectInspector> values) {
    List<String> names = new ArrayList<>();
    values.forEach(value -> names.add("_col" + names.size()));
    packed = ObjectInspectorFactory.getStandardStructObjectInspector(names, values);
    unpacked = (StructObjectInspector) LazyBinaryUtils.getLazyBinaryObjectInspectorFromTypeInfo(
        TypeInfoUtils.getTypeInfoFromObjectInspector(packed));
  }

  byte[] pack(Object[] values) throws SerDeException {
    buffer.reset();
    LazyBinarySerDe.serialize(buffer, Arrays.asList(values), packed, true, new LazyBinarySerDe.BooleanRef(true));
    return buffer.toByteArray();
  }

  LazyBinaryStruct unpack(byte[] bytes) {
    ByteArrayRef reference = new ByteArrayRef();
    reference.setData(bytes);
    LazyBinaryStruct struct = (LazyBinaryStruct) LazyBinaryFactory.createLazyBinaryObject(unpacked);
    struct.init(reference, 0, bytes.length);
    return struct;
  }
}
