//! Works out whether a plan can be run bucket by bucket.

use std::sync::Arc;

use datafusion::physical_plan::joins::HashJoinExec;
use hive_catalog::BucketLayout;
use hive_catalog::scan::ScanNode;

use crate::optimizer::lineage::{Join, as_column, grouping_keys, is_row_by_row, source_of};
use crate::optimizer::{Options, Plan};

/// How the rows of a plan lie in buckets.
pub(super) struct Spread {
    /// Divides the bucket count of every scan. A table with more buckets has several of them read together.
    pub count: u32,
    pub scans: Vec<Plan>,
    /// That of one of the scans. The others hash alike.
    layout: BucketLayout,
    /// For each bucket column, the fields of the output that hold its value.
    keys: Vec<Vec<usize>>,
}

impl Spread {
    /// Goes by what the tables declare.
    #[recursive::recursive]
    pub fn of(plan: &Plan, options: &Options) -> Option<Self> {
        if let Some(scan) = ScanNode::of(plan.as_ref()) {
            let (layout, columns) = (scan.declared_layout()?, scan.columns());
            let keys = layout.columns.iter().map(|&key| fields(plan, |field| columns[field] == key)).collect();
            return (layout.count > 1).then(|| Self {
                count: layout.count,
                scans: vec![Arc::clone(plan)],
                layout,
                keys,
            });
        }
        if plan.is::<HashJoinExec>() {
            return options.bucket_joins.then(|| Self::of_join(plan, options))?;
        }
        let groups = grouping_keys(plan).filter(|_| options.bucket_groups);
        (groups.is_some() || is_row_by_row(plan)).then_some(())?;
        let mut spread = Self::of(plan.children()[0], options)?;
        if let Some(groups) = groups {
            let columns: Vec<usize> = groups.iter().filter_map(as_column).collect();
            spread.keys.iter().all(|key| key.iter().any(|field| columns.contains(field))).then_some(())?;
        }
        let source = |field| source_of(plan, field).as_ref().and_then(as_column);
        spread.keys = spread
            .keys
            .iter()
            .map(|key| fields(plan, |field| source(field).is_some_and(|index| key.contains(&index))))
            .collect();
        Some(spread)
    }

    fn of_join(plan: &Plan, options: &Options) -> Option<Self> {
        let join = Join::of(plan).filter(|join| !join.is_null_aware && plan.fetch().is_none())?;
        let (left, right) = (Self::of(join.sides[0], options)?, Self::of(join.sides[1], options)?);
        let count = left.count.min(right.count);
        let hash_alike = left.layout.version == right.layout.version && left.layout.types == right.layout.types;
        let pairs: Vec<_> = join.on.iter().filter_map(|(left, right)| as_column(left).zip(as_column(right))).collect();
        let is_joined = |(left, right): (&Vec<usize>, &Vec<usize>)| {
            pairs.iter().any(|(l, r)| left.contains(l) && right.contains(r))
        };
        if !hash_alike || left.count.max(right.count) % count != 0 || !left.keys.iter().zip(&right.keys).all(is_joined)
        {
            return None;
        }
        // The NULLs with which an outer join pads a side lie in every bucket.
        let holds = |part: usize, field: usize| {
            join.output[field]
                .is_some_and(|(side, index)| join.never_pads(side) && [&left, &right][side].keys[part].contains(&index))
        };
        let keys = (0..left.keys.len()).map(|part| fields(plan, |field| holds(part, field))).collect();
        Some(Self { count, scans: [left.scans, right.scans].concat(), layout: left.layout, keys })
    }

    /// Whether the files bear out what the tables declare.
    pub fn is_trusted(&self) -> bool {
        let mut scans = self.scans.iter().filter_map(|scan| ScanNode::of(scan.as_ref()));
        scans.all(|scan| scan.declared_layout().is_some_and(|layout| scan.follows(&layout)))
    }
}

fn fields(plan: &Plan, is_wanted: impl Fn(usize) -> bool) -> Vec<usize> {
    (0..plan.schema().fields().len()).filter(|&field| is_wanted(field)).collect()
}
