//! The sections of DESCRIBE FORMATTED.

use hive_catalog::{StorageDescriptor, Table, TableKind};
use hive_serde::Properties;
use hive_serde::time::Zone;

use super::{Subject, bucket_texts, constraints, java_list, owner_type, serde_class, table_type};
use crate::statements::quoting::escape;
use crate::statements::report::Report;

pub(super) fn add(report: &mut Report, subject: &Subject, properties: &Properties, zone: Zone) {
    let table = &subject.table;
    let location = subject.location().map(|location| ["Location:", location.as_str()]);
    if let Some(partition) = &subject.partition {
        report.heading("# Detailed Partition Information");
        report.aligned(["Partition Value:", &java_list(&partition.values)]);
        report.aligned(["Database:", &table.name.database]);
        report.aligned(["Table:", &table.name.name]);
        times(report, partition.create_time, zone);
        location.into_iter().for_each(|row| report.aligned(row));
        parameters(report, "Partition Parameters:", properties);
    } else {
        report.heading("# Detailed Table Information");
        report.aligned(["Database:", &table.name.database]);
        report.aligned(["OwnerType:", owner_type(&table.owner)]);
        report.aligned(["Owner:", &table.owner.name]);
        times(report, table.create_time, zone);
        report.aligned(["Retention:", "0"]);
        location.into_iter().for_each(|row| report.aligned(row));
        report.aligned(["Table Type:", table_type(table.kind)]);
        parameters(report, "Table Parameters:", properties);
    }
    storage(report, subject.storage());
    view(report, table);
    constraints::add_formatted(report, table);
}

fn times(report: &mut Report, created: i64, zone: Zone) {
    let clock =
        chrono::DateTime::from_timestamp(created.saturating_add(zone.offset_at(created).into()), 0).unwrap_or_default();
    let text = format!("{} {} {}", clock.format("%a %b %d %H:%M:%S"), zone.abbreviation(created), clock.format("%Y"));
    report.aligned(["CreateTime:", &text]);
    report.aligned(["LastAccessTime:", "UNKNOWN"]);
}

fn parameters(report: &mut Report, title: &str, properties: &Properties) {
    if !properties.is_empty() {
        report.bare([title]);
    }
    for (key, value) in properties {
        let keeps_lines = report.is_padded();
        let value = escape(value, |c| c.is_control() && !(keeps_lines && c == '\n'), &['"']);
        let mut lines = value.lines();
        report.indented(key, lines.next().unwrap_or_default());
        lines.for_each(|line| report.indented("", line));
    }
}

fn storage(report: &mut Report, storage: &StorageDescriptor) {
    report.heading("# Storage Information");
    report.aligned(["SerDe Library:", serde_class(storage)]);
    report.aligned(["InputFormat:", &storage.format.input_format]);
    report.aligned(["OutputFormat:", &storage.format.output_format]);
    report.aligned(["Compressed:", "No"]);
    for (label, text) in ["Num Buckets:", "Bucket Columns:", "Sort Columns:"].into_iter().zip(bucket_texts(storage)) {
        report.aligned([label, &text]);
    }
    if let Some(skew) = &storage.skew {
        if skew.stored_as_directories {
            report.aligned(["Stored As SubDirectories:", "Yes"]);
        }
        report.aligned(["Skewed Columns:", &java_list(&skew.columns)]);
        report.aligned(["Skewed Values:", &java_list(skew.values.iter().map(java_list))]);
    }
    if !storage.serde_properties.is_empty() {
        report.bare(["Storage Desc Params:"]);
    }
    for (key, value) in &storage.serde_properties {
        report.indented(key, &escape(value, |c| c.is_control() || !c.is_ascii(), &['"']));
    }
}

fn view(report: &mut Report, table: &Table) {
    let Some(text) = &table.view else { return };
    let is_materialized = table.kind == TableKind::MaterializedView;
    report.heading(if is_materialized { "# Materialized View Information" } else { "# View Information" });
    report.labelled("Original Query:", &text.original);
    report.labelled("Expanded Query:", &text.expanded);
    if is_materialized {
        report.aligned(["Rewrite Enabled:", if text.rewrite_enabled { "Yes" } else { "No" }]);
        report.aligned(["Outdated for Rewriting:", "Unknown"]);
    }
}
