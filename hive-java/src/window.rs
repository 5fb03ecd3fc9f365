//! A UDAF with OVER.
//!
//! DataFusion would ask for one frame at a time. So the function takes a whole partition, with the ORDER BY keys as
//! further arguments, finds the frames itself, and sends all at once.

use std::sync::Arc;

use arrow::array::ArrayRef;
use arrow::compute::SortOptions;
use arrow::datatypes::{Field, FieldRef};
use datafusion::error::Result;
use datafusion::logical_expr::expr::WindowFunction;
use datafusion::logical_expr::function::{PartitionEvaluatorArgs, WindowUDFFieldArgs};
use datafusion::logical_expr::window_state::WindowFrameContext;
use datafusion::logical_expr::{Expr, PartitionEvaluator, Signature, WindowFrame, WindowUDF, WindowUDFImpl};
use hive_functions::{Over, TypedExpr};

use crate::call::Call;
use crate::to_datafusion;
use crate::wire::Request;

pub(crate) fn bind(call: Call, mut inputs: Vec<Expr>, over: Over) -> TypedExpr {
    let Over { partition_by, order_by, frame } = over;
    let ty = call.returns.clone();
    inputs.extend(order_by.iter().map(|key| key.expr.clone()));
    let window = Window {
        name: format!("{}[{frame}]", call.name),
        call: Arc::new(call),
        frame: Arc::new(frame),
        order: order_by.iter().map(|key| SortOptions::new(!key.asc, key.nulls_first)).collect(),
    };
    let mut function = WindowFunction::new(Arc::new(WindowUDF::from(window)), inputs);
    (function.params.partition_by, function.params.order_by) = (partition_by, order_by);
    TypedExpr::new(function.into(), ty)
}

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
struct Window {
    name: String,
    call: Arc<Call>,
    frame: Arc<WindowFrame>,
    order: Vec<SortOptions>,
}

impl WindowUDFImpl for Window {
    fn name(&self) -> &str {
        &self.name
    }

    fn signature(&self) -> &Signature {
        &self.call.signature
    }

    fn partition_evaluator(&self, _: PartitionEvaluatorArgs) -> Result<Box<dyn PartitionEvaluator>> {
        Ok(Box::new(self.clone()))
    }

    fn field(&self, args: WindowUDFFieldArgs) -> Result<FieldRef> {
        Ok(Arc::new(Field::new(args.name(), self.call.returns.arrow(), true)))
    }
}

impl PartitionEvaluator for Window {
    fn evaluate_all(&mut self, arrays: &[ArrayRef], rows: usize) -> Result<ArrayRef> {
        let mut request = Request::default();
        self.call.write_batch(&mut request, arrays, 0..rows).map_err(to_datafusion)?;
        let (mut frames, mut frame) = (WindowFrameContext::new(self.frame.clone(), self.order.clone()), 0..0);
        for row in 0..rows {
            frame = frames.calculate_range(&arrays[self.call.input_count()..], &frame, rows, row)?;
            request.number(frame.start).number(frame.end);
        }
        let results = self.call.ask(&request).and_then(|mut reply| reply.column(&self.call.returns.arrow(), rows));
        results.map_err(to_datafusion)
    }
}
