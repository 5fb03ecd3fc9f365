//! Finds the table's columns in a file.

use arrow::array::{ArrayRef, AsArray, StructArray};

use crate::evolve::position_of;
use crate::orc::OrcFormat;
use crate::orc::acid::{ROW_FIELD, is_event};
use crate::orc::schema::Node;
use crate::reading::damaged;
use crate::{Column, HiveType, Result};

/// The table's columns as a file holds them.
pub(super) fn row_fields(root: &Node) -> &[Column] {
    if is_event(root.fields()) { root.children[ROW_FIELD].fields() } else { root.fields() }
}

/// Where a file keeps a column.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Place {
    /// A field of the file's root.
    Root(usize),
    /// A field of `row`, in a file of ACID events.
    Row(usize),
}

impl Place {
    /// The place of each of the format's columns, if the file has it.
    pub fn of_columns(format: &OrcFormat, root: &Node) -> Result<Vec<Option<Self>>> {
        if !matches!(root.ty, HiveType::Struct(_)) {
            return Err(damaged(format!("it holds values of type {}, not rows", root.ty)));
        }
        let has_events = is_event(root.fields());
        let stored = row_fields(root);
        let is_numbered = |name: &str| name.strip_prefix("_col").is_some_and(|number| number.parse::<u32>().is_ok());
        let by_position = format.matches_by_position() || stored.iter().all(|field| is_numbered(&field.name));
        let places = format.spec.columns[..format.table_width].iter().enumerate().map(|(position, column)| {
            let index = match by_position {
                true => (position < stored.len()).then_some(position),
                false => position_of(stored.iter().map(|field| field.name.as_str()), &column.name),
            };
            index.map(if has_events { Self::Row } else { Self::Root })
        });
        let events = (0..ROW_FIELD).map(|index| has_events.then_some(Self::Root(index)));
        Ok(places.chain(events).take(format.spec.columns.len()).collect())
    }

    pub fn node(self, root: &Node) -> &Node {
        match self {
            Self::Root(index) => &root.children[index],
            Self::Row(index) => &root.children[ROW_FIELD].children[index],
        }
    }
}

/// The part of a file's type that a scan decodes.
pub(super) struct Selection {
    pub root: Node,
    /// In order, and each once.
    places: Vec<Place>,
    /// How many of them are fields of the root.
    in_root: usize,
}

impl Selection {
    pub fn new(root: &Node, mut places: Vec<Place>) -> Self {
        places.sort_unstable();
        places.dedup();
        let in_root = places.partition_point(|place| matches!(place, Place::Root(_)));
        let child = |place: &Place| {
            let (Place::Root(index) | Place::Row(index)) = *place;
            (index, place.node(root).clone())
        };
        let (outer, inner) = places.split_at(in_root);
        let row =
            (!inner.is_empty()).then(|| (ROW_FIELD, root.children[ROW_FIELD].with_children(inner.iter().map(child))));
        Self { root: root.with_children(outer.iter().map(child).chain(row)), places, in_root }
    }

    /// The structs that hold the selected columns.
    pub fn parents(&self) -> impl Iterator<Item = &Node> {
        std::iter::once(&self.root).chain(self.root.children.get(self.in_root))
    }

    /// Picks a selected column from decoded rows.
    pub fn column<'a>(&self, rows: &'a StructArray, place: Place) -> &'a ArrayRef {
        let index = self.places.partition_point(|other| *other < place);
        match place {
            Place::Root(_) => rows.column(index),
            Place::Row(_) => rows.column(self.in_root).as_struct().column(index - self.in_root),
        }
    }
}
