//! Chooses where the catalog and its locks are kept.

use std::sync::Arc;

use hive_serde::Properties;

use crate::locks::{FolderRoster, ListedReaders, LockQueue, Readers, Writers};
use crate::metastore::{Change, Durability, Metastore, SqliteMetastore};
use crate::model::now;
use crate::storage::FileSystem;
use crate::warehouse::{METASTORE_FILE, STATE_FOLDER};
use crate::{DEFAULT_DATABASE, Database, Error, Location, Owner, Result};

const THRIFT_URIS: &str = "hive.metastore.uris";
const DATABASE_URL: &str = "javax.jdo.option.ConnectionURL";

pub(crate) struct Backend {
    pub metastore: Arc<dyn Metastore>,
    pub readers: Arc<dyn Readers>,
    pub writers: Arc<dyn Writers>,
    /// Names the scratch folder, so that catalogs which share a warehouse never clean up each other's staged files.
    pub id: Option<String>,
}

fn given<'a>(settings: &'a Properties, key: &str) -> Option<&'a str> {
    settings.get(key).map(|value| value.trim()).filter(|value| !value.is_empty())
}

impl Backend {
    pub fn is_embedded(settings: &Properties) -> bool {
        given(settings, THRIFT_URIS).or(given(settings, DATABASE_URL)).is_none()
    }

    pub fn open(root: &Location, settings: &Properties, files: &Arc<dyn FileSystem>) -> Result<Self> {
        if given(settings, THRIFT_URIS).is_some() {
            return Err(Error::Unsupported(THRIFT_URIS.to_owned()));
        }
        // Hive's own metastore comes first: a site file that names it often names its database too.
        match given(settings, DATABASE_URL) {
            Some(_) => Err(Error::Unsupported(DATABASE_URL.to_owned())),
            None => Self::embedded(root, files.as_ref(), Durability::Synced),
        }
    }

    pub fn embedded(root: &Location, files: &dyn FileSystem, durability: Durability) -> Result<Self> {
        let state = root.join(STATE_FOLDER);
        let roster = |name| FolderRoster::open(state.join(name).local_path()?);
        let (readers, writers) = (ListedReaders(roster("readers")?), LockQueue(Arc::new(roster("writers")?)));
        let path = root.join(METASTORE_FILE).local_path()?;
        if !path.exists() {
            state.ancestors().skip(1).take(2).try_for_each(|folder| files.sync(&folder))?;
        }
        let metastore = Arc::new(SqliteMetastore::open(path, root, durability, &[default_database(root)])?);
        Ok(Self { metastore, readers: Arc::new(readers), writers: Arc::new(writers), id: None })
    }
}

fn default_database(root: &Location) -> Change {
    Change::PutDatabase(Database {
        name: DEFAULT_DATABASE.to_owned(),
        comment: Some("Default Hive database".to_owned()),
        location: Some(root.clone()),
        owner: Owner { name: "public".to_owned(), is_role: true },
        create_time: now(),
        ..Database::default()
    })
}
