//! What a writer has to itself: its locks and its staging directories.

use parking_lot::Mutex;

use crate::locks::Lease;
use crate::{Location, Result, Warehouse};

/// Starts the name of a file that holds the location of an outpost.
const POINTER: &str = "outpost-";

/// Files are published by renaming, which works only within one mount. Staging is in the warehouse if it can be, and
/// otherwise in an outpost: a hidden directory near the target, to which a file in the warehouse points.
#[derive(Debug)]
pub(crate) struct Workspace {
    warehouse: Warehouse,
    home: Location,
    outposts: Mutex<Vec<Location>>,
    directories: Mutex<Vec<Location>>,
    pub lease: Box<dyn Lease>,
}

fn outpost_name(owner: &str) -> String {
    format!(".hive-staging_{owner}")
}

impl Workspace {
    pub fn new(warehouse: &Warehouse, user: &str, statement: &str) -> Result<Self> {
        let lease = warehouse.writers.lease(user, statement)?;
        let home = warehouse.scratch_folder().join(lease.owner());
        Ok(Self {
            warehouse: warehouse.clone(),
            home,
            outposts: Mutex::default(),
            directories: Mutex::default(),
            lease,
        })
    }

    /// An empty directory from which files can be renamed into `target`.
    pub fn new_directory(&self, target: &Location) -> Result<Location> {
        let (area, mut directories) = (self.area_for(target)?, self.directories.lock());
        let directory = area.join(&directories.len().to_string());
        self.make_directory(&directory)?;
        directories.push(directory.clone());
        Ok(directory)
    }

    /// Those that `new_directory` has given.
    pub fn directories(&self) -> Vec<Location> {
        self.directories.lock().clone()
    }

    /// On an object store a directory comes with its first file.
    fn make_directory(&self, directory: &Location) -> Result<()> {
        if directory.is_on_object_store() {
            return Ok(());
        }
        self.warehouse.files.make_shared_directory(&self.warehouse.scratch_folder())?;
        self.warehouse.files.make_directory(directory)
    }

    /// The staging area on the mount of `target`.
    pub fn area_for(&self, target: &Location) -> Result<Location> {
        let files = &self.warehouse.files;
        let is_at_home = |place: &Location| files.can_rename(&self.warehouse.state_folder(), place);
        // Only local mounts are told apart by directories that exist.
        let near =
            if !target.is_local() && is_at_home(target) { target.clone() } else { files.nearest_directory(target)? };
        if is_at_home(&near) {
            return Ok(self.home.clone());
        }
        let mut outposts = self.outposts.lock();
        if let Some(outpost) = outposts.iter().find(|outpost| files.can_rename(outpost, &near)) {
            return Ok(outpost.clone());
        }
        let outpost = near.join(&outpost_name(self.lease.owner()));
        self.make_directory(&self.home)?;
        files.write(&self.home.join(&format!("{POINTER}{}", outposts.len())), outpost.as_str().as_bytes())?;
        self.make_directory(&outpost)?;
        outposts.push(outpost.clone());
        Ok(outpost)
    }

    pub fn contains(&self, location: &Location) -> bool {
        Self::is_staging(self.lease.owner(), location)
    }

    /// The name of every staging area ends with that of its owner, which is unique.
    pub fn is_staging(owner: &str, location: &Location) -> bool {
        location.path().split('/').any(|name| name.ends_with(owner))
    }
}

impl Drop for Workspace {
    fn drop(&mut self) {
        if !(self.directories.get_mut().is_empty() && self.outposts.get_mut().is_empty()) {
            // What stays is removed by the next housekeeping.
            let _ = self.warehouse.remove_workspace(&self.home);
        }
    }
}

impl Warehouse {
    pub(super) fn remove_workspace(&self, home: &Location) -> Result<()> {
        let Some(entries) = self.files.list(home)? else { return Ok(()) };
        for pointer in entries.iter().filter(|entry| entry.location.name().starts_with(POINTER)) {
            let Some((file, _)) = self.files.open(&pointer.location)? else { continue };
            let outpost = Location::from_stored(String::from_utf8_lossy(&file.read(0..file.size())?).into_owned());
            // Half of a pointer names some other directory.
            if outpost.name() == outpost_name(home.name()) {
                self.files.remove(&outpost)?;
            }
        }
        self.files.remove(home)
    }
}
