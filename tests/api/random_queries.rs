//! Seeded random queries give the same rows from any layout with our rules on as from plain text with them off.

use itertools::Itertools;

use crate::generator::{Generator, LAYOUTS};
use crate::lake::Lake;

const QUERIES: u64 = 80;
const RULES: [&str; 10] = [
    "hive.transpose.aggr.join",
    "hive.map.aggr",
    "hive.cbo.enable",
    "hive.auto.convert.join",
    "hive.convert.join.bucket.mapjoin.tez",
    "hive.auto.convert.sortmerge.join",
    "hive.optimize.groupby",
    "hive.tez.dynamic.partition.pruning",
    "hive.optimize.topnkey",
    "hive.optimize.shared.work",
];

#[tokio::test(flavor = "multi_thread")]
async fn rules_and_layouts_change_no_answer() {
    let (plain, laid_out) = (Lake::new(), Lake::new());
    let mut generator = Generator::new(0);
    plain.hql(&RULES.map(|rule| format!("SET {rule}=false;")).concat()).await;
    for (index, layout) in LAYOUTS.iter().enumerate() {
        let insert = format!("INSERT INTO t{index} VALUES {}", generator.rows(12 + 10 * index));
        plain.hql(&format!("CREATE TABLE t{index} (id INT, k INT, s STRING, p INT); {insert}")).await;
        laid_out.hql(&format!("CREATE TABLE t{index} {layout}; {insert}")).await;
    }
    for seed in 0..QUERIES {
        let query = Generator::new(seed).query();
        let expected = plain.hql(&query).await.into_iter().sorted().collect_vec();
        assert_eq!(laid_out.hql(&query).await.into_iter().sorted().collect_vec(), expected, "seed {seed}: {query}");
    }
}
