package datafusion.hive;

import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.IntFunction;
import org.apache.hadoop.hive.common.type.*;
import org.apache.hadoop.hive.serde2.io.*;
import org.apache.hadoop.hive.serde2.objectinspector.StandardUnionObjectInspector.StandardUnion;
import org.apache.hadoop.hive.serde2.typeinfo.*;
import org.apache.hadoop.io.BooleanWritable;
import org.apache.hadoop.io.BytesWritable;
import org.apache.hadoop.io.FloatWritable;
import org.apache.hadoop.io.IntWritable;
import org.apache.hadoop.io.LongWritable;
import org.apache.hadoop.io.Text;

/** Reads a column, laid out as src/column.rs says, as Hive's standard writable objects. */
final class ColumnReader {
  private static final long BILLION = 1_000_000_000;

  static Object[] read(Input in, TypeInfo type, int rows) {
    byte[] present = in.take(rows);
    IntFunction<Object> value = values(in, type, rows);
    Object[] column = new Object[rows];
    for (int row = 0; row < rows; row++) {
      column[row] = present[row] != 0 ? value.apply(row) : null;
    }
    return column;
  }

  private static IntFunction<Object> values(Input in, TypeInfo type, int rows) {
    switch (type.getCategory()) {
      case LIST: {
        int[] offsets = offsets(in, rows);
        List<Object> elements = Arrays.asList(read(in, ((ListTypeInfo) type).getListElementTypeInfo(), offsets[rows]));
        return row -> new ArrayList<>(elements.subList(offsets[row], offsets[row + 1]));
      }
      case MAP: {
        int[] offsets = offsets(in, rows);
        Object[] keys = read(in, ((MapTypeInfo) type).getMapKeyTypeInfo(), offsets[rows]);
        Object[] values = read(in, ((MapTypeInfo) type).getMapValueTypeInfo(), offsets[rows]);
        return row -> {
          Map<Object, Object> map = new LinkedHashMap<>();
          for (int entry = offsets[row]; entry < offsets[row + 1]; entry++) {
            map.put(keys[entry], values[entry]);
          }
          return map;
        };
      }
      case STRUCT: {
        List<Object[]> fields = readAll(in, ((StructTypeInfo) type).getAllStructFieldTypeInfos(), rows);
        return row -> {
          List<Object> struct = new ArrayList<>(fields.size());
          fields.forEach(field -> struct.add(field[row]));
          return struct;
        };
      }
      case UNION: {
        Object[] tags = read(in, TypeInfoFactory.byteTypeInfo, rows);
        List<Object[]> alternatives = readAll(in, ((UnionTypeInfo) type).getAllUnionObjectTypeInfos(), rows);
        return row -> {
          byte tag = ((ByteWritable) tags[row]).get();
          return new StandardUnion(tag, alternatives.get(tag)[row]);
        };
      }
      default:
        return primitives(in, (PrimitiveTypeInfo) type, rows);
    }
  }

  static List<Object[]> readAll(Input in, List<TypeInfo> types, int rows) {
    List<Object[]> columns = new ArrayList<>();
    types.forEach(type -> columns.add(read(in, type, rows)));
    return columns;
  }

  private static IntFunction<Object> primitives(Input in, PrimitiveTypeInfo type, int rows) {
    int width = ColumnWriter.width(type.getPrimitiveCategory());
    if (width == ColumnWriter.VARYING) {
      byte[][] blobs = new byte[rows][];
      Arrays.setAll(blobs, row -> in.blob());
      return row -> varying(blobs[row], type);
    }
    ByteBuffer values = new Input(in.take(rows * width)).bytes;
    return row -> fixed(values, row * width, type);
  }

  private static Object varying(byte[] bytes, PrimitiveTypeInfo type) {
    switch (type.getPrimitiveCategory()) {
      case STRING: return new Text(bytes);
      case BINARY: return new BytesWritable(bytes);
      case CHAR: return new HiveCharWritable(new HiveChar(text(bytes), ((CharTypeInfo) type).getLength()));
      default: return new HiveVarcharWritable(new HiveVarchar(text(bytes), ((VarcharTypeInfo) type).getLength()));
    }
  }

  private static String text(byte[] bytes) {
    return new String(bytes, StandardCharsets.UTF_8);
  }

  private static Object fixed(ByteBuffer values, int at, PrimitiveTypeInfo type) {
    switch (type.getPrimitiveCategory()) {
      case BOOLEAN: return new BooleanWritable(values.get(at) != 0);
      case BYTE: return new ByteWritable(values.get(at));
      case SHORT: return new ShortWritable(values.getShort(at));
      case INT: return new IntWritable(values.getInt(at));
      case LONG: return new LongWritable(values.getLong(at));
      case FLOAT: return new FloatWritable(values.getFloat(at));
      case DOUBLE: return new DoubleWritable(values.getDouble(at));
      case DATE: return new DateWritableV2(values.getInt(at));
      case INTERVAL_YEAR_MONTH: return new HiveIntervalYearMonthWritable(new HiveIntervalYearMonth(values.getInt(at)));
      case DECIMAL:
        return new HiveDecimalWritable(HiveDecimal.create(wide(values, at), ((DecimalTypeInfo) type).getScale()));
      default: return time(wide(values, at), type);
    }
  }

  private static Object time(BigInteger total, PrimitiveTypeInfo type) {
    int nanos = total.mod(BigInteger.valueOf(BILLION)).intValue();
    long seconds = total.subtract(BigInteger.valueOf(nanos)).divide(BigInteger.valueOf(BILLION)).longValue();
    switch (type.getPrimitiveCategory()) {
      case TIMESTAMP: return new TimestampWritableV2(Timestamp.ofEpochSecond(seconds, nanos));
      case TIMESTAMPLOCALTZ:
        return new TimestampLocalTZWritable(
            new TimestampTZ(seconds, nanos, ((TimestampLocalTZTypeInfo) type).getTimeZone()));
      default: return new HiveIntervalDayTimeWritable(new HiveIntervalDayTime(seconds, nanos));
    }
  }

  /** An integer of 128 bits. */
  private static BigInteger wide(ByteBuffer values, int at) {
    long low = values.getLong(at), high = values.getLong(at + 8);
    return high == low >> 63
        ? BigInteger.valueOf(low)
        : new BigInteger(ByteBuffer.allocate(16).putLong(high).putLong(low).array());
  }

  private static int[] offsets(Input in, int rows) {
    int[] offsets = new int[rows + 1];
    for (int row = 0; row < rows; row++) {
      offsets[row + 1] = offsets[row] + in.integer();
    }
    return offsets;
  }
}
