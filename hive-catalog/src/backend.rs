//! Chooses where the catalog and its locks are kept.

mod local_state;

use std::path::Path;
use std::sync::Arc;

use hive_serde::Properties;

use self::local_state::local_state;
use crate::locks::{FolderRoster, ListedReaders, LockQueue, Readers, Writers};
use crate::metastore::{
    Change, DatabaseUrl, Durability, HiveMetastore, Metastore, SharedCatalog, SqlMetastore, UnlistedReaders,
};
use crate::model::now;
use crate::storage::FileSystem;
use crate::warehouse::{METASTORE_FILE, STATE_FOLDER};
use crate::{DEFAULT_DATABASE, Database, Location, Owner, Result};

const THRIFT_URIS: &str = "hive.metastore.uris";
pub(crate) const DATABASE_URL: &str = "javax.jdo.option.ConnectionURL";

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
        if let Some(uris) = given(settings, THRIFT_URIS) {
            let metastore = HiveMetastore::connect(uris, settings, root, files.clone())?;
            let (writers, id) = (Arc::new(metastore.writers()), Some(metastore.id().to_owned()));
            return Ok(Self { metastore: Arc::new(metastore), readers: Arc::new(UnlistedReaders), writers, id });
        }
        // Hive's own metastore comes first: a site file that names it often names its database too.
        match given(settings, DATABASE_URL) {
            Some(url) => Self::on_server(root, &DatabaseUrl::parse(url, settings)?),
            None if root.local_path().is_err() => {
                let (state, id) = local_state(root, settings, files.as_ref())?;
                Ok(Self { id: Some(id), ..Self::in_folder(&state, root, Durability::Synced)? })
            }
            None => Self::embedded(root, files.as_ref(), Durability::Synced),
        }
    }

    fn on_server(root: &Location, url: &DatabaseUrl) -> Result<Self> {
        let SharedCatalog { metastore, readers, writers, id } = SharedCatalog::open(url, &[default_database(root)])?;
        Ok(Self { metastore, readers, writers, id: Some(id) })
    }

    /// The catalog inside a local warehouse.
    pub fn embedded(root: &Location, files: &dyn FileSystem, durability: Durability) -> Result<Self> {
        let state = root.join(STATE_FOLDER);
        if !root.join(METASTORE_FILE).local_path()?.exists() {
            files.make_directory(&state)?;
            state.ancestors().skip(1).take(2).try_for_each(|folder| files.sync(&folder))?;
        }
        Self::in_folder(&state.local_path()?, root, durability)
    }

    fn in_folder(state: &Path, root: &Location, durability: Durability) -> Result<Self> {
        let roster = |name| FolderRoster::open(state.join(name));
        let (readers, writers) = (ListedReaders(roster("readers")?), LockQueue(Arc::new(roster("writers")?)));
        let metastore =
            SqlMetastore::open_file(state.join("metastore.db"), root, durability, &[default_database(root)])?;
        Ok(Self { metastore: Arc::new(metastore), readers: Arc::new(readers), writers: Arc::new(writers), id: None })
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
