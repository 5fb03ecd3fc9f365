//! The settings that scripts commonly read or change: their defaults, old names and allowed values.

use crate::{Error, Result};

const DEFAULTS: &[(&str, &str)] = &[
    ("fs.defaultFS", "file:///"),
    ("fs.trash.interval", "1440"),
    ("hive.auto.convert.join", "true"),
    ("hive.auto.convert.join.noconditionaltask", "true"),
    ("hive.auto.convert.join.noconditionaltask.size", "10000000"),
    ("hive.auto.convert.sortmerge.join", "true"),
    ("hive.ballista.parallelism", "0"),
    ("hive.cbo.enable", "true"),
    ("hive.cli.errors.ignore", "false"),
    ("hive.cli.print.current.db", "false"),
    ("hive.cli.print.escape.crlf", "false"),
    ("hive.cli.print.header", "false"),
    ("hive.cli.prompt", "hive"),
    ("hive.compactor.delta.num.threshold", "10"),
    ("hive.compactor.delta.pct.threshold", "0.1"),
    ("hive.compute.query.using.stats", "true"),
    ("hive.datetime.formatter", "DATETIME"),
    ("hive.default.fileformat", "TextFile"),
    ("hive.default.fileformat.managed", "none"),
    ("hive.default.nulls.last", "true"),
    ("hive.default.rcfile.serde", "org.apache.hadoop.hive.serde2.columnar.LazyBinaryColumnarSerDe"),
    ("hive.default.serde", "org.apache.hadoop.hive.serde2.lazy.LazySimpleSerDe"),
    ("hive.error.on.empty.partition", "false"),
    ("hive.exec.compress.intermediate", "false"),
    ("hive.exec.compress.output", "false"),
    ("hive.exec.default.partition.name", "__HIVE_DEFAULT_PARTITION__"),
    ("hive.exec.drop.ignorenonexistent", "true"),
    ("hive.exec.dynamic.partition", "true"),
    ("hive.exec.dynamic.partition.mode", "nonstrict"),
    ("hive.exec.max.created.files", "100000"),
    ("hive.exec.max.dynamic.partitions", "1000"),
    ("hive.exec.max.dynamic.partitions.pernode", "100"),
    ("hive.exec.mode.local.auto", "false"),
    ("hive.exec.parallel", "false"),
    ("hive.exec.parallel.thread.number", "8"),
    ("hive.exec.reducers.bytes.per.reducer", "256000000"),
    ("hive.exec.reducers.max", "1009"),
    ("hive.exec.script.allow.partial.consumption", "false"),
    ("hive.exec.stagingdir", ".hive-staging"),
    ("hive.execution.engine", "tez"),
    ("hive.fetch.task.conversion", "more"),
    ("hive.fileformat.check", "true"),
    ("hive.groupby.orderby.position.alias", "false"),
    ("hive.groupby.position.alias", "false"),
    ("hive.groupby.skewindata", "false"),
    ("hive.input.format", "org.apache.hadoop.hive.ql.io.CombineHiveInputFormat"),
    ("hive.llap.execution.mode", "none"),
    ("hive.local.time.zone", "LOCAL"),
    ("hive.lock.numretries", "100"),
    ("hive.lock.sleep.between.retries", "60s"),
    ("hive.map.aggr", "true"),
    ("hive.mapjoin.smalltable.filesize", "25000000"),
    ("hive.merge.cardinality.check", "true"),
    ("hive.merge.mapfiles", "true"),
    ("hive.merge.mapredfiles", "false"),
    ("hive.merge.size.per.task", "256000000"),
    ("hive.merge.smallfiles.avgsize", "16000000"),
    ("hive.merge.tezfiles", "false"),
    ("hive.msck.path.validation", "throw"),
    ("hive.optimize.bucketmapjoin", "false"),
    ("hive.optimize.bucketmapjoin.sortedmerge", "false"),
    ("hive.optimize.index.filter", "true"),
    ("hive.optimize.ppd", "true"),
    ("hive.optimize.skewjoin", "false"),
    ("hive.orderby.position.alias", "true"),
    ("hive.resultset.use.unique.column.names", "true"),
    ("hive.stats.autogather", "true"),
    ("hive.stats.column.autogather", "true"),
    ("hive.stats.fetch.column.stats", "true"),
    ("hive.strict.checks.bucketing", "true"),
    ("hive.strict.checks.cartesian.product", "false"),
    ("hive.strict.checks.no.partition.filter", "false"),
    ("hive.strict.checks.orderby.no.limit", "false"),
    ("hive.strict.checks.type.safety", "true"),
    ("hive.strict.timestamp.conversion", "true"),
    ("hive.support.concurrency", "true"),
    ("hive.support.quoted.identifiers", "column"),
    ("hive.tez.container.size", "-1"),
    ("hive.transform.escape.input", "false"),
    ("hive.txn.manager", "org.apache.hadoop.hive.ql.lockmgr.DbTxnManager"),
    ("hive.variable.substitute", "true"),
    ("hive.variable.substitute.depth", "40"),
    ("hive.vectorized.execution.enabled", "true"),
    ("hive.vectorized.execution.reduce.enabled", "true"),
    ("mapreduce.input.fileinputformat.split.maxsize", "256000000"),
    ("mapreduce.input.fileinputformat.split.minsize", "1"),
    ("mapreduce.job.maps", "2"),
    ("mapreduce.job.queuename", "default"),
    ("mapreduce.job.reduces", "-1"),
    ("mapreduce.output.fileoutputformat.compress", "false"),
    ("mapreduce.output.fileoutputformat.compress.codec", "org.apache.hadoop.io.compress.DefaultCodec"),
    ("mapreduce.output.fileoutputformat.compress.type", "RECORD"),
];

/// Hadoop 1's names, which scripts still use.
const OLD_NAMES: &[(&str, &str)] = &[
    ("fs.default.name", "fs.defaultFS"),
    ("io.seqfile.compression.type", "mapreduce.output.fileoutputformat.compress.type"),
    ("mapred.input.dir.recursive", "mapreduce.input.fileinputformat.input.dir.recursive"),
    ("mapred.job.name", "mapreduce.job.name"),
    ("mapred.job.queue.name", "mapreduce.job.queuename"),
    ("mapred.map.tasks", "mapreduce.job.maps"),
    ("mapred.max.split.size", "mapreduce.input.fileinputformat.split.maxsize"),
    ("mapred.min.split.size", "mapreduce.input.fileinputformat.split.minsize"),
    ("mapred.output.compress", "mapreduce.output.fileoutputformat.compress"),
    ("mapred.output.compression.codec", "mapreduce.output.fileoutputformat.compress.codec"),
    ("mapred.output.compression.type", "mapreduce.output.fileoutputformat.compress.type"),
    ("mapred.reduce.tasks", "mapreduce.job.reduces"),
];

const CHOICES: &[(&str, &[&str])] = &[
    ("hive.exec.dynamic.partition.mode", &["strict", "nonstrict"]),
    ("hive.execution.engine", &["mr", "tez", "spark", "ballista"]),
    ("hive.fetch.task.conversion", &["none", "minimal", "more"]),
    ("hive.support.quoted.identifiers", &["none", "column", "standard"]),
    (super::RUST_TIMESTAMPS, &["micros", "truncated_micros", "nanos"]),
];

pub fn defaults() -> impl Iterator<Item = (&'static str, &'static str)> {
    DEFAULTS.iter().copied()
}

pub fn default_of(key: &str) -> Option<&'static str> {
    look_up(DEFAULTS, key)
}

pub fn current_name(key: &str) -> &str {
    look_up(OLD_NAMES, key).unwrap_or(key)
}

/// Refuses a value that would otherwise pass for the default. Unknown keys are the user's own variables.
pub fn check(key: &str, value: &str) -> Result<()> {
    let refuse = |expected: String| Err(Error::invalid(format!("cannot set {key} to '{value}': it takes {expected}")));
    if let Some(choices) = look_up(CHOICES, key)
        && !choices.iter().any(|choice| choice.eq_ignore_ascii_case(value))
    {
        return refuse(format!("one of {}", choices.join(", ")));
    }
    let is_integer = |text: &str| text.parse::<i64>().is_ok();
    if default_of(key).is_some_and(is_integer) && !is_integer(value) {
        return refuse("a whole number".into());
    }
    Ok(())
}

fn look_up<T: Copy>(table: &[(&str, T)], key: &str) -> Option<T> {
    table.iter().find(|(name, _)| *name == key).map(|(_, value)| *value)
}
