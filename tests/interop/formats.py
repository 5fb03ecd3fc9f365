"""The formats that are tried, and the columns that Apache Hive cannot keep in each."""

from dataclasses import dataclass, field

from rows import TYPES

SERDES = "org.apache.hadoop.hive.serde2"
ESCAPED = f"ROW FORMAT SERDE '{SERDES}.lazy.LazySimpleSerDe' WITH SERDEPROPERTIES "
ESCAPED += "('escape.delim'='\\\\', 'serialization.escape.crlf'='true')"


@dataclass(frozen=True)
class Format:
    name: str
    clause: str
    without: str = ""
    properties: dict[str, str] = field(default_factory=dict)
    settings: dict[str, str] = field(default_factory=dict)

    def columns(self) -> list[str]:
        return [name for name in TYPES if name not in self.without.split()]


def serde(name: str, stored_as: str = "TEXTFILE", properties: str = "") -> str:
    with_properties = f"WITH SERDEPROPERTIES ({properties})" if properties else ""
    java_class = name if name.startswith("org.") else f"{SERDES}.{name}"
    return f"ROW FORMAT SERDE '{java_class}' {with_properties} STORED AS {stored_as}"


def compressed(codec: str, unit: str = "RECORD") -> dict[str, str]:
    return {
        "hive.exec.compress.output": "true",
        "mapreduce.output.fileoutputformat.compress.codec": f"org.apache.hadoop.io.compress.{codec}Codec",
        "mapreduce.output.fileoutputformat.compress.type": unit,
    }


def all_but(*kept: str) -> str:
    return " ".join(name for name in TYPES if name not in kept)


# The reference cannot write zstd with Hadoop's codec, or gzip inside a SequenceFile.
CODECS = ["Default", "Gzip", "BZip2", "Snappy", "Lz4"]
INDEXED = {"orc.row.index.stride": "1000", "orc.bloom.filter.columns": "id,i,bi,d,money,wide,s,c,v,dt,ts"}
NOT_IN_JSON = "tz u wide mid"  # Hive reads a JSON number through a double.
NOT_IN_AVRO = "tz mi"
NOT_IN_ORC = "tz"
NOT_IN_PARQUET = "tz u"

FORMATS = [
    Format("text", "STORED AS TEXTFILE", "odd"),
    Format("text_escaped", f"{ESCAPED} STORED AS TEXTFILE"),
    Format("text_gb18030", "STORED AS TEXTFILE", "odd", {"serialization.encoding": "GB18030"}),
    *(Format(f"text_{codec.lower()}", "STORED AS TEXTFILE", "odd", settings=compressed(codec)) for codec in CODECS),
    Format("multi_delimit", serde("MultiDelimitSerDe", properties="'field.delim'='~|~'"), "odd bin u"),
    Format("csv", serde("OpenCSVSerde"), all_but("id", "s", "bi", "dt")),
    Format("csv_chosen", serde("OpenCSVSerde", properties="'separatorChar'='|', 'escapeChar'='#'"), all_but("id", "s")),
    Format("json", "STORED AS JSONFILE", NOT_IN_JSON),
    Format("json_in_sequence", serde("org.apache.hive.hcatalog.data.JsonSerDe", "SEQUENCEFILE"), NOT_IN_JSON + " c v"),
    Format("sequence", f"{ESCAPED} STORED AS SEQUENCEFILE"),
    Format("sequence_binary", serde("lazybinary.LazyBinarySerDe", "SEQUENCEFILE")),
    *(
        Format(f"sequence_{codec}_{unit}".lower(), "STORED AS SEQUENCEFILE", "odd", settings=compressed(codec, unit))
        for codec, unit in [("Default", "RECORD"), *((codec, "BLOCK") for codec in CODECS if codec != "Gzip")]
    ),
    Format("rc_binary", "STORED AS RCFILE"),
    Format("rc_text", serde("columnar.ColumnarSerDe", "RCFILE", "'escape.delim'='\\\\'")),
    *(Format(f"rc_{codec.lower()}", "STORED AS RCFILE", settings=compressed(codec)) for codec in ["Default", "Snappy"]),
    Format("orc", "STORED AS ORC", NOT_IN_ORC, INDEXED),
    *(
        Format(
            f"orc_{codec.lower()}", "STORED AS ORC", NOT_IN_ORC, {"orc.compress": codec, "orc.compress.size": "4096"}
        )
        for codec in ["NONE", "SNAPPY", "LZ4", "ZSTD"]
    ),
    Format("parquet", "STORED AS PARQUET", NOT_IN_PARQUET),
    *(
        Format(f"parquet_{codec.lower()}", "STORED AS PARQUET", NOT_IN_PARQUET, {"parquet.compression": codec})
        for codec in ["SNAPPY", "GZIP", "ZSTD"]
    ),
    Format(
        "parquet_int64", "STORED AS PARQUET", NOT_IN_PARQUET, settings={"hive.parquet.write.int64.timestamp": "true"}
    ),
    Format("avro", "STORED AS AVRO", NOT_IN_AVRO),
    *(
        Format(
            f"avro_{codec}",
            "STORED AS AVRO",
            NOT_IN_AVRO,
            settings={"hive.exec.compress.output": "true", "avro.output.codec": codec},
        )
        for codec in ["deflate", "snappy"]
    ),
]

# Hive answers these from our ORC file with push-down, and from the source without.
PREDICATES = [
    "id = 2500",
    "i BETWEEN 99 AND 101",
    "i = -2147483648",
    "bi > 2995000000000",
    "d < 25.0",
    "money = -0.01",
    "money = 700.00",
    "money > 1490",
    "wide = 250000000000000000000000.5BD",
    "s = 'key01999'",
    "s IN ('', 'naïve 東京 🐝', 'key02999')",
    "s > 'key02990'",
    "s IS NULL",
    "c = 'ab' AND id > 2900",
    "v = '東京都庁' AND id > 2900",
    "dt = DATE '2022-01-01'",
    "dt < DATE '1600-01-01'",
    "ts = TIMESTAMP '2020-10-18 16:00:00.001'",
    "ts > TIMESTAMP '2022-05-20 00:00:00'",
    "ts < TIMESTAMP '1970-01-01 00:00:00'",
    "b AND id > 2990",
]
