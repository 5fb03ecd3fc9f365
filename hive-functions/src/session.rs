//! Functions that tell of the session, or draw on more than their arguments.

use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, OnceLock};

use arrow::array::{AsArray, Int64Array, NullArray, StringViewArray};
use foldhash::HashSet;
use hive_serde::{Error, HiveType, Result};
use itertools::Itertools;

use crate::bind::{Call, TEXT};
use crate::{Function, TypedExpr};

pub(crate) const FUNCTIONS: &[Function] = &[
    Function::scalar("current_catalog", "GenericUDFCurrentCatalog", |call| fact(&call, Some("hive")))
        .doc("current_catalog()", "The name of the catalog.")
        .example("current_catalog()", "hive"),
    Function::scalar("current_database", "GenericUDFCurrentDatabase", |call| fact(&call, Some(&call.context.database)))
        .also(&["current_schema"])
        .doc("current_database()", "The name of the database in use.")
        .example("current_database() IS NOT NULL", "true"),
    Function::scalar("current_user", "GenericUDFCurrentUser", |call| fact(&call, Some(&call.context.user)))
        .doc("current_user()", "The name of the session's user.")
        .example("current_user() IS NOT NULL", "true"),
    Function::scalar("logged_in_user", "GenericUDFLoggedInUser", |call| fact(&call, call.context.login.as_deref()))
        .doc("logged_in_user()", "The name with which a client of the server logged in. NULL on the command line.")
        .example("logged_in_user()", "NULL"),
    Function::scalar("current_groups", "GenericUDFCurrentGroups", |call| {
        call.arity(0..=0)?;
        // A remote client's name is not one of this machine's.
        let groups = if call.context.login.is_none() { system_groups(&call.context.user) } else { Vec::new() };
        call.bind("array", &groups.into_iter().map(TypedExpr::string).collect_vec())
    })
    .doc("current_groups()", "The user's groups in the operating system, as an array.")
    .example("size(current_groups()) >= 0", "true"),
    Function::scalar("version", "UDFVersion", |call| {
        fact(&call, Some(concat!("4.0.1 rdatafusion-hive-", env!("CARGO_PKG_VERSION"))))
    })
    .doc("version()", "The version of Hive whose answers are given, and then that of this program.")
    .example("substr(version(), 1, 5)", "4.0.1"),
    Function::scalar("typeof", "GenericUDFTypeOf", |call| {
        Ok(TypedExpr::string(call.exactly::<1>()?[0].ty.to_string()))
    })
    .doc("typeof(value)", "The name of the value's type.")
    .example("typeof(array(1.50))", "array<decimal(2,1)>"),
    Function::scalar("uuid", "UDFUUID", |call| {
        call.arity(0..=0)?;
        call.volatile().kernel(Vec::new(), HiveType::String, |inputs| {
            Ok(Arc::new(StringViewArray::from_iter_values(
                (0..inputs.rows()).map(|_| uuid::Uuid::new_v4().to_string()),
            )))
        })
    })
    .doc("uuid()", "A random UUID, another for each row.")
    .example("length(uuid())", "36"),
    Function::scalar("assert_true", "GenericUDFAssertTrue", assert_true)
        .doc("assert_true(condition)", "NULL if the condition holds. Otherwise the statement fails.")
        .example("assert_true(1 < 2)", "NULL"),
    Function::scalar("surrogate_key", "GenericUDFSurrogateKey", surrogate_key)
        .doc(
            "surrogate_key([write_id_bits, task_id_bits])",
            "A BIGINT that is unique among the rows written to a transactional table. It suits a column's DEFAULT.",
        )
        .example("typeof(surrogate_key())", "bigint"),
    Function::scalar("in_file", "GenericUDFInFile", in_file)
        .doc("in_file(text, path)", "Whether the text is a whole line of a local file, or of one added with ADD FILE.")
        .example("in_file('pier', '/dev/null')", "false"),
];

fn fact(call: &Call<'_>, text: Option<&str>) -> Result<TypedExpr> {
    call.arity(0..=0)?;
    Ok(text.map_or_else(|| TypedExpr::null_of(HiveType::String), TypedExpr::string))
}

#[cfg(unix)]
fn system_groups(user: &str) -> Vec<String> {
    let groups = uzers::get_user_by_name(user).and_then(|user| user.groups()).unwrap_or_default();
    groups.iter().map(|group| group.name().to_string_lossy().into_owned()).unique().collect()
}

#[cfg(not(unix))]
fn system_groups(_: &str) -> Vec<String> {
    Vec::new()
}

fn assert_true(call: Call<'_>) -> Result<TypedExpr> {
    call.arity(1..=1)?;
    call.volatile().kernel(vec![call.converted(0, &HiveType::Boolean)?], HiveType::Void, |inputs| {
        match inputs.array(0)?.as_boolean().true_count() == inputs.rows() {
            true => Ok(Arc::new(NullArray::new(inputs.rows()))),
            false => Err(Error::invalid("ASSERT_TRUE(): assertion failed.")),
        }
    })
}

/// The write id, then a count of the statement's rows, in Hive's bits for task and row. One count serves all threads,
/// and the tasks of a cluster take its numbers in turn.
fn surrogate_key(call: Call<'_>) -> Result<TypedExpr> {
    let bits: Vec<_> = call.args.iter().map(TypedExpr::as_integer).collect();
    let count_bits = match bits[..] {
        [] => 40,
        [Some(write @ 1..=62), Some(task @ 1..=62)] if write + task <= 63 => 64 - write as u32,
        _ => return Err(call.error("give no arguments, or two positive constants whose sum is at most 63")),
    };
    let (write_id, next) = (Arc::clone(&call.context.write_id), AtomicU64::new(0));
    let (task, tasks) = (u64::from(call.context.task), u64::from(call.context.tasks));
    call.volatile().kernel(Vec::new(), HiveType::BigInt, move |inputs| {
        let missing = || Error::invalid("surrogate_key works only in a statement that writes a transactional table");
        let (write_id, rows) = (write_id.get().ok_or_else(missing)?.cast_unsigned(), inputs.rows() as u64);
        let first = next.fetch_add(rows, Ordering::Relaxed);
        if write_id.leading_zeros() < count_bits || (first + rows) * tasks > 1 << count_bits {
            return Err(Error::invalid("surrogate_key: the write id or the number of rows does not fit its bits"));
        }
        let keys = (first..first + rows).map(|count| (write_id << count_bits | (count * tasks + task)).cast_signed());
        Ok(Arc::new(Int64Array::from_iter_values(keys)))
    })
}

fn in_file(call: Call<'_>) -> Result<TypedExpr> {
    call.arity(2..=2)?;
    if !call.context.may_read_files {
        return Err(call.error("this session is not allowed to read the server's files"));
    }
    let name = call.constant(1, &HiveType::String)?;
    let name = Path::new(name.as_str().ok_or_else(|| call.wrong_type(1, "the path of a file"))?);
    let added = call.context.setting("hive.added.files.path").unwrap_or_default().split(',');
    let path = added.map(PathBuf::from).find(|added| added.file_name() == name.file_name()).unwrap_or(name.to_owned());
    // Read when the first row needs it: checking or explaining a statement touches no data.
    let lines = OnceLock::new();
    call.only_here().map((TEXT, TEXT), move |(text, _)| {
        let lines = lines.get_or_init(|| {
            std::fs::read_to_string(&path)
                .map(|all| all.trim_start_matches('\u{feff}').lines().map(str::to_owned).collect::<HashSet<_>>())
        });
        let unreadable = |cause| Error::invalid(format!("in_file: cannot read {}: {cause}", path.display()));
        lines.as_ref().map(|lines| lines.contains(text)).map_err(unreadable)
    })
}
