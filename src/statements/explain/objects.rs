//! The tables, views and partitions that a statement reads and writes, in the forms that lineage tools parse.

use std::collections::BTreeSet;

use arrow::array::AsArray;
use datafusion::common::tree_node::TreeNodeRecursion;
use datafusion::datasource::source_as_provider;
use datafusion::logical_expr::expr_rewriter::unnormalize_col;
use datafusion::logical_expr::utils::conjunction;
use datafusion::logical_expr::{Expr, LogicalPlan, lit};
use datafusion::optimizer::{Optimizer, OptimizerContext};
use hive_catalog::scan::TableScan;
use hive_catalog::{Destination, PartitionFilter, Table, TableKind, TableName, layout};
use hive_dialect::ast::{References, Statement};
use indexmap::{IndexMap, IndexSet};
use itertools::Itertools;
use serde_json::json;

use super::Work;
use crate::Result;
use crate::session::StatementContext;
use crate::statements::describe::table_type;
use crate::statements::{partitions, show};

pub(super) struct Objects {
    /// Each view comes before what it reads.
    inputs: IndexMap<TableName, Input>,
    outputs: Vec<Destination>,
    operation: &'static str,
}

struct Input {
    table: Table,
    /// The views that read it.
    parents: IndexSet<TableName>,
    partitions: BTreeSet<String>,
}

impl Objects {
    pub fn of(cx: &StatementContext, statement: &Statement, work: &Work) -> Result<Self> {
        let (plans, outputs) = match work {
            Work::Query(plan) => (vec![plan], Vec::new()),
            Work::Writes(writes) => (
                writes.source.iter().chain(writes.targets.iter().map(|write| &write.rows)).collect(),
                writes.targets.iter().map(|write| write.target.destination.clone()).dedup().collect(),
            ),
            Work::Nothing => return Err(crate::Error::unsupported("this option for a statement that runs no query")),
        };
        let operation = match statement {
            Statement::CreateTableAs { .. } => "CREATETABLE_AS_SELECT",
            Statement::CreateMaterializedView(_) => "CREATE_MATERIALIZED_VIEW",
            _ => "QUERY",
        };
        let mut objects = Self { inputs: IndexMap::new(), outputs, operation };
        objects.add_named(cx, &statement.references(), None)?;
        plans.into_iter().try_for_each(|plan| objects.add_scanned(cx, plan))?;
        Ok(objects)
    }

    fn input(&mut self, table: &Table) -> &mut Input {
        let new = || Input { table: table.clone(), parents: IndexSet::new(), partitions: BTreeSet::new() };
        self.inputs.entry(table.name.clone()).or_insert_with(new)
    }

    /// Plans do not show views, so these are found in the text.
    fn add_named(&mut self, cx: &StatementContext, names: &References, parent: Option<&TableName>) -> Result<()> {
        for read in &names.read {
            let Some(table) = cx.warehouse.find_table(&cx.table_name(&read.name))? else { continue };
            let is_new = !self.inputs.contains_key(&table.name);
            self.input(&table).parents.extend(parent.cloned());
            if let Some(text) = table.view.as_ref().filter(|_| is_new && table.kind == TableKind::View) {
                self.add_named(cx, &hive_dialect::parse_query(&text.expanded)?.references(), Some(&table.name))?;
            }
        }
        Ok(())
    }

    /// Which conditions reach a scan is only known once they have been pushed down.
    fn add_scanned(&mut self, cx: &StatementContext, plan: &LogicalPlan) -> Result<()> {
        let mut scans = Vec::new();
        Optimizer::new().optimize(plan.clone(), &OptimizerContext::new(), |_, _| ())?.apply_with_subqueries(
            |node| {
                if let LogicalPlan::TableScan(scan) = node
                    && let Some(stored) = source_as_provider(&scan.source)?.downcast_ref::<TableScan>()
                {
                    scans.push((stored.table().clone(), scan.filters.clone()));
                }
                Ok(TreeNodeRecursion::Continue)
            },
        )?;
        for (table, filters) in scans {
            self.input(&table).partitions.extend(partitions_left(cx, &table, filters)?);
        }
        Ok(())
    }

    fn input_partitions(&self) -> impl Iterator<Item = String> {
        self.inputs.iter().flat_map(|(table, input)| input.partitions.iter().map(move |name| entity(table, Some(name))))
    }

    pub fn dependencies(&self) -> String {
        let table = |Input { table, parents, .. }: &Input| {
            let mut object = json!({ "tablename": entity(&table.name, None), "tabletype": table_type(table.kind) });
            if !parents.is_empty() {
                object["tableParents"] =
                    format!("[{}]", parents.iter().map(|view| entity(view, None)).join(", ")).into();
            }
            object
        };
        let partitions = self.input_partitions().map(|name| json!({ "partitionName": name })).collect_vec();
        json!({ "input_tables": self.inputs.values().map(table).collect_vec(), "input_partitions": partitions })
            .to_string()
    }

    pub fn authorization(&self, user: &str, as_json: bool) -> String {
        let inputs = self.inputs.keys().map(|table| entity(table, None)).chain(self.input_partitions()).collect_vec();
        let output = |output: &Destination| match output {
            Destination::Table { table, partition } => entity(&table.name, static_name(table, partition).as_ref()),
            Destination::NewTable(table) => entity(&table.name, None),
            Destination::Directory(location) => location.to_string(),
        };
        let outputs = self.outputs.iter().map(output).collect_vec();
        if as_json {
            return json!({ "INPUTS": inputs, "OUTPUTS": outputs, "CURRENT_USER": user, "OPERATION": self.operation })
                .to_string();
        }
        let list = |names: &[String]| names.iter().map(|name| format!("  {name}\n")).join("");
        let (inputs, outputs) = (list(&inputs), list(&outputs));
        format!("INPUTS: \n{inputs}OUTPUTS: \n{outputs}CURRENT_USER: \n  {user}\nOPERATION: \n  {}", self.operation)
    }

    /// Readers take none. A writer has what it writes to itself, from its start or while it commits.
    pub fn locks(&self, as_json: bool) -> String {
        let lock = |output: &Destination| {
            let partition = match output {
                Destination::Table { table, partition } => static_name(table, partition),
                _ => None,
            };
            Some(format!("{} -> EXCLUSIVE", [output.table()?.name.to_string()].into_iter().chain(partition).join(".")))
        };
        let locks = self.outputs.iter().filter_map(lock).collect_vec();
        match as_json {
            true => json!({ "LOCK INFORMATION:": locks }).to_string(),
            false => format!("LOCK INFORMATION:\n{}", locks.join("\n")),
        }
    }

    /// Statements that make the inputs, each after those that it reads.
    pub fn definitions(&self) -> String {
        let (mut pending, mut ordered) = (self.inputs.values().collect_vec(), Vec::new());
        while let Some(position) = pending.iter().position(|input| {
            let is_read = |other: &&Input| other.parents.contains(&input.table.name);
            !pending.iter().any(is_read)
        }) {
            ordered.push(pending.remove(position));
        }
        ordered.into_iter().map(|input| show::create::table(&input.table, true) + ";\n\n").collect()
    }
}

/// Such as `sales@orders@day=1`.
fn entity(table: &TableName, partition: Option<&String>) -> String {
    [&table.database, &table.name].into_iter().chain(partition).join("@")
}

/// The name of the keys that have a value, if any has.
fn static_name(table: &Table, partition: &[Option<String>]) -> Option<String> {
    let values = partition.iter().map_while(Clone::clone).collect_vec();
    (!values.is_empty()).then(|| layout::partition_name(&table.partition_keys, &values))
}

fn partitions_left(cx: &StatementContext, table: &Table, filters: Vec<Expr>) -> Result<Vec<String>> {
    if !table.is_partitioned() {
        return Ok(Vec::new());
    }
    let is_key = |name: &str| table.partition_keys.iter().any(|key| key.name == name);
    let on_keys = filters.into_iter().filter(|filter| filter.column_refs().iter().all(|column| is_key(&column.name)));
    let condition = conjunction(on_keys.map(unnormalize_col)).unwrap_or(lit(true));
    let all = cx.warehouse.partitions(table, &PartitionFilter::default())?;
    let values = all.iter().map(|partition| partition.values.clone()).collect_vec();
    let verdicts = partitions::evaluate(cx, table, &values, &condition)?;
    let left = all.iter().zip(verdicts.as_boolean()).filter(|(_, verdict)| *verdict == Some(true));
    Ok(left.map(|(partition, _)| partition.name(table)).collect())
}
