//! Where the embedded catalog of a remote warehouse is kept, since SQLite and its locks need a local disk.
//!
//! A file in the warehouse names the catalog. So a warehouse that was emptied starts afresh, and another machine is
//! told where the tables are instead of finding none and writing over their files.

use std::fs::{self, File};
use std::path::PathBuf;

use hive_serde::Properties;

use super::{DATABASE_URL, given};
use crate::storage::FileSystem;
use crate::warehouse::STATE_FOLDER;
use crate::{Error, Location, Result};

const FOLDER_SETTING: &str = "hive.metastore.embedded.dir";
const ID_DIGITS: usize = 16;

/// The catalog's folder, and its id.
pub(super) fn local_state(root: &Location, settings: &Properties, files: &dyn FileSystem) -> Result<(PathBuf, String)> {
    let default = || Some(dirs::data_dir()?.join("datafusion-hive").join("catalogs"));
    let catalogs = (given(settings, FOLDER_SETTING).map(PathBuf::from).or_else(default))
        .ok_or_else(|| Error::invalid(format!("there is no home directory: set {FOLDER_SETTING}")))?;
    let turn = fs::create_dir_all(&catalogs).and_then(|()| File::open(&catalogs));
    let _turn = turn.and_then(|turn| turn.lock().map(|()| turn)).map_err(Error::io("lock", &catalogs.display()))?;
    let marker = root.join(STATE_FOLDER).join("catalog");
    let named = files.open(&marker)?.map(|(file, _)| file.read(0..file.size().min(ID_DIGITS as u64))).transpose()?;
    // HDFS keeps an empty file if its writer is killed.
    let Some(id) = named.filter(|id| id.len() == ID_DIGITS && id.iter().all(u8::is_ascii_hexdigit)) else {
        let id = format!("{:016x}", rand::random::<u64>());
        let folder = catalogs.join(&id);
        fs::create_dir(&folder).map_err(Error::io("make the directory", &folder.display()))?;
        files.make_directory(&root.join(STATE_FOLDER)).and_then(|()| files.remove(&marker))?;
        files.write(&marker, id.as_bytes())?;
        return Ok((folder, id));
    };
    let id = String::from_utf8_lossy(&id).into_owned();
    let folder = catalogs.join(&id);
    match folder.is_dir() {
        true => Ok((folder, id)),
        false => Err(Error::invalid(format!(
            "the tables of {root} are in the embedded catalog {id}, which is not in {}: it belongs to another machine \
             or user. Set {FOLDER_SETTING} to the folder that holds it, or share a catalog by {DATABASE_URL}. To \
             start with an empty one, remove {marker}",
            catalogs.display()
        ))),
    }
}
