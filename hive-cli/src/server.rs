//! The services of `hive --service` that listen on a port, and the one that hashes passwords.

use std::io::{self, IsTerminal};

use datafusion_hive::{HiveOptions, HiveSession, Result};
use hive_server::{MetastoreServer, Server, hash_password};
use tokio::signal::unix::{SignalKind, signal};

use crate::arguments::Arguments;
use crate::console::tell;

/// Ends when the process is interrupted or terminated.
fn stop_signal() -> io::Result<impl Future<Output = ()>> {
    let (mut interrupts, mut terminations) = (signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?);
    Ok(async move {
        tokio::select! {
            _ = interrupts.recv() => {}
            _ = terminations.recv() => {}
        }
    })
}

pub async fn serve(options: HiveOptions) -> Result<()> {
    let (stop, server) = (stop_signal()?, Server::bind(HiveSession::open(options)?, tell).await?);
    server.urls()?.iter().for_each(|url| tell(&format!("Listening at {url}")));
    server.serve(stop).await;
    Ok(())
}

pub async fn serve_metastore(arguments: &Arguments) -> Result<()> {
    // As in Hive, the site file's address is for the clients: it is that of this service.
    let options = arguments.options()?.setting("hive.metastore.uris", "");
    let options =
        arguments.port.into_iter().fold(options, |all, port| all.setting("hive.metastore.port", port.to_string()));
    let (stop, server) = (stop_signal()?, MetastoreServer::bind(HiveSession::open(options)?, tell).await?);
    tell(&format!("Listening at {}", server.uri()?));
    server.serve(stop).await;
    Ok(())
}

#[cfg(feature = "cluster")]
pub async fn serve_cluster(arguments: &Arguments) -> Result<()> {
    let (options, stop) = (arguments.options()?, stop_signal()?);
    match (arguments.service, arguments.port) {
        (crate::arguments::Service::Executor, port) => {
            let executor = hive_cluster::Executor::new(options, port, tell)?;
            if arguments.silent { executor } else { executor.logging_tasks() }.serve(stop).await
        }
        (_, Some(_)) => Err(datafusion_hive::Error::invalid("a scheduler's port is that of hive.ballista.scheduler")),
        (_, None) => {
            let scheduler = hive_cluster::Scheduler::bind(&options, tell).await?;
            tell(&format!("Listening at {}", scheduler.address()));
            scheduler.serve(stop).await
        }
    }
}

/// Prints the hash of the password on standard input.
pub fn print_password_hash() -> Result<()> {
    let password = match io::stdin().is_terminal() {
        true => {
            tell("Password:");
            ::console::Term::stderr().read_secure_line()?
        }
        false => io::stdin().lines().next().transpose()?.unwrap_or_default(),
    };
    io::Write::write_all(&mut io::stdout(), format!("{}\n", hash_password(&password)?).as_bytes())?;
    Ok(())
}
