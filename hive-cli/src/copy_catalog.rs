//! `hive --service copycatalog`.

use datafusion_hive::{Error, HiveSession, Result};
use hive_catalog::CopiedCatalog;

use crate::arguments::Arguments;
use crate::console::tell;

/// The target never inherits these from the source, whose password is not for another server to see.
const CATALOG_SETTINGS: [&str; 4] = [
    "hive.metastore.uris",
    "javax.jdo.option.ConnectionURL",
    "javax.jdo.option.ConnectionUserName",
    "javax.jdo.option.ConnectionPassword",
];

pub fn run(arguments: &Arguments) -> Result<()> {
    if arguments.to.is_empty() && arguments.to_site.is_none() {
        return Err(Error::invalid("name the catalog to copy to, with --to KEY=VALUE or --to-site FILE"));
    }
    let source = arguments.options()?;
    let target = CATALOG_SETTINGS.iter().fold(source.clone(), |options, key| options.setting(*key, ""));
    let target = arguments.to_site.iter().try_fold(target, |options, path| options.site_file(path))?;
    let target = arguments.to.iter().fold(target, |options, (key, value)| options.setting(key, value));
    let (source, target) = (HiveSession::open(source)?, HiveSession::open(target)?);
    let CopiedCatalog { databases, tables, partitions, functions } =
        target.snapshot()?.copy_catalog(&source.snapshot()?)?;
    tell(&format!(
        "Copied databases: {databases}, tables and views: {tables}, partitions: {partitions}, functions: {functions}"
    ));
    Ok(())
}
