//! A warehouse's catalog, served by the Thrift API of Hive's metastore.
//!
//! Each call is a statement of its own. Clients read and write the tables' files themselves.

mod databases;
mod filter;
mod locks;
mod partitions;
mod tables;

use std::io::{self, BufRead, Write};
use std::sync::Arc;

use hive_serde::Properties;
use hive_thrift::metastore::{CATALOG, Fault};
use hive_thrift::wire::{STOP, STRUCT};
use hive_thrift::{ApplicationException, CALL, EXCEPTION, Header, REPLY, Reader, UNKNOWN_METHOD, Wire};
use parking_lot::Mutex;
use regex::RegexBuilder;

use self::locks::LockTable;
use crate::{Error, Location, Result, Table, TableName, Transaction, TransactionOptions, Warehouse, WarehouseSession};

const MAX_ATTEMPTS: usize = 8;
/// The kind of `ApplicationException` for a failure that its method does not declare.
const INTERNAL_ERROR: i32 = 6;

/// Says why a client may not name a location, if it may not.
pub type LocationCheck = Box<dyn Fn(&Location) -> Result<(), String> + Send + Sync>;

pub struct MetastoreService {
    session: WarehouseSession,
    settings: Arc<Properties>,
    id: String,
    check: LocationCheck,
    locks: Mutex<LockTable>,
}

/// Why a call fails, as the exceptions that could say so, best first.
struct Refusal(&'static [Fault], String);

impl From<Error> for Refusal {
    fn from(error: Error) -> Self {
        use Fault::*;
        let faults: &[_] = match error {
            Error::NotFound { .. } => &[NoSuchObject, InvalidOperation, InvalidObject, Meta],
            Error::AlreadyExists { .. } => &[AlreadyExists, InvalidOperation, Meta],
            Error::Invalid(_) | Error::Unsupported(_) => &[InvalidOperation, InvalidObject, Meta],
            _ => &[Meta],
        };
        Self(faults, error.to_string())
    }
}

/// The encoded field that holds a method's value, if it has one.
type Answer<E = Error> = Result<Vec<u8>, E>;

/// The encoded arguments of a call.
#[derive(Clone, Copy)]
struct Arguments<'a>(&'a [u8]);

impl Arguments<'_> {
    fn to<A: Wire, R: Wire, E: From<Error>>(self, method: impl FnOnce(A) -> Result<R, E>) -> Answer<E> {
        let arguments = A::from_bytes(self.0).map_err(|error| Error::invalid(format!("bad arguments: {error}")))?;
        let mut field = Vec::new();
        method(arguments)?.write_field(0, &mut field);
        Ok(field)
    }
}

/// A response that has no fields.
const EMPTY: (Option<i64>,) = (None,);

/// A call on the catalog.
struct Call<'a> {
    service: &'a MetastoreService,
    catalog: Transaction,
}

impl MetastoreService {
    /// `id` tells this service from others over the same files, since each has locks of its own.
    pub fn new(warehouse: &Warehouse, settings: &Properties, id: String, check: LocationCheck) -> Result<Self> {
        if warehouse.metastore.hive().is_some() {
            return Err(Error::invalid("the catalog is in another metastore service, which clients can use directly"));
        }
        let mut settings = settings.clone();
        // Clients have applied their own defaults to the tables that they send.
        settings.retain(|key, _| !key.contains(".create.as."));
        Ok(Self { session: warehouse.session(), settings: settings.into(), id, check, locks: Mutex::default() })
    }

    /// Answers one client until it leaves.
    pub fn serve(&self, input: &mut impl BufRead, output: &mut impl Write, max_message_bytes: usize) -> io::Result<()> {
        let mut user = String::new();
        while !input.fill_buf()?.is_empty() {
            let mut reader = Reader::new(input, max_message_bytes);
            let (header, arguments) = (Header::read(&mut reader)?, reader.capture(STRUCT)?);
            // A client says `shutdown` when it leaves, and expects no answer.
            if header.kind == CALL && header.method != "shutdown" {
                let answer = self.answer(&header.method, Arguments(&arguments), &mut user);
                output.write_all(&reply(header, answer))?;
            }
        }
        Ok(())
    }

    /// `None` for a method that we lack. Clients take that as a cue to use an older one.
    fn answer(&self, method: &str, arguments: Arguments, user: &mut String) -> Option<Answer<Refusal>> {
        let nothing = || arguments.to(|()| Ok(Vec::<String>::new()));
        Some(match method {
            "set_ugi" => arguments.to(|(name, groups): (String, Vec<String>)| {
                *user = name;
                Ok(groups)
            }),
            "get_metastore_db_uuid" => arguments.to(|()| Ok(self.id.clone())),
            "get_catalogs" => arguments.to(|()| Ok((vec![CATALOG.to_owned()],))),
            "get_config_value" => arguments.to(|((), default): ((), Option<String>)| Ok(default.unwrap_or_default())),
            "get_dataconnectors" | "get_index_names" | "get_indexes" | "get_materialized_views_for_rewriting" => {
                nothing()
            }
            "get_all_materialized_view_objects_for_rewriting" => nothing(),
            "get_current_notificationEventId" => arguments.to(|()| Ok((0i64,))),
            "fire_listener_event" | "get_active_resource_plan" => arguments.to(|()| Ok(EMPTY)),
            "getMetaConf" => arguments.to(|(key,): (String,)| Ok(self.shared_setting(&key))),
            "flushCache" | "add_write_ids_to_min_history" => arguments.to(|()| Ok(())),
            _ => {
                let of_locks = self.locks.lock().answer(method, arguments);
                return of_locks
                    .or_else(|| Some(self.run(method, arguments, user).transpose()?.map_err(Refusal::from)));
            }
        })
    }

    /// Hive asks what partition values it may write. No other setting is shown, since some are secret.
    fn shared_setting(&self, key: &str) -> String {
        let is_shared = key.ends_with("metastore.partition.name.whitelist.pattern");
        self.settings.get(key).filter(|_| is_shared).cloned().unwrap_or_default()
    }

    fn run(&self, method: &str, arguments: Arguments, user: &str) -> Result<Option<Vec<u8>>> {
        let (settings, user, statement) = (self.settings.clone(), user.to_owned(), method.to_owned());
        let catalog = self.session.begin(TransactionOptions { settings, user, statement, ..Default::default() })?;
        let (mut call, mut attempts) = (Call { service: self, catalog }, 1..MAX_ATTEMPTS);
        loop {
            let answer = (call.on_databases(method, arguments))
                .or_else(|| call.on_tables(method, arguments))
                .or_else(|| call.on_partitions(method, arguments));
            match answer.transpose() {
                Err(Error::Conflict(_)) if attempts.next().is_some() => call.catalog = call.catalog.restart()?,
                answer => return answer,
            }
        }
    }
}

fn reply(header: Header, answer: Option<Answer<Refusal>>) -> Vec<u8> {
    let exception =
        |header, kind, message| Header { kind: EXCEPTION, ..header }.with(&ApplicationException { message, kind });
    let field = match answer {
        None => {
            let message = format!("Invalid method name: '{}'", header.method);
            return exception(header, UNKNOWN_METHOD, message);
        }
        Some(Ok(field)) => field,
        Some(Err(Refusal(faults, message))) => {
            let declared = Fault::declared_by(&header.method);
            let position = faults.iter().find_map(|fault| declared.iter().position(|known| known == fault));
            let Some(position) = position else { return exception(header, INTERNAL_ERROR, message) };
            let mut field = Vec::new();
            (message,).write_field(position as i16 + 1, &mut field);
            field
        }
    };
    let mut message = Header { kind: REPLY, ..header }.with(&());
    message.pop();
    [message, field, vec![STOP]].concat()
}

/// From Hive 3 on, a database's name may start with that of its catalog: `@hive#sales`.
fn plain_name(database: &str) -> &str {
    let name = database.strip_prefix('@').and_then(|rest| rest.strip_prefix(CATALOG)?.strip_prefix('#'));
    name.map_or(database, |name| if name == "!" { "" } else { name })
}

/// Those that match one of the pattern's alternatives, in which `*` is any text. An empty pattern keeps all.
fn matching(mut names: Vec<String>, pattern: &str) -> Result<Vec<String>> {
    let regex = RegexBuilder::new(&format!("^(?:{})$", pattern.trim().replace(".*", "*").replace('*', ".*")))
        .case_insensitive(true)
        .build()
        .map_err(|_| Error::invalid(format!("'{pattern}' is not a pattern")))?;
    names.retain(|name| pattern.is_empty() || regex.is_match(name));
    Ok(names)
}

impl Call<'_> {
    fn table(&self, database: &str, name: &str) -> Result<Table> {
        self.catalog.table(&TableName::new(plain_name(database), name))
    }

    /// Checks a location that the client gives in place of `old`. Without one, `old` stays.
    fn permitted(&self, new: Option<Location>, old: Option<&Location>) -> Result<Option<Location>> {
        if let Some(location) = new.as_ref().filter(|new| Some(*new) != old) {
            (self.service.check)(location).map_err(Error::Invalid)?;
        }
        Ok(new.or_else(|| old.cloned()))
    }

    /// Our own statements will read the file that an Avro table names.
    fn check_schema_url(&self, new: &Properties, old: Option<&Properties>) -> Result<()> {
        let url = |properties: &Properties| properties.get(hive_serde::avro::SCHEMA_URL).cloned();
        let changed = url(new).filter(|new| new != "none" && old.and_then(url).as_ref() != Some(new));
        self.permitted(changed.map(|url| Location::parse(&url)).transpose()?, None).map(drop)
    }
}
