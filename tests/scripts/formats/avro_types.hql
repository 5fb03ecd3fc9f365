-- Hive's types for an Avro schema, the order of a map's keys, and defaults of every kind.
CREATE EXTERNAL TABLE tides STORED AS AVRO LOCATION '${tmp}/tides' TBLPROPERTIES ('avro.schema.literal'='{
  "type": "record", "name": "tide", "namespace": "coast", "fields": [
    {"name": "Id", "type": "int", "doc": "the gauge"},
    {"name": "state", "type": {"type": "enum", "name": "state", "symbols": ["EBB", "FLOOD"]}},
    {"name": "next", "type": ["null", "coast.state"]},
    {"name": "tag", "type": {"type": "fixed", "name": "tag", "size": 2}},
    {"name": "level", "type": ["null", "int", "string"]},
    {"name": "winds", "type": {"type": "map", "values": "long"}},
    {"name": "height", "type": {"type": "bytes", "logicalType": "decimal", "precision": 5, "scale": 2}}]}');
DESCRIBE tides;
INSERT INTO tides SELECT 1, 'FLOOD', 'EBB', binary('ab'), create_union(1, 5, 'high'), map('west', 1L, 'north', 2L, 'east', 3L), -1.28;
SELECT * FROM tides;

ALTER TABLE tides SET TBLPROPERTIES ('avro.schema.literal'='{
  "type": "record", "name": "tide", "namespace": "coast", "fields": [
    {"name": "gauge", "aliases": ["Id"], "type": ["null", "double"]},
    {"name": "height", "type": {"type": "bytes", "logicalType": "decimal", "precision": 4, "scale": 1}},
    {"name": "ports", "type": {"type": "array", "items": "string"}, "default": ["Oban", "Wick"]},
    {"name": "since", "type": {"type": "int", "logicalType": "date"}, "default": 19000}]}');
SELECT * FROM tides;

CREATE TABLE small (t TINYINT, s SMALLINT, c CHAR(3), seen TIMESTAMP) STORED AS AVRO;
DESCRIBE small;
INSERT INTO small VALUES (1, 2, 'a', '2024-02-29 01:02:03.456789');
SELECT * FROM small;
