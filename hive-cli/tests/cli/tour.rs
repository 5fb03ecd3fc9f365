//! The README's first command.

use std::path::Path;

use crate::sandbox::{Sandbox, printed};

#[test]
fn the_tour_runs_twice_and_leaves_its_tables_for_later() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap();
    let expected = std::fs::read_to_string(root.join("examples/tour.out")).unwrap();
    let sandbox = Sandbox::new();
    for _ in 0..2 {
        assert_eq!(printed(sandbox.hive().current_dir(root).args(["-f", "examples/tour.hql"])), expected);
    }
    assert_eq!(sandbox.run("SELECT count(*) FROM tour.rides"), "23\n");
}
