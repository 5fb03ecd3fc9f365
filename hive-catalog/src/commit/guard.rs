//! What no DROP or OVERWRITE may touch.

use std::cell::OnceCell;

use itertools::Itertools;

use crate::metastore::Occupant;
use crate::warehouse::{METASTORE_FILE, STATE_FOLDER};
use crate::{Error, Location, Result, Warehouse};

const SYSTEM_DIRECTORIES: [&str; 17] = [
    "/bin", "/boot", "/dev", "/etc", "/home", "/lib", "/media", "/mnt", "/opt", "/proc", "/root", "/sbin", "/sys",
    "/tmp", "/usr", "/var", "/Users",
];
const PARENTS_OF_HOMES: [&str; 2] = ["/home", "/Users"];
const SYSTEM_DIRECTORIES_OF_HDFS: [&str; 4] = ["/apps", "/tmp", "/user", "/warehouse"];

/// Judges directories by where their links really lead.
pub(crate) struct Guard<'a> {
    warehouse: &'a Warehouse,
    landmarks: OnceCell<Landmarks>,
}

struct Landmarks {
    root: Location,
    /// Protected, with all that is above them.
    keystones: Vec<(Location, &'static str)>,
}

impl<'a> Guard<'a> {
    pub fn new(warehouse: &'a Warehouse) -> Self {
        Self { warehouse, landmarks: OnceCell::new() }
    }

    fn landmarks(&self) -> Result<&Landmarks> {
        if let Some(known) = self.landmarks.get() {
            return Ok(known);
        }
        let files = &self.warehouse.files;
        let root = files.resolve(self.warehouse.root())?;
        let mut keystones = vec![(root.clone(), "the warehouse"), (self.warehouse.root().clone(), "the warehouse")];
        let home = std::env::home_dir().and_then(|home| Location::from_path(&home).ok());
        let system = SYSTEM_DIRECTORIES.iter().flat_map(|path| Location::parse(path));
        let others = home.map(|home| (home, "the home directory")).into_iter();
        for (location, what) in others.chain(system.map(|location| (location, "a system directory"))) {
            // One that we may not look into is still protected by its name.
            keystones.extend(files.resolve(&location).map(|real| (real, what)));
            keystones.push((location, what));
        }
        Ok(self.landmarks.get_or_init(|| Landmarks { root, keystones }))
    }

    /// Why nobody may empty or remove `directory`, as a sentence about it.
    pub fn protection(&self, directory: &Location) -> Result<Option<String>> {
        let Landmarks { root, keystones } = self.landmarks()?;
        let real = self.warehouse.files.resolve(directory)?;
        if real.parent().is_none() {
            return Ok(Some("it is the root directory".to_owned()));
        }
        if let Some((keystone, what)) = keystones.iter().find(|(at, _)| real.contains(at) || directory.contains(at)) {
            let verb = if *keystone == real || keystone == directory { "is" } else { "holds" };
            return Ok(Some(format!("it {verb} {what}")));
        }
        let (system, homes): (&[_], &[_]) = match real.scheme() {
            "file" => (&[], &PARENTS_OF_HOMES),
            "hdfs" => (&SYSTEM_DIRECTORIES_OF_HDFS, &["/user"]),
            _ => (&[], &[]),
        };
        if system.contains(&real.path()) {
            return Ok(Some("it is a system directory".to_owned()));
        }
        if real.parent().is_some_and(|parent| homes.contains(&parent.path())) {
            return Ok(Some("it is a home directory".to_owned()));
        }
        // A remote warehouse has its catalog elsewhere.
        let sign = if real.is_local() { real.join(METASTORE_FILE) } else { directory.join(STATE_FOLDER) };
        if self.warehouse.files.exists(&sign)? {
            return Ok(Some("it is another warehouse".to_owned()));
        }
        let nominal = real.rebased(root, self.warehouse.root()).unwrap_or(real);
        let scratch = self.warehouse.scratch_folder();
        let is_temporary_table = nominal.relative_to(&scratch).is_some_and(|path| path.matches('/').count() >= 2);
        let is_ours =
            self.warehouse.state_folder().contains(&nominal) || self.warehouse.trash_folder().contains(&nominal);
        Ok((is_ours && !is_temporary_table).then(|| "it is part of the warehouse's own records".to_owned()))
    }

    /// Whatever has its location at or below `directory`, by that name, by its real one or by another spelling.
    ///
    /// Each comes with the path by which `directory` reaches it, and whether that takes a link.
    pub fn occupants(&self, directory: &Location) -> Result<Vec<(Occupant, Location, bool)>> {
        let real = self.warehouse.files.resolve(directory)?;
        let nominal = real.rebased(&self.landmarks()?.root, self.warehouse.root()).unwrap_or(real);
        let mut found = Vec::new();
        for name in self.warehouse.files.spellings(directory).iter().chain([&nominal]).unique() {
            found.extend(self.warehouse.metastore.occupants(name)?.into_iter().filter_map(|occupant| {
                let path = occupant.location.rebased(name, directory)?;
                Some((occupant, path, name != directory && name.is_local()))
            }));
        }
        Ok(found)
    }

    /// Why `directory` may not be emptied or moved by whoever `is_own` describes.
    ///
    /// Others may name the very same directory, since sharing one is deliberate. One reached by a link is not.
    pub fn objection(&self, directory: &Location, is_own: &dyn Fn(&Occupant) -> bool) -> Result<Option<String>> {
        if let Some(reason) = self.protection(directory)? {
            return Ok(Some(reason));
        }
        let mut occupants = self.occupants(directory)?;
        // An external table may sit on one of the owner's partitions.
        let own: Vec<_> =
            occupants.extract_if(.., |(occupant, ..)| is_own(occupant)).map(|(_, path, _)| path).collect();
        for (occupant, path, by_link) in occupants {
            let is_shared = !by_link && occupant.table.is_some() && (path == *directory || own.contains(&path));
            if !is_shared && self.warehouse.files.exists(&path)? {
                return Ok(Some(format!("it holds {occupant}")));
            }
        }
        Ok(None)
    }

    pub fn check(&self, verb: &str, directory: &Location, is_own: &dyn Fn(&Occupant) -> bool) -> Result<()> {
        let objection = self.objection(directory, is_own)?;
        objection.map_or(Ok(()), |reason| Err(Error::invalid(format!("cannot {verb} {directory}: {reason}"))))
    }
}
