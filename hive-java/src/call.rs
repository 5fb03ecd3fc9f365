//! One call in a statement's text, and the instances of the class that serve it.

use std::collections::HashMap;
use std::fmt;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher, Hash, Hasher};
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::Ordering;

use arrow::array::{Array, ArrayRef, new_null_array};
use arrow::datatypes::DataType;
use datafusion::logical_expr::{Signature, TypeSignature, Volatility};
use hive_serde::{HiveType, Result};
use parking_lot::Mutex;
use tokio::task;

use crate::Function;
use crate::channel::Channel;
use crate::wire::{Reply, Request};

/// A batch that is larger than this is sent in parts.
pub(crate) const REQUEST_BYTES: usize = 32 << 20;

pub(crate) struct Call {
    /// DataFusion tells columns apart by their names, so this stands for all that the inputs do not show.
    pub name: String,
    pub returns: HiveType,
    pub signature: Signature,
    pub is_deterministic: bool,
    function: Arc<Function>,
    /// The types of the arguments, the values of the constant ones, and the modifiers.
    arguments: Request,
    /// Of the arguments that are not constants.
    input_types: Vec<DataType>,
    /// The instance that gave the result's type, until someone needs one.
    spare: Mutex<Option<Channel>>,
    /// A task reads one partition, so each instance sees rows in order, as in one of Hive's tasks.
    by_task: Mutex<HashMap<Option<task::Id>, Channel>>,
}

impl Call {
    pub fn new(function: Arc<Function>, arguments: Request, input_types: Vec<DataType>) -> Result<Self> {
        let (channel, mut reply) = initialize(&function, &arguments)?;
        let (returns, is_stateful, is_deterministic) = (reply.hive_type()?, reply.flag()?, !reply.flag()?);
        function.statement.is_stateful.fetch_or(is_stateful, Ordering::Relaxed);
        let fingerprint = BuildHasherDefault::<DefaultHasher>::new().hash_one((&function.class.name, &arguments));
        let volatility = if is_deterministic { Volatility::Immutable } else { Volatility::Volatile };
        Ok(Self {
            name: format!("{}[{fingerprint:x}]", function.class.function),
            returns,
            signature: Signature::one_of(vec![TypeSignature::Nullary, TypeSignature::VariadicAny], volatility),
            is_deterministic,
            function,
            arguments,
            input_types,
            spare: Mutex::new(Some(channel)),
            by_task: Mutex::default(),
        })
    }

    /// An instance that has seen no rows.
    pub fn instance(&self) -> Result<Channel> {
        let spare = self.spare.lock().take();
        spare.map_or_else(|| Ok(initialize(&self.function, &self.arguments)?.0), Ok)
    }

    /// Asks the current task's instance.
    pub fn ask(&self, request: &Request) -> Result<Reply> {
        let known = self.by_task.lock().remove(&task::try_id());
        let mut channel = known.map_or_else(|| self.instance(), Ok)?;
        let reply = channel.ask(request)?;
        let _closed_outside_the_lock = self.by_task.lock().insert(task::try_id(), channel);
        Ok(reply)
    }

    /// Appends these rows of the arguments that are not constants. Any further arrays are left out.
    pub fn write_batch(&self, request: &mut Request, arrays: &[ArrayRef], rows: Range<usize>) -> Result<()> {
        request.number(rows.len());
        arrays.iter().zip(&self.input_types).try_for_each(|(array, data_type)| match array.data_type() {
            // To learn whether a filter rejects NULLs, the optimizer runs it on columns of no type.
            DataType::Null => request.column(&new_null_array(data_type, rows.len())),
            _ => request.column(&array.slice(rows.start, rows.len())),
        })
    }

    pub fn input_count(&self) -> usize {
        self.input_types.len()
    }
}

fn initialize(function: &Function, arguments: &Request) -> Result<(Channel, Reply)> {
    let mut channel = function.channel();
    let reply = channel.ask(function.class.request().raw(arguments.bytes()))?;
    Ok((channel, reply))
}

/// The runs of rows in which to send a batch.
pub(crate) fn portions(arrays: &[ArrayRef], rows: usize) -> impl Iterator<Item = Range<usize>> + use<> {
    let bytes: usize = arrays.iter().map(|array| array.get_buffer_memory_size()).sum();
    let step = rows.div_ceil(bytes / REQUEST_BYTES + 1).max(1);
    (0..rows).step_by(step).map(move |start| start..rows.min(start + step))
}

impl PartialEq for Call {
    fn eq(&self, other: &Self) -> bool {
        self.name == other.name && self.arguments == other.arguments
    }
}

impl Eq for Call {}

impl Hash for Call {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.name.hash(state);
    }
}

impl fmt::Debug for Call {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.name)
    }
}

/// The results for the parts of a batch, as one array.
pub(crate) fn joined(parts: &[ArrayRef], ty: &HiveType) -> Result<ArrayRef> {
    match parts {
        [] => Ok(new_null_array(&ty.arrow(), 0)),
        [only] => Ok(only.clone()),
        _ => Ok(arrow::compute::concat(&Vec::from_iter(parts.iter().map(AsRef::as_ref)))?),
    }
}
