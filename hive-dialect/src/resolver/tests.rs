//! What rows cannot show: the shape of plans, their size, and that no statement panics.

use std::sync::Arc;

use datafusion::common::tree_node::{TreeNode, TreeNodeRecursion};
use datafusion::datasource::empty::EmptyTable;
use datafusion::datasource::provider_as_source;
use datafusion::logical_expr::LogicalPlan;
use datafusion::optimizer::{Analyzer, Optimizer, OptimizerContext};
use hive_serde::Column;
use hive_serde::types::schema_of;
use itertools::Itertools;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;

use super::*;
use crate::ast::{Span, Statement};
use crate::{parse_query, parse_statement};

/// Every name is a table with the same columns, but for `looping`, a view of itself.
struct AnyTable;

impl Catalog for AnyTable {
    fn relation(&self, database: &str, name: &str, _: &ScanOptions, _: Span) -> Result<Relation> {
        let types = [("a", "int"), ("b", "string"), ("c", "array<int>"), ("d", "struct<x:date>"), ("p", "int")];
        let mut columns = types.map(|(name, ty)| Column::new(name, ty.parse().unwrap())).to_vec();
        if name == "looping" {
            let view = View { text: "SELECT * FROM looping".into(), default_database: database.into(), columns };
            return Ok(Relation::View(Arc::new(view)));
        }
        columns.push(Column::new("row__id", "struct<rowid:bigint>".parse().unwrap()));
        Ok(Relation::Table(Arc::new(Table {
            database: database.into(),
            name: name.into(),
            source: provider_as_source(Arc::new(EmptyTable::new(schema_of(&columns)))),
            virtual_columns: columns.split_off(5),
            partition_keys: columns.split_off(4),
            columns,
            bucketing: None,
            constraints: Constraints::default(),
        })))
    }

    fn function(&self, _: Option<&str>, _: &str) -> Result<Option<UserFunction>> {
        Ok(None)
    }

    fn function_names(&self) -> Vec<String> {
        Vec::new()
    }
}

fn resolver() -> Resolver<'static> {
    Resolver::new(&AnyTable, Arc::default())
}

fn plans(text: &str) -> Result<Vec<LogicalPlan>> {
    let resolver = resolver();
    let change = match parse_statement(text)? {
        Statement::Query(query) => return Ok(vec![resolver.resolve_query(&query)?.plan]),
        Statement::Insert(insert) => return Ok(vec![resolver.resolve_insert(&insert)?.rows.plan]),
        Statement::MultiInsert(insert) => {
            let ResolvedMultiInsert { source, inserts } = resolver.resolve_multi_insert(&insert)?;
            return Ok([source.plan].into_iter().chain(inserts.into_iter().map(|insert| insert.rows.plan)).collect());
        }
        Statement::Update(update) => resolver.resolve_update(&update)?,
        Statement::Merge(merge) => resolver.resolve_merge(&merge)?,
        _ => return Ok(Vec::new()),
    };
    Ok(change.source.map(|source| source.plan).into_iter().chain(change.deletes).chain(change.inserts).collect())
}

fn optimized(plan: LogicalPlan) -> datafusion::common::Result<LogicalPlan> {
    let analyzed = Analyzer::new().execute_and_check(plan, &Default::default(), |_, _| ())?;
    Optimizer::new().optimize(analyzed, &OptimizerContext::new(), |_, _| ())
}

/// The number of scans, and of joins that have no key.
fn cost(text: &str) -> (usize, usize) {
    let (mut scans, mut products) = (0, 0);
    let count = |node: &LogicalPlan| {
        scans += usize::from(matches!(node, LogicalPlan::TableScan(_)));
        products += usize::from(matches!(node, LogicalPlan::Join(join) if join.on.is_empty()));
        Ok(TreeNodeRecursion::Continue)
    };
    optimized(plans(text).unwrap().remove(0)).unwrap().apply(count).unwrap();
    (scans, products)
}

#[test]
fn equalities_become_join_keys_and_read_each_table_once() {
    for text in [
        "SELECT 1 FROM t, u WHERE t.a <=> u.a",
        "SELECT 1 FROM t, u WHERE t.a = u.b",
        "SELECT a FROM t WHERE a > (SELECT avg(a) FROM u WHERE u.b = t.b)",
        "SELECT a FROM t WHERE NOT EXISTS (SELECT * FROM u WHERE u.b = t.b AND u.a <> t.a)",
        "SELECT a FROM t WHERE p = 1 OR a IN (SELECT a FROM u)",
        "SELECT (SELECT a FROM u WHERE u.b = t.b ORDER BY p LIMIT 1) FROM t",
    ] {
        assert_eq!(cost(text), (2, 0), "{text}");
    }
}

#[test]
fn a_shared_source_keeps_only_what_its_readers_need() {
    let text = "FROM t INSERT INTO u (a) SELECT a WHERE p = 1 INSERT INTO v (a) SELECT 1 WHERE p = 2";
    let source = plans(text).unwrap().remove(0);
    assert_eq!(source.schema().fields().iter().map(|field| field.name()).collect_vec(), ["a", "p"]);
    assert!(source.to_string().contains("p = Int32(1) OR default.t.p = Int32(2)"), "{source}");
}

#[test]
fn a_long_union_is_one_node() {
    let plan = plans(&(0..500).map(|n| format!("SELECT {n}")).join(" UNION ALL ")).unwrap().remove(0);
    assert_eq!(plan.inputs().len(), 500);
}

#[test]
fn endless_and_exponential_definitions_are_refused() {
    assert!(plans("SELECT * FROM looping").unwrap_err().message.contains("defined by themselves"));
    let doubling = (1..40).map(|n| format!(", c{n} AS (SELECT x.a FROM c{0} x, c{0} y)", n - 1)).join("");
    let error = plans(&format!("WITH c0 AS (SELECT a FROM t){doubling} SELECT * FROM c39")).unwrap_err();
    assert!(error.message.contains("too large"), "{error}");
}

#[test]
fn a_view_spells_out_its_names() {
    let text = "SELECT q.*, b FROM (SELECT a, d.x FROM t) q, u";
    let (_, spellings) = resolver().resolve_view(&parse_query(text).unwrap()).unwrap();
    let spelt = spellings.iter().map(|(span, full)| format!("{} {full}", &text[span.start..span.end])).join("; ");
    assert_eq!(spelt, "q.* `q`.`a`, `q`.`x`; b `u`.`b`; a `t`.`a`; d `t`.`d`; t `default`.`t`; u `default`.`u`");
}

/// Each `?` of a form takes an expression, and each `$` a query.
#[rustfmt::skip]
const EXPRESSIONS: &[&str] = &[
    "a", "t.a", "b", "c", "d.x", "p", "1", "2", "NULL", "'x'", "1.5", "true", "grouping__id", "rand()", "count(*)",
    "(? + ?)", "(? = ?)", "(? <=> ?)", "(? OR ?)", "(? AND ?)", "(NOT ?)", "?[?]", "sum(?)", "count(DISTINCT ?)",
    "grouping(?)", "if(?, ?, ?)", "struct(*)", "explode(?)", "rank() OVER (ORDER BY ?)", "lag(?)", "($)", "(EXISTS ($))",
    "max(?) OVER (PARTITION BY ? ORDER BY ? RANGE 1 PRECEDING)", "(? IN ($))", "(? NOT IN ($))", "(? > ALL ($))",
];
#[rustfmt::skip]
const QUERIES: &[&str] = &[
    "SELECT a FROM u", "SELECT ?", "SELECT ? FROM t", "SELECT ? FROM u WHERE ?", "SELECT * FROM ($) t", "VALUES (?), (?)",
    "SELECT DISTINCT ? FROM t ORDER BY ? LIMIT 1", "SELECT ? FROM t GROUP BY a, ? HAVING ?", "($) UNION ($)",
    "SELECT ? FROM t GROUP BY CUBE (a, ?)", "SELECT ? FROM t LEFT JOIN ($) q ON ?", "($) EXCEPT ALL ($)",
    "SELECT ? FROM t FULL JOIN u USING (a)", "SELECT ? FROM t LATERAL VIEW OUTER explode(?) e", "SELECT a FROM t QUALIFY ?",
    "WITH w AS ($) SELECT ? FROM w, t CLUSTER BY ?", "SELECT TRANSFORM (?) USING 'cat' AS a FROM t",
];
#[rustfmt::skip]
const STATEMENTS: &[&str] = &[
    "$", "$", "$", "$", "INSERT INTO t (a) $", "UPDATE t SET a = ? WHERE ?",
    "FROM t INSERT INTO u (a) SELECT ? WHERE ? INSERT INTO v (b) SELECT ?",
    "MERGE INTO t USING ($) q ON ? WHEN MATCHED AND ? THEN DELETE WHEN NOT MATCHED THEN INSERT (a) VALUES (?)",
];

fn filled(form: &str, choices: &mut impl Iterator<Item = usize>) -> String {
    let fill = |c: char| match c {
        '?' => filled(EXPRESSIONS[choices.next().unwrap_or(0) % EXPRESSIONS.len()], choices),
        '$' => filled(QUERIES[choices.next().unwrap_or(0) % QUERIES.len()], choices),
        other => other.to_string(),
    };
    form.chars().map(fill).collect()
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 3_000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn a_statement_is_refused_or_its_plans_can_be_optimized(
        form in select(STATEMENTS),
        choices in prop::collection::vec(0..1000_usize, 0..12),
    ) {
        let text = filled(form, &mut choices.into_iter());
        match plans(&text) {
            Ok(plans) => {
                let outcome: datafusion::common::Result<Vec<_>> = plans.into_iter().map(optimized).collect();
                prop_assert!(outcome.is_ok(), "{text}: {:?}", outcome.err());
            }
            // The ids of fields are no business of the user's.
            Err(error) => prop_assert!(!error.message.contains('#'), "{text}: {error}"),
        }
    }
}
