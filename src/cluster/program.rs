//! What the coordinator and the executors tell each other. Both are the same build, so none of it is a lasting format.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use datafusion::common::{DataFusionError, ScalarValue, internal_datafusion_err};
use datafusion_proto::protobuf;
use hive_catalog::DataFile;
use hive_catalog::scan::{ScanOrder, Splits};
use hive_catalog::write::WriteOrder;
use hive_dialect::nodes::Script;
use hive_functions::Recipe;
use hive_serde::time::Zone;
use hive_serde::{Column, HiveType, Properties, Tally};
use prost::Message;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_bytes::ByteBuf;

use super::added_files::AddedFile;
use super::{Block, PlanResult};
use crate::optimizer::Options;

/// One of DataFusion's own messages.
pub(super) type Proto = ByteBuf;

/// Nodes, deep expressions and functions are in tables and refer to each other by index, since the decoder of
/// DataFusion's messages refuses to nest them more than a hundred deep.
#[derive(Serialize, Deserialize)]
pub(super) struct Program {
    pub statement: Statement,
    pub tables: Tables,
    pub top: usize,
    pub output: Output,
    pub tasks: u32,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Statement {
    pub id: u128,
    pub settings: Arc<Properties>,
    pub time_zone: Zone,
    pub now: i128,
    pub database: String,
    pub user: String,
    pub login: Option<String>,
    pub write_id: Option<i64>,
    /// Listed files, each with what to open in its place.
    pub moved_files: Vec<(DataFile, DataFile)>,
}

#[derive(Default, Serialize, Deserialize)]
pub(super) struct Tables {
    pub nodes: Vec<Node>,
    pub exprs: Vec<Proto>,
    pub functions: Vec<Function>,
}

#[derive(Serialize, Deserialize)]
pub(super) enum Node {
    Native(Proto),
    /// The ticket has its splits.
    Scan {
        order: ScanOrder,
        predicates: [Vec<Proto>; 2],
    },
    Received {
        source: Source,
        merge: Vec<SortKey>,
        known: Known,
    },
    /// A union. The ticket says which of its inputs the task runs.
    Branches {
        inputs: Vec<usize>,
        known: Known,
    },
    /// A union of which every task runs all inputs.
    Interleaved {
        inputs: Vec<usize>,
        known: Known,
    },
    Fence(usize),
    FirstRow {
        input: usize,
        keys: Vec<Proto>,
        order: Vec<SortKey>,
    },
    TopRanks {
        input: usize,
        keys: Vec<Proto>,
        order: Vec<SortKey>,
        ranks: usize,
    },
    /// Stands for the aggregate that it refers to.
    Rollup(usize),
    StoredOrder {
        input: usize,
        table: String,
        order: Vec<SortKey>,
    },
    PerBucket {
        whole: usize,
        count: u32,
        options: Options,
    },
    Transform {
        input: usize,
        script: Arc<Script>,
        schema: Proto,
        added: Vec<AddedFile>,
    },
    Profile {
        input: usize,
        columns: Vec<Column>,
    },
}

#[derive(Serialize, Deserialize)]
pub(super) enum Source {
    /// The index of one of the stage's inputs.
    Input(usize),
    Blocks(Vec<Block>),
    Ticket,
}

/// The schema of some rows, and what the nodes above may rely on.
#[derive(Serialize, Deserialize)]
pub(super) struct Known {
    pub schema: Proto,
    pub orderings: Vec<Vec<SortKey>>,
    pub equal: Vec<Vec<Proto>>,
    pub constant: Vec<Proto>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct SortKey {
    pub expr: Proto,
    pub descending: bool,
    pub nulls_first: bool,
}

#[derive(Serialize, Deserialize)]
pub(super) enum Function {
    Call(Recipe<Proto>),
    Fused { expr: Proto, inputs: Vec<HiveType>, returns: HiveType, is_volatile: bool },
}

#[derive(Serialize, Deserialize)]
pub(super) enum Output {
    Rows,
    Hash(Vec<Proto>),
    Numbered(Proto),
    InTurn { shares: u32 },
    ToWriters { order: Arc<WriteOrder>, writers: u32, pieces: u32 },
    Files { order: Arc<WriteOrder>, shares_partitions: bool },
}

/// What one task does differently from the others of its stage, by node.
#[derive(Serialize, Deserialize)]
pub(super) struct Ticket {
    pub task: u32,
    pub parts: BTreeMap<usize, Part>,
}

#[derive(Serialize, Deserialize)]
pub(super) enum Part {
    Splits(Splits<Proto>),
    Blocks(Vec<Block>),
    Branch(usize),
}

#[derive(Serialize, Deserialize)]
pub(super) struct Report {
    pub notices: Vec<Tally>,
    pub measures: Measures,
}

#[derive(Default, Serialize, Deserialize)]
pub(super) struct Measures {
    pub rows: u64,
    pub bytes: u64,
    pub nanos: u64,
    /// The rows and nanoseconds of each node.
    pub nodes: HashMap<usize, (u64, u64)>,
}

impl Measures {
    pub fn add(&mut self, other: Self, rename: impl Fn(usize) -> usize) {
        self.rows += other.rows;
        self.bytes += other.bytes;
        self.nanos += other.nanos;
        for (node, (rows, nanos)) in other.nodes {
            let total = self.nodes.entry(rename(node)).or_default();
            *total = (total.0 + rows, total.1 + nanos);
        }
    }
}

/// A message between the processes of a cluster.
pub fn pack(message: &impl Serialize) -> PlanResult<ByteBuf> {
    rmp_serde::to_vec_named(message).map(ByteBuf::from).map_err(malformed)
}

pub fn unpack<T: DeserializeOwned>(bytes: &[u8]) -> PlanResult<T> {
    rmp_serde::from_slice(bytes).map_err(malformed)
}

pub(super) fn to_proto(message: &impl Message) -> Proto {
    message.encode_to_vec().into()
}

pub(super) fn from_proto<M: Message + Default>(bytes: &[u8]) -> PlanResult<M> {
    M::decode(bytes).map_err(malformed)
}

pub(super) fn constant_to_proto(value: &ScalarValue) -> PlanResult<Proto> {
    Ok(to_proto(&protobuf::ScalarValue::try_from(value)?))
}

pub(super) fn constant_from_proto(bytes: &Proto) -> PlanResult<ScalarValue> {
    Ok(ScalarValue::try_from(&from_proto::<protobuf::ScalarValue>(bytes)?)?)
}

pub(super) fn malformed(cause: impl std::fmt::Display) -> DataFusionError {
    internal_datafusion_err!("a message of the cluster is malformed: {cause}")
}
