//! The `hive` command.

use std::io::{self, IsTerminal};
use std::process::ExitCode;

use datafusion_hive::HiveSession;

use crate::arguments::{Arguments, Service};
use crate::console::tell;
use crate::runner::{Runner, Stop};
use crate::script::Script;
use crate::{check, copy_catalog, server, shell};

/// Deep plans are polled recursively.
const WORKER_STACK_BYTES: usize = 64 << 20;

pub fn main() -> ExitCode {
    let arguments = Arguments::from_command_line();
    let result = runtime().map_err(Stop::failed).and_then(|runtime| {
        let result = runtime.block_on(run(&arguments));
        // What still runs belongs to a cancelled statement.
        runtime.shutdown_background();
        result
    });
    result.map_or_else(Stop::exit_code, |()| ExitCode::SUCCESS)
}

pub fn runtime() -> io::Result<tokio::runtime::Runtime> {
    // A panic in a statement is caught, and reported as that statement's failure.
    if std::env::var_os("RUST_BACKTRACE").is_none() {
        let report = std::panic::take_hook();
        std::panic::set_hook(Box::new(move |panic| {
            if std::thread::current().name() == Some("main") {
                report(panic);
            }
        }));
    }
    tokio::runtime::Builder::new_multi_thread().enable_all().thread_stack_size(WORKER_STACK_BYTES).build()
}

async fn run(arguments: &Arguments) -> Result<(), Stop> {
    match arguments.service {
        Service::Cli if !arguments.check.is_empty() => check::run(arguments).await,
        Service::Cli => run_scripts(arguments).await,
        Service::Hiveserver2 => server::serve(arguments.options().map_err(Stop::failed)?).await.map_err(Stop::failed),
        Service::Copycatalog => copy_catalog::run(arguments).map_err(Stop::failed),
        Service::Metastore => server::serve_metastore(arguments).await.map_err(Stop::failed),
        #[cfg(feature = "cluster")]
        Service::Scheduler | Service::Executor => server::serve_cluster(arguments).await.map_err(Stop::failed),
        Service::Password => server::print_password_hash().map_err(Stop::failed),
    }
}

async fn run_scripts(arguments: &Arguments) -> Result<(), Stop> {
    let options = arguments.options().map_err(Stop::failed)?.on_wait(tell);
    let options = if arguments.outputformat.is_none() { options.padded_cells() } else { options };
    let mut runner = Runner::new(HiveSession::open(options).map_err(Stop::failed)?, arguments.verbose)?;
    runner.format = arguments.outputformat;
    if let Some(statement) = arguments.use_statement() {
        runner.run(&Script::given(&statement)).await?;
    }
    for path in arguments.init_scripts() {
        runner.run(&Script::from_file(&path).map_err(Stop::failed)?).await?;
    }
    runner.reports_progress = !arguments.silent;
    match (&arguments.execute, &arguments.file) {
        (Some(text), _) => runner.run(&Script::given(text)).await,
        (None, Some(path)) => runner.run(&Script::from_file(path).map_err(Stop::failed)?).await,
        (None, None) if io::stdin().is_terminal() => shell::run(&mut runner).await,
        (None, None) => runner.run_input().await,
    }
}
