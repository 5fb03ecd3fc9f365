//! The `hive` command's flags.

use std::ffi::OsString;
use std::path::PathBuf;

use clap::Parser;
use datafusion_hive::{HiveOptions, Result};

use crate::layout::Format;

/// Long flags that Hive also takes with one dash.
const ONE_DASH_FLAGS: [&str; 9] =
    ["auxpath", "hiveconf", "hivevar", "define", "database", "silent", "verbose", "service", "help"];

/// Runs HiveQL, with no Hadoop or JVM. With neither -e nor -f, it reads standard input.
#[derive(Debug, Parser)]
#[command(name = "hive", version, args_override_self = true)]
pub struct Arguments {
    /// Run these statements
    #[arg(short = 'e', value_name = "HIVEQL", allow_hyphen_values = true, conflicts_with = "file")]
    pub execute: Option<String>,

    /// Run the script in this file
    #[arg(short = 'f', value_name = "FILE")]
    pub file: Option<PathBuf>,

    /// Run this script first, in place of .hiverc
    #[arg(short = 'i', value_name = "FILE")]
    pub init: Vec<PathBuf>,

    /// Leave out progress and timings
    #[arg(short = 'S', long)]
    pub silent: bool,

    /// Echo each statement before it runs
    #[arg(short = 'v', long)]
    pub verbose: bool,

    /// Start in this database
    #[arg(long, value_name = "NAME")]
    pub database: Option<String>,

    /// Set a setting
    #[arg(long, value_name = "KEY=VALUE", value_parser = assignment)]
    pub hiveconf: Vec<(String, String)>,

    /// Set a variable for ${NAME}
    #[arg(short = 'd', long, visible_alias = "define", value_name = "NAME=VALUE", value_parser = assignment)]
    pub hivevar: Vec<(String, String)>,

    /// Jars, and folders of jars, with Java functions or Hive's own classes
    #[arg(long, value_name = "PATH,...")]
    pub auxpath: Vec<String>,

    /// Print rows in one of Beeline's formats
    #[arg(long, value_enum, ignore_case = true)]
    pub outputformat: Option<Format>,

    /// List the statements of these scripts or folders that would not run, without touching any data
    #[arg(long, value_name = "PATH", num_args = 1.., conflicts_with_all = ["execute", "file"])]
    pub check: Vec<PathBuf>,

    /// For the metastore service or an executor: its port
    #[arg(short = 'p', long, value_name = "PORT", requires = "service")]
    pub port: Option<u16>,

    /// What to run
    #[arg(long, value_enum, default_value_t)]
    pub service: Service,

    /// For copycatalog: a setting of the catalog to copy to
    #[arg(long, value_name = "KEY=VALUE", value_parser = assignment, requires = "service")]
    pub to: Vec<(String, String)>,

    /// For copycatalog: a site file with such settings
    #[arg(long, value_name = "FILE", requires = "service")]
    pub to_site: Option<PathBuf>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum Service {
    #[default]
    Cli,
    /// Serve JDBC, ODBC and Thrift clients
    Hiveserver2,
    /// Serve the catalog to Spark, Hive and other clients of Hive's metastore
    Metastore,
    /// Schedule the tasks of a cluster
    #[cfg(feature = "cluster")]
    Scheduler,
    /// Run the tasks of a cluster
    #[cfg(feature = "cluster")]
    Executor,
    /// Print the hash of the password on standard input, for the server's password file
    Password,
    /// Copy the catalog to another metastore
    Copycatalog,
}

impl Arguments {
    pub fn from_command_line() -> Self {
        Self::parse_from(std::env::args_os().map(with_two_dashes))
    }

    /// The site files, and the flags on top of them.
    pub fn options(&self) -> Result<HiveOptions> {
        let options = self.hiveconf.iter().fold(site_options()?, |options, (key, value)| options.setting(key, value));
        let options = match self.auxpath.as_slice() {
            [] => options,
            paths => options.setting("hive.aux.jars.path", paths.join(",")),
        };
        Ok(self.with_variables(options))
    }

    pub fn with_variables(&self, options: HiveOptions) -> HiveOptions {
        self.hivevar.iter().fold(options, |options, (name, value)| options.variable(name, value))
    }

    /// What `--database` stands for.
    pub fn use_statement(&self) -> Option<String> {
        self.database.as_ref().map(|name| format!("USE `{}`", name.trim_matches('`').replace('`', "``")))
    }

    /// The scripts that run before the user's own.
    pub fn init_scripts(&self) -> Vec<PathBuf> {
        if !self.init.is_empty() {
            return self.init.clone();
        }
        let personal = dirs::home_dir().map(|home| home.join(".hiverc")).filter(|path| path.is_file());
        configuration_file(".hiverc").into_iter().chain(personal).collect()
    }
}

/// The settings of Hadoop's site files and then of Hive's, as far as there are any.
pub fn site_options() -> Result<HiveOptions> {
    let directory = |variable| std::env::var_os(variable).map(PathBuf::from);
    let hadoop = directory("HADOOP_CONF_DIR").or_else(|| Some(directory("HADOOP_HOME")?.join("etc/hadoop")));
    let of_hadoop =
        |name| configuration_file(name).or_else(|| Some(hadoop.as_ref()?.join(name)).filter(|path| path.is_file()));
    let files = [of_hadoop("core-site.xml"), of_hadoop("hdfs-site.xml"), configuration_file("hive-site.xml")];
    let options = HiveOptions::new();
    #[cfg(feature = "cluster")]
    let options = options.cluster(hive_cluster::Ballista::new());
    files.into_iter().flatten().try_fold(options, HiveOptions::site_file)
}

fn configuration_file(name: &str) -> Option<PathBuf> {
    Some(PathBuf::from(std::env::var_os("HIVE_CONF_DIR")?).join(name)).filter(|path| path.is_file())
}

pub fn with_two_dashes(argument: OsString) -> OsString {
    match argument.to_str().and_then(|text| text.strip_prefix('-')) {
        Some(flag) if ONE_DASH_FLAGS.contains(&flag) => format!("--{flag}").into(),
        _ => argument,
    }
}

/// As in Hive, a name alone is set to `true`.
pub fn assignment(text: &str) -> Result<(String, String), std::convert::Infallible> {
    let (name, value) = text.split_once('=').unwrap_or((text, "true"));
    Ok((name.to_owned(), value.to_owned()))
}
