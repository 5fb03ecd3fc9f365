//! Shows on a terminal how far a long statement has come.

use std::time::Duration;

use datafusion_hive::HiveSession;
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

/// A quick statement shows no bar.
const PATIENCE: Duration = Duration::from_millis(500);
const REFRESH: Duration = Duration::from_millis(100);
const BAR: &str = "{spinner} {elapsed:>4} [{bar:30}] {percent:>3}% of {total_bytes} read";
const SPINNER: &str = "{spinner} {elapsed:>4}";

/// Awaits `work` under a bar, which is gone again when it ends. Nothing is drawn unless standard error is a terminal.
pub async fn watch<T>(session: &HiveSession, is_shown: bool, work: impl Future<Output = T>) -> T {
    let draw = async {
        tokio::time::sleep(PATIENCE).await;
        let bar = ProgressBar::no_length().with_finish(ProgressFinish::AndClear);
        while !bar.is_hidden() {
            let (read, total) = session.progress();
            bar.set_style(
                ProgressStyle::with_template(if total > 0 { BAR } else { SPINNER }).expect("the templates are valid"),
            );
            bar.set_length(total);
            bar.set_position(read);
            bar.tick();
            tokio::time::sleep(REFRESH).await;
        }
        std::future::pending().await
    };
    tokio::select! {
        result = work => result,
        never = draw, if is_shown => never,
    }
}
