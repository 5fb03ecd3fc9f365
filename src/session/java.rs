//! A session's Java functions: where their classes are, and who may run them.

use std::path::PathBuf;
use std::sync::Arc;

use hive_catalog::{Function, Location};
use hive_dialect::resolver::{ExternalFunction, UserFunction};
use hive_functions::{Kind, Modifiers, Over, TypedExpr};
use hive_java::{BuiltIn, Class, Installation};

use super::StatementContext;
use crate::Result;
use crate::commands::resources;
use crate::settings::is_secret;

const AUXILIARY_JARS: &str = "hive.aux.jars.path";
/// Listed anew for each statement, so RELOAD has nothing to do for them.
const RELOADABLE_JARS: &str = "hive.reloadable.aux.jars.path";

/// What a function's name stands for.
#[derive(Debug, Clone)]
pub(crate) enum Definition {
    Native(UserFunction),
    /// Its class is loaded by each statement that calls it.
    Java(Function),
}

impl Definition {
    /// The classes of Hive's own functions need no Java.
    pub fn of(function: Function) -> Self {
        match hive_functions::lookup_class(&function.class_name) {
            Some(built_in) => Self::Native(UserFunction::Alias(built_in.name.to_owned())),
            None => Self::Java(function),
        }
    }

    pub fn of_built_in(function: &BuiltIn) -> Self {
        Self::Java(Function { name: function.name.into(), class_name: function.class.into(), ..Function::default() })
    }
}

impl StatementContext {
    /// Gives nothing in a rehearsal, which runs no code.
    pub fn load_java(&self, function: &Function) -> Result<Option<Arc<hive_java::Function>>> {
        self.session.shared.access.check_code("run Java code")?;
        let mut jars = resources::add_for(&self.session, &function.resources)?;
        if self.session.shared.scratch.is_some() {
            self.unknowns.meet_function();
            return Ok(None);
        }
        jars.extend(self.listed_paths(self.settings.get(RELOADABLE_JARS))?.into_iter().flat_map(Installation::jars_in));
        let settings = self.properties().iter().filter(|(key, _)| !is_secret(key));
        let class = Class {
            function: function.name.clone(),
            name: function.class_name.clone(),
            auxiliary: self.auxiliary_jars()?,
            jars,
            files: self.session.choices().resources.files(),
            settings: settings.map(|(key, value)| (key.clone(), value.clone())).collect(),
            time_zone: self.time_zone,
        };
        Ok(Some(hive_java::Function::load(&self.java, class)?))
    }

    pub(super) fn callable(&self, definition: Definition) -> Result<UserFunction> {
        let external = |loaded| UserFunction::External(Arc::new(Loaded(loaded)));
        Ok(match definition {
            Definition::Native(function) => function,
            Definition::Java(function) => self.load_java(&function)?.map_or(UserFunction::Opaque, external),
        })
    }

    pub(super) fn auxiliary_jars(&self) -> Result<Vec<PathBuf>> {
        let inherited = std::env::var("HIVE_AUX_JARS_PATH").ok();
        Ok([self.listed_paths(self.settings.get(AUXILIARY_JARS))?, self.listed_paths(inherited.as_deref())?].concat())
    }

    /// Jars and folders, with commas between them, or colons between plain paths.
    fn listed_paths(&self, list: Option<&str>) -> Result<Vec<PathBuf>> {
        let entries = list.unwrap_or_default().split(',').map(str::trim);
        let entries = entries.flat_map(|entry| entry.split(if has_scheme(entry) { ',' } else { ':' }));
        let local = |entry: &str| match Location::parse(entry.trim_end_matches("/*"))?.local_path() {
            Ok(path) => Ok(path),
            Err(_) => resources::local_file(&self.session, entry),
        };
        entries.filter(|entry| !entry.is_empty()).map(local).collect()
    }
}

fn has_scheme(entry: &str) -> bool {
    entry.starts_with("file:") || entry.contains("://")
}

#[derive(Debug)]
struct Loaded(Arc<hive_java::Function>);

impl ExternalFunction for Loaded {
    fn kind(&self) -> Kind {
        self.0.kind
    }

    fn bind(&self, args: &[TypedExpr], modifiers: &Modifiers, over: Option<Over>) -> hive_serde::Result<TypedExpr> {
        self.0.bind(args, modifiers, over)
    }
}
