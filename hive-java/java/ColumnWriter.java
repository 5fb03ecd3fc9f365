package datafusion.hive;

import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.apache.hadoop.hive.common.type.*;
import org.apache.hadoop.hive.serde2.objectinspector.*;
import org.apache.hadoop.hive.serde2.objectinspector.PrimitiveObjectInspector.PrimitiveCategory;
import org.apache.hadoop.hive.serde2.objectinspector.primitive.*;
import org.apache.hadoop.io.BinaryComparable;

/** Gathers a column of results. Each is copied at once, since functions reuse the objects that they return. */
final class ColumnWriter {
  /** The width of text and binary values. */
  static final int VARYING = -1;
  private static final byte[] ZEROS = new byte[16];

  private final ObjectInspector inspector;
  private final Output present = new Output(), values = new Output();
  private final List<ColumnWriter> parts = new ArrayList<>();

  ColumnWriter(ObjectInspector inspector) {
    this.inspector = inspector;
    switch (inspector.getCategory()) {
      case LIST:
        addPart(((ListObjectInspector) inspector).getListElementObjectInspector());
        break;
      case MAP:
        addPart(((MapObjectInspector) inspector).getMapKeyObjectInspector());
        addPart(((MapObjectInspector) inspector).getMapValueObjectInspector());
        break;
      case STRUCT:
        ((StructObjectInspector) inspector).getAllStructFieldRefs().forEach(f -> addPart(f.getFieldObjectInspector()));
        break;
      case UNION:
        addPart(PrimitiveObjectInspectorFactory.javaByteObjectInspector);
        ((UnionObjectInspector) inspector).getObjectInspectors().forEach(this::addPart);
        break;
      default:
    }
  }

  private void addPart(ObjectInspector part) {
    parts.add(new ColumnWriter(part));
  }

  static int width(PrimitiveCategory category) {
    switch (category) {
      case VOID: return 0;
      case BOOLEAN: case BYTE: return 1;
      case SHORT: return 2;
      case INT: case FLOAT: case DATE: case INTERVAL_YEAR_MONTH: return 4;
      case LONG: case DOUBLE: return 8;
      case STRING: case CHAR: case VARCHAR: case BINARY: return VARYING;
      default: return 16;
    }
  }

  int rows() {
    return present.size();
  }

  long bytes() {
    long bytes = present.size() + values.size();
    for (ColumnWriter part : parts) {
      bytes += part.bytes();
    }
    return bytes;
  }

  Output writeTo(Output out) {
    out.putAll(present).putAll(values);
    parts.forEach(part -> part.writeTo(out));
    return out;
  }

  void add(Object value) {
    present.putFlag(addValue(value));
  }

  /** False if the value is NULL. */
  private boolean addValue(Object value) {
    switch (inspector.getCategory()) {
      case LIST: return addList(value == null ? null : ((ListObjectInspector) inspector).getList(value));
      case MAP: return addMap(value == null ? null : ((MapObjectInspector) inspector).getMap(value));
      case STRUCT: return addStruct((StructObjectInspector) inspector, value);
      case UNION: return addUnion((UnionObjectInspector) inspector, value);
      default:
        PrimitiveObjectInspector primitive = (PrimitiveObjectInspector) inspector;
        if (value != null && addPrimitive(primitive, value)) {
          return true;
        }
        int width = width(primitive.getPrimitiveCategory());
        values.room(ZEROS.length).put(ZEROS, 0, width == VARYING ? 4 : width);
        return false;
    }
  }

  private boolean addList(List<?> list) {
    values.putInt(list == null ? 0 : list.size());
    if (list != null) {
      list.forEach(parts.get(0)::add);
    }
    return list != null;
  }

  private boolean addMap(Map<?, ?> map) {
    values.putInt(map == null ? 0 : map.size());
    if (map != null) {
      map.forEach((key, value) -> {
        parts.get(0).add(key);
        parts.get(1).add(value);
      });
    }
    return map != null;
  }

  private boolean addStruct(StructObjectInspector struct, Object value) {
    List<? extends StructField> fields = struct.getAllStructFieldRefs();
    for (int index = 0; index < parts.size(); index++) {
      parts.get(index).add(value == null ? null : struct.getStructFieldData(value, fields.get(index)));
    }
    return value != null;
  }

  private boolean addUnion(UnionObjectInspector union, Object value) {
    Byte tag = value == null ? null : union.getTag(value);
    parts.get(0).add(tag);
    for (int index = 1; index < parts.size(); index++) {
      parts.get(index).add(tag != null && tag == index - 1 ? union.getField(value) : null);
    }
    return value != null;
  }

  private boolean addPrimitive(PrimitiveObjectInspector primitive, Object value) {
    ByteBuffer room = values.room(16);
    switch (primitive.getPrimitiveCategory()) {
      case BOOLEAN: values.putFlag(((BooleanObjectInspector) primitive).get(value)); return true;
      case BYTE: room.put(((ByteObjectInspector) primitive).get(value)); return true;
      case SHORT: room.putShort(((ShortObjectInspector) primitive).get(value)); return true;
      case INT: room.putInt(((IntObjectInspector) primitive).get(value)); return true;
      case LONG: room.putLong(((LongObjectInspector) primitive).get(value)); return true;
      case FLOAT: room.putFloat(((FloatObjectInspector) primitive).get(value)); return true;
      case DOUBLE: room.putDouble(((DoubleObjectInspector) primitive).get(value)); return true;
      case STRING: case BINARY:
        BinaryComparable bytes = (BinaryComparable) primitive.getPrimitiveWritableObject(value);
        values.putBlob(bytes.getBytes(), bytes.getLength());
        return true;
      case VOID: return false;
      default:
        Object plain = primitive.getPrimitiveJavaObject(value);
        return plain != null && addPlain(primitive, plain);
    }
  }

  private boolean addPlain(PrimitiveObjectInspector primitive, Object value) {
    switch (primitive.getPrimitiveCategory()) {
      case CHAR: values.putString(((HiveChar) value).getStrippedValue()); return true;
      case VARCHAR: values.putString(((HiveVarchar) value).getValue()); return true;
      case DATE: values.putInt(((Date) value).toEpochDay()); return true;
      case INTERVAL_YEAR_MONTH: values.putInt(((HiveIntervalYearMonth) value).getTotalMonths()); return true;
      case TIMESTAMP: return addTime(((Timestamp) value).toEpochSecond(), ((Timestamp) value).getNanos());
      case TIMESTAMPLOCALTZ: return addTime(((TimestampTZ) value).getEpochSecond(), ((TimestampTZ) value).getNanos());
      case INTERVAL_DAY_TIME:
        return addTime(((HiveIntervalDayTime) value).getTotalSeconds(), ((HiveIntervalDayTime) value).getNanos());
      default:
        int scale = primitive.scale();
        HiveDecimal fitted = HiveDecimal.enforcePrecisionScale((HiveDecimal) value, primitive.precision(), scale);
        return fitted != null && addWide(fitted.bigDecimalValue().setScale(scale).unscaledValue());
    }
  }

  private boolean addTime(long seconds, int nanos) {
    BigInteger whole = BigInteger.valueOf(seconds).multiply(BigInteger.valueOf(1_000_000_000));
    return addWide(whole.add(BigInteger.valueOf(nanos)));
  }

  private boolean addWide(BigInteger value) {
    values.room(16).putLong(value.longValue()).putLong(value.shiftRight(64).longValue());
    return true;
  }
}
