"""Runs each line of standard input in Spark SQL, and prints its rows or its error as a line of JSON."""

import json
import sys

from pyspark.sql import SparkSession

settings = {
    "hive.metastore.uris": sys.argv[1],
    "spark.driver.bindAddress": "127.0.0.1",
    "spark.driver.host": "127.0.0.1",
    "spark.hadoop.hive.exec.dynamic.partition.mode": "nonstrict",
    "spark.sql.shuffle.partitions": "1",
    "spark.sql.warehouse.dir": sys.argv[2],
    "spark.ui.enabled": "false",
}
spark = SparkSession.builder.master("local[1]").config(map=settings).enableHiveSupport().getOrCreate()
for statement in sys.stdin:
    try:
        print(json.dumps(["\t".join(map(str, row)) for row in spark.sql(statement).collect()]), flush=True)
    except Exception as error:
        print(json.dumps(str(error)[:2000]), flush=True)
