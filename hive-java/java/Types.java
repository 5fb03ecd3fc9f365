package datafusion.hive;

import java.time.ZoneId;
import java.util.ArrayList;
import java.util.List;
import org.apache.hadoop.hive.serde2.objectinspector.ObjectInspector;
import org.apache.hadoop.hive.serde2.typeinfo.*;

/** Types travel part by part, since Hive's parser of type names does not take every name of a field. */
final class Types {
  static TypeInfo read(Input in, String zone) {
    String name = in.string();
    List<String> names = new ArrayList<>();
    List<TypeInfo> parts = new ArrayList<>();
    for (int left = in.integer(); left > 0; left--) {
      names.add(in.string());
      parts.add(read(in, zone));
    }
    switch (name) {
      case "array": return TypeInfoFactory.getListTypeInfo(parts.get(0));
      case "map": return TypeInfoFactory.getMapTypeInfo(parts.get(0), parts.get(1));
      case "struct": return TypeInfoFactory.getStructTypeInfo(names, parts);
      case "union": return TypeInfoFactory.getUnionTypeInfo(parts);
      case "timestamp with local time zone":
        return TypeInfoFactory.getTimestampTZTypeInfo(ZoneId.of(zone, ZoneId.SHORT_IDS));
      default: return TypeInfoFactory.getPrimitiveTypeInfo(name);
    }
  }

  static void write(ObjectInspector inspector, Output out) {
    if (inspector == null) {
      throw new Refusal("it gives no ObjectInspector for its result");
    }
    write(TypeInfoUtils.getTypeInfoFromObjectInspector(inspector), out);
  }

  private static void write(TypeInfo type, Output out) {
    List<TypeInfo> parts = new ArrayList<>();
    String name;
    switch (type.getCategory()) {
      case LIST:
        name = "array";
        parts.add(((ListTypeInfo) type).getListElementTypeInfo());
        break;
      case MAP:
        name = "map";
        parts.add(((MapTypeInfo) type).getMapKeyTypeInfo());
        parts.add(((MapTypeInfo) type).getMapValueTypeInfo());
        break;
      case STRUCT:
        name = "struct";
        parts.addAll(((StructTypeInfo) type).getAllStructFieldTypeInfos());
        break;
      case UNION:
        name = "union";
        parts.addAll(((UnionTypeInfo) type).getAllUnionObjectTypeInfos());
        break;
      default:
        name = type.getTypeName();
    }
    out.putString(name).putInt(parts.size());
    for (int index = 0; index < parts.size(); index++) {
      out.putString(name.equals("struct") ? ((StructTypeInfo) type).getAllStructFieldNames().get(index) : "");
      write(parts.get(index), out);
    }
  }
}
