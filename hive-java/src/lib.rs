//! Hive's Java functions, run unchanged in a helper JVM.
//!
//! A session's [`Java`] starts the JVM on first use. Each [`Statement`] loads a [`Class`] as a [`Function`], and binds
//! calls of it to DataFusion expressions. These send whole batches to instances of the class, each of which has a
//! channel and a thread in the JVM. The other side is in `java/`, and is compiled where it is first needed.

mod aggregate;
mod call;
mod channel;
mod column;
mod function;
mod helper;
mod installation;
mod jvm;
mod scalar;
mod session;
mod table;
mod window;
mod wire;

pub use function::{BuiltIn, Class, Description, Function};
pub use installation::Installation;
pub use session::{Java, Statement, on_own_task};
pub use table::plan_table_functions;

use hive_functions::to_datafusion;
