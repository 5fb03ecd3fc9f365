//! How EXPLAIN shows stages.

use std::fmt::{self, Write};
use std::sync::Arc;

use datafusion::common::{human_readable_duration, human_readable_size};
use datafusion::physical_plan::{DisplayFormatType, displayable};
use itertools::Itertools;

use super::Plan;
use super::program::Measures;
use super::stage::{Output, Reading, ReceiveExec, Remark, Route, Stage};

/// The node's own line, and below it every stage that it waits for.
pub(super) fn job(top: &ReceiveExec, f: &mut fmt::Formatter) -> fmt::Result {
    let (mut text, mut stages, mut shown) = (String::new(), vec![Arc::clone(&top.stage)], 0);
    while let Some(stage) = stages.get(shown).cloned() {
        let measures = stage.measures.lock();
        heading(&mut text, &stage, measures.as_ref())?;
        tree(&mut text, &stage.plan, 1, measures.as_ref(), &mut stages)?;
        shown += 1;
    }
    write!(f, "ClusterExec: {}", source(top))?;
    inner(&text, f)
}

pub(super) fn remark(remark: &Remark, f: &mut fmt::Formatter) -> fmt::Result {
    match remark {
        Remark::Local(reasons) => write!(
            f,
            "CoordinatorExec: all that is not in a ClusterExec runs locally, because {}",
            reasons.iter().format(", and ")
        ),
        Remark::After(subqueries) => {
            f.write_str("AfterSubqueriesExec")?;
            let show = |plan: &&Plan| inner(&displayable(plan.as_ref()).indent(false).to_string(), f);
            subqueries.plan.children()[1..].iter().try_for_each(show)
        }
    }
}

fn inner(text: &str, f: &mut fmt::Formatter) -> fmt::Result {
    text.lines().try_for_each(|line| write!(f, "\n    | {line}"))
}

fn source(ReceiveExec { stage, reading, merge, is_kept, .. }: &ReceiveExec) -> String {
    let part = match reading {
        Reading::Share => "a share",
        Reading::All => "all",
        Reading::Own => "its own part",
    };
    format!(
        "{part} of {}stage {}{}",
        if *is_kept { "kept " } else { "" },
        stage.number,
        merge.iter().map(|order| format!(", merged by [{order}]")).format("")
    )
}

fn heading(out: &mut String, stage: &Stage, measures: Option<&Measures>) -> fmt::Result {
    write!(out, "Stage {}: tasks={}", stage.number, stage.tasks())?;
    match &stage.output {
        Output::Rows => Ok(()),
        Output::Routed(Route::Hash(keys), shares) => write!(out, ", shares={shares} by [{}]", keys.iter().format(", ")),
        Output::Routed(Route::Numbered(number), shares) => write!(out, ", shares={shares} by [{number}]"),
        Output::Routed(Route::InTurn, shares) => write!(out, ", shares={shares} in turn"),
        Output::Routed(Route::ToWriters { .. }, shares) => write!(out, ", shares={shares} by file"),
        Output::Files { writers, .. } => write!(out, ", {}", line(writers)),
    }?;
    if let Some(Measures { rows, bytes, nanos, .. }) = measures {
        let (size, time) = (human_readable_size(*bytes as usize), human_readable_duration(*nanos));
        write!(out, ", output_rows={rows}, shuffled_bytes={bytes} ({size}), task_time={time}")?;
    }
    writeln!(out)
}

#[recursive::recursive]
fn tree(
    out: &mut String,
    node: &Plan,
    depth: usize,
    measures: Option<&Measures>,
    stages: &mut Vec<Arc<Stage>>,
) -> fmt::Result {
    let own = match node.downcast_ref::<ReceiveExec>() {
        Some(input) => {
            if !stages.iter().any(|stage| Arc::ptr_eq(stage, &input.stage)) {
                stages.push(Arc::clone(&input.stage));
            }
            format!("ReceiveExec: {}", source(input))
        }
        None => line(node),
    };
    write!(out, "{:indent$}{own}", "", indent = 2 * depth)?;
    if let Some((rows, nanos)) = measures.and_then(|measures| measures.nodes.get(&super::tickets::address(node))) {
        write!(out, ", metrics=[output_rows={rows}, elapsed_compute={}]", human_readable_duration(*nanos))?;
    }
    writeln!(out)?;
    node.children().into_iter().try_for_each(|child| tree(out, child, depth + 1, measures, stages))
}

fn line(node: &Plan) -> String {
    fmt::from_fn(|f| node.fmt_as(DisplayFormatType::Default, f)).to_string()
}
