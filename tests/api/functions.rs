//! The table of functions: its examples, its page, and its functions in plain SQL.

use std::collections::BTreeSet;
use std::path::Path;

use datafusion::prelude::{SessionConfig, SessionContext};
use datafusion_hive::{HiveContextExt, HiveSession, Result};
use futures::TryStreamExt;
use hive_functions::{Function, functions, reference_page};
use hive_serde::text::Printer;
use hive_serde::time::Zone;
use itertools::Itertools;

use crate::lake::{Lake, rows};

async fn printed(session: &HiveSession, query: &str) -> Result<String> {
    let output = session.execute(query).await?;
    let types = output.columns.iter().map(|column| column.ty.clone()).collect_vec();
    let mut lines = Vec::new();
    for batch in output.stream().try_collect::<Vec<_>>().await? {
        let printers = batch.columns().iter().zip(&types).map(|(array, ty)| Printer::new(array, ty, Zone::UTC));
        let printers: Vec<_> = printers.try_collect()?;
        lines.extend((0..batch.num_rows()).map(|row| printers.iter().map(|printer| printer.text(row)).join("\t")));
    }
    Ok(lines.join("\n"))
}

#[tokio::test]
async fn every_example_prints_its_result() {
    let lake = Lake::new();
    let session = lake.ctx.hive().unwrap();
    let mut wrong = Vec::new();
    for function in functions() {
        let result = printed(&session, &function.example_query()).await.unwrap_or_else(|error| error.to_string());
        if result != function.result {
            wrong.push(format!("{} printed {result:?}, not {:?}", function.example, function.result));
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn the_table_has_each_of_hives_names_once() {
    let in_java = hive_java::BuiltIn::ALL.iter().map(|function| function.name);
    let ours = functions().flat_map(Function::names).chain(in_java).collect_vec();
    assert!(ours.iter().all_unique());
    let missing = include_str!("../reference/functions.txt").split_whitespace().filter(|name| !ours.contains(name));
    assert_eq!(missing.collect::<BTreeSet<_>>(), BTreeSet::new());
}

#[test]
fn the_reference_page_is_current() {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("docs/functions.md");
    if std::env::var_os("UPDATE_DOCS").is_some() {
        std::fs::write(&path, reference_page()).unwrap();
    }
    assert!(std::fs::read_to_string(path).unwrap() == reference_page(), "run this test with UPDATE_DOCS=1");
}

async fn plain(query: &str) -> Vec<String> {
    // Small batches on several threads, so that partial states are merged.
    let ctx = SessionContext::new_with_config(SessionConfig::new().with_target_partitions(3).with_batch_size(50));
    datafusion_hive::register_functions(&ctx).unwrap();
    rows(ctx.sql(query).await.unwrap()).await
}

#[tokio::test]
async fn plain_sql_passes_arrows_own_types() {
    let query = "SELECT hive_round(x, 1), from_utc_timestamp(t, 'Asia/Tokyo'), hive_split(s, '[,;]'), hive_pi() > 3
                 FROM (VALUES (2.25, TIMESTAMP '2024-01-01 20:00:00', 'a,b;c')) AS v (x, t, s)";
    assert_eq!(plain(query).await, ["2.3|2024-01-02T05:00:00|[a, b, c]|true"]);
    let query = "SELECT collect_list(t) OVER (ORDER BY t ROWS 1 PRECEDING)
                 FROM (VALUES (TIMESTAMP '2024-01-01 00:00:00'), (NULL)) AS v (t)";
    assert_eq!(plain(query).await, ["[2024-01-01T00:00:00]"; 2]);
}

#[tokio::test]
async fn partial_states_merge() {
    let query = "SELECT value % 2 AS odd, sort_array(collect_set(value % 6)), size(collect_list(value)),
                   percentile(value, 0.5), hive_approx_distinct(value), round(variance(value)),
                   round(hive_covar_pop(value, -value)), abs(percentile_approx(value, 0.5, 1001) - 2000) < 20
                 FROM range(4000) GROUP BY odd ORDER BY odd";
    let expected = [
        "0|[0, 2, 4]|2000|1999.0|2000|1333333.0|-1333333.0|true",
        "1|[1, 3, 5]|2000|2000.0|2000|1333333.0|-1333333.0|true",
    ];
    assert_eq!(plain(query).await, expected);
}
