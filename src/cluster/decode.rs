//! From a program and a ticket to the plan of one task, which has one partition.

use std::collections::HashMap;
use std::sync::Arc;

use arrow::compute::SortOptions;
use arrow::datatypes::{Schema, SchemaRef};
use datafusion::common::internal_err;
use datafusion::execution::TaskContext;
use datafusion::logical_expr::{AggregateUDF, ScalarUDF, WindowUDF};
use datafusion::physical_expr::{ConstExpr, EquivalenceProperties, LexOrdering, PhysicalExprRef, PhysicalSortExpr};
use datafusion_proto::physical_plan::from_proto::parse_physical_expr_with_converter;
use datafusion_proto::physical_plan::{
    PhysicalExtensionCodec, PhysicalPlanDecodeContext, PhysicalPlanNodeExt, PhysicalProtoConverterExtension,
};
use datafusion_proto::protobuf::physical_expr_node::ExprType;
use datafusion_proto::protobuf::physical_plan_node::PhysicalPlanType;
use datafusion_proto::protobuf::{self, PhysicalExprNode, PhysicalPlanNode};
use futures::{StreamExt, TryStreamExt, stream};
use hive_catalog::FileContext;
use hive_catalog::statistics::ProfileExec;
use hive_functions::{CallContext, fused, to_datafusion};
use hive_serde::types::schema_of;
use hive_serde::{Column, HiveType};
use itertools::Itertools;
use parking_lot::Mutex;
use tempfile::TempDir;

use super::functions::{AGGREGATES, SCALARS, WINDOWS};
use super::program::{
    Function, Known, Node, Part, Proto, SortKey, Source, Tables, Ticket, constant_from_proto, from_proto, malformed,
};
use super::received::{self, KnownExec};
use super::{Block, Blocks, Plan, PlanResult, added_files};
use crate::Access;
use crate::optimizer::{FenceExec, FirstRowExec, PerBucketExec, RollupExec, StoredOrderExec, TopRanksExec};
use crate::physical::{ScriptHost, TransformExec, named};

pub(super) struct Decoder {
    pub tables: Tables,
    pub ticket: Ticket,
    /// The blocks of each of the stage's inputs.
    pub inputs: Vec<Vec<Block>>,
    pub blocks: Arc<dyn Blocks>,
    pub call: Arc<CallContext>,
    pub files: FileContext,
    pub context: Arc<TaskContext>,
    pub made: Mutex<Made>,
}

#[derive(Default)]
pub(super) struct Made {
    /// Each with its index.
    pub nodes: Vec<(usize, Plan)>,
    /// Where the added files are.
    pub directories: Vec<TempDir>,
    scalars: HashMap<usize, Arc<ScalarUDF>>,
    /// By their ids. A join and the scans that it filters must share one.
    runtime_filters: HashMap<u64, PhysicalExprRef>,
}

impl Decoder {
    #[recursive::recursive]
    pub fn node(&self, index: usize) -> PlanResult<Plan> {
        let plan = self.make(at(&self.tables.nodes, index)?, self.ticket.parts.get(&index))?;
        self.made.lock().nodes.push((index, Arc::clone(&plan)));
        Ok(plan)
    }

    fn make(&self, node: &Node, part: Option<&Part>) -> PlanResult<Plan> {
        Ok(match (node, part) {
            (Node::Native(message), _) => {
                from_proto::<PhysicalPlanNode>(message)?.try_into_physical_plan_with_context(&self.decoding(), self)?
            }
            (Node::Scan { order, predicates: [filters, hints] }, Some(Part::Splits(splits))) => {
                let predicates = |schema: &SchemaRef| Ok([self.exprs(filters, schema)?, self.exprs(hints, schema)?]);
                order.plan(self.files.clone(), splits, constant_from_proto, predicates)?
            }
            (Node::Received { source: Source::Input(input), merge, known }, _) => {
                self.received(at(&self.inputs, *input)?, merge, known)?
            }
            (Node::Received { source: Source::Blocks(blocks), merge, known }, _)
            | (Node::Received { merge, known, .. }, Some(Part::Blocks(blocks))) => {
                self.received(blocks, merge, known)?
            }
            (Node::Branches { inputs, known }, Some(Part::Branch(own))) => self.union(&[*at(inputs, *own)?], known)?,
            (Node::Interleaved { inputs, known }, _) => self.union(inputs, known)?,
            (Node::Fence(input), _) => FenceExec::over(self.node(*input)?),
            (Node::FirstRow { input, keys, order }, _) => {
                let input = self.node(*input)?;
                let (keys, order) = (self.exprs(keys, &input.schema())?, self.order(order, &input.schema())?);
                Arc::new(FirstRowExec::new(input, keys, order))
            }
            (Node::TopRanks { input, keys, order, ranks }, _) => {
                let input = self.node(*input)?;
                let (keys, order) = (self.exprs(keys, &input.schema())?, self.order(order, &input.schema())?);
                Arc::new(TopRanksExec { input, keys, order, ranks: *ranks })
            }
            (Node::Rollup(aggregate), _) => RollupExec::in_place_of(&self.node(*aggregate)?)?,
            (Node::StoredOrder { input, table, order }, _) => {
                let input = self.node(*input)?;
                let order =
                    LexOrdering::new(self.order(order, &input.schema())?).ok_or_else(|| malformed("no order"))?;
                StoredOrderExec::over(input, table.clone(), order)
            }
            (Node::PerBucket { whole, count, options }, _) => {
                let whole = self.node(*whole)?;
                Arc::new(PerBucketExec::new(Arc::clone(&whole), &super::tickets::scans_of(&whole), *count, 1, *options))
            }
            (Node::Transform { input, script, schema, added }, _) => {
                let directory = tempfile::Builder::new().prefix("hive-added-").tempdir()?;
                let added = added_files::write(added, directory.path())?;
                self.made.lock().directories.push(directory);
                // The coordinator has checked that the session may run scripts.
                let host = Arc::new(ScriptHost { added, access: Access::full(), files: self.files.clone() });
                Arc::new(TransformExec::plan(script, schema_from_proto(schema)?, self.node(*input)?, &host)?)
            }
            (Node::Profile { input, columns }, _) => ProfileExec::plan(self.node(*input)?, columns.clone())?,
            (Node::Scan { .. } | Node::Received { .. } | Node::Branches { .. }, _) => {
                return Err(malformed("the ticket lacks a part"));
            }
        })
    }

    fn received(&self, blocks: &[Block], merge: &[SortKey], known: &Known) -> PlanResult<Plan> {
        let known = self.known(known)?;
        let (source, blocks, schema) = (Arc::clone(&self.blocks), blocks.to_vec(), Arc::clone(known.schema()));
        let merge = LexOrdering::new(self.order(merge, &schema)?);
        Ok(KnownExec::plan(known, move |context| {
            received::rows(Arc::clone(&source), blocks.clone(), Arc::clone(&schema), merge.clone(), context)
        }))
    }

    fn union(&self, inputs: &[usize], known: &Known) -> PlanResult<Plan> {
        let (inputs, known): (Vec<_>, _) =
            (inputs.iter().map(|input| self.node(*input)).try_collect()?, self.known(known)?);
        let schema = Arc::clone(known.schema());
        Ok(KnownExec::plan(known, move |context| {
            let rows = stream::iter(inputs.clone()).map(move |input| input.execute(0, Arc::clone(&context)));
            Ok(named(&schema, rows.try_flatten()))
        }))
    }

    fn known(&self, Known { schema, orderings, equal, constant }: &Known) -> PlanResult<EquivalenceProperties> {
        let schema = schema_from_proto(schema)?;
        let mut known = EquivalenceProperties::new(Arc::clone(&schema));
        for class in equal {
            let mut pairs = self.exprs(class, &schema)?.into_iter().tuple_windows();
            pairs.try_for_each(|(one, other)| known.add_equal_conditions(one, other))?;
        }
        known.add_constants(self.exprs(constant, &schema)?.into_iter().map(ConstExpr::from))?;
        for ordering in orderings {
            known.add_ordering(self.order(ordering, &schema)?);
        }
        Ok(known)
    }

    pub fn expr(&self, message: &Proto, schema: &Schema) -> PlanResult<PhysicalExprRef> {
        self.proto_to_physical_expr(&from_proto(message)?, schema, &self.decoding())
    }

    pub fn exprs(&self, messages: &[Proto], schema: &Schema) -> PlanResult<Vec<PhysicalExprRef>> {
        messages.iter().map(|message| self.expr(message, schema)).collect()
    }

    fn order(&self, keys: &[SortKey], schema: &Schema) -> PlanResult<Vec<PhysicalSortExpr>> {
        let key = |&SortKey { ref expr, descending, nulls_first }: &SortKey| {
            Ok(PhysicalSortExpr::new(self.expr(expr, schema)?, SortOptions { descending, nulls_first }))
        };
        keys.iter().map(key).collect()
    }

    fn scalar(&self, function: &Function) -> PlanResult<Arc<ScalarUDF>> {
        let made = match function {
            Function::Call(recipe) => recipe.map(constant_from_proto)?.scalar(&self.call),
            Function::Fused { expr, inputs, returns, is_volatile } => {
                let column = |(index, ty): (usize, &HiveType)| Column::new(index.to_string(), ty.clone());
                let expr = self.expr(expr, &schema_of(&inputs.iter().enumerate().map(column).collect_vec()))?;
                fused(expr, inputs, returns.clone(), *is_volatile, &self.call)
            }
        };
        made.map_err(to_datafusion)
    }

    fn decoding(&self) -> PhysicalPlanDecodeContext<'_> {
        PhysicalPlanDecodeContext::new(&self.context, self)
    }
}

fn at<T>(table: &[T], index: usize) -> PlanResult<&T> {
    table.get(index).ok_or_else(|| malformed("an index is out of range"))
}

fn index_in(reference: &[u8]) -> PlanResult<usize> {
    Ok(u32::from_le_bytes(reference.try_into().map_err(malformed)?) as usize)
}

fn by_name<F>(known: &HashMap<String, Arc<F>>, name: &str) -> PlanResult<Arc<F>> {
    known.get(name).cloned().ok_or_else(|| malformed(format_args!("there is no function {name}")))
}

fn schema_from_proto(message: &Proto) -> PlanResult<SchemaRef> {
    Ok(Arc::new(Schema::try_from(&from_proto::<protobuf::Schema>(message)?)?))
}

impl PhysicalProtoConverterExtension for Decoder {
    fn proto_to_execution_plan(
        &self,
        message: &PhysicalPlanNode,
        _: &PhysicalPlanDecodeContext<'_>,
    ) -> PlanResult<Plan> {
        match &message.physical_plan_type {
            Some(PhysicalPlanType::Extension(reference)) => self.node(index_in(&reference.node)?),
            _ => Err(malformed("a node is not in the table")),
        }
    }

    #[recursive::recursive]
    fn proto_to_physical_expr(
        &self,
        message: &PhysicalExprNode,
        schema: &Schema,
        decoding: &PhysicalPlanDecodeContext<'_>,
    ) -> PlanResult<PhysicalExprRef> {
        if let Some(ExprType::Extension(reference)) = &message.expr_type {
            return self.expr(at(&self.tables.exprs, index_in(&reference.expr)?)?, schema);
        }
        let expr = parse_physical_expr_with_converter(message, schema, decoding, self)?;
        let Some(id) = message.expr_id else { return Ok(expr) };
        let first = Arc::clone(self.made.lock().runtime_filters.entry(id).or_insert_with(|| Arc::clone(&expr)));
        if Arc::ptr_eq(&first, &expr) {
            Ok(expr)
        } else {
            first.with_new_children(expr.children().into_iter().cloned().collect())
        }
    }

    fn execution_plan_to_proto(&self, _: &Plan, _: &dyn PhysicalExtensionCodec) -> PlanResult<PhysicalPlanNode> {
        internal_err!("a decoder does not encode")
    }

    fn physical_expr_to_proto(
        &self,
        _: &PhysicalExprRef,
        _: &dyn PhysicalExtensionCodec,
    ) -> PlanResult<PhysicalExprNode> {
        internal_err!("a decoder does not encode")
    }
}

impl PhysicalExtensionCodec for Decoder {
    fn try_decode_udf(&self, name: &str, reference: &[u8]) -> PlanResult<Arc<ScalarUDF>> {
        if reference.is_empty() {
            return by_name(&SCALARS, name);
        }
        let index = index_in(reference)?;
        let known = self.made.lock().scalars.get(&index).cloned();
        let function = known.map_or_else(|| self.scalar(at(&self.tables.functions, index)?), Ok)?;
        self.made.lock().scalars.insert(index, Arc::clone(&function));
        Ok(function)
    }

    fn try_decode_udaf(&self, name: &str, reference: &[u8]) -> PlanResult<Arc<AggregateUDF>> {
        if reference.is_empty() {
            return by_name(&AGGREGATES, name);
        }
        match at(&self.tables.functions, index_in(reference)?)? {
            Function::Call(recipe) => recipe.map(constant_from_proto)?.aggregate(&self.call).map_err(to_datafusion),
            Function::Fused { .. } => Err(malformed("an aggregate is fused")),
        }
    }

    fn try_decode_udwf(&self, name: &str, _: &[u8]) -> PlanResult<Arc<WindowUDF>> {
        by_name(&WINDOWS, name)
    }

    fn try_decode(
        &self,
        _: &[u8],
        _: &[Plan],
        _: &TaskContext,
        _: &dyn PhysicalProtoConverterExtension,
    ) -> PlanResult<Plan> {
        Err(malformed("a node is not in the table"))
    }

    fn try_encode(&self, _: Plan, _: &mut Vec<u8>, _: &dyn PhysicalProtoConverterExtension) -> PlanResult<()> {
        internal_err!("a decoder does not encode")
    }
}

impl std::fmt::Debug for Decoder {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("Decoder")
    }
}
