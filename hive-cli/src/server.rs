//! `hive --service hiveserver2`, and the service that hashes its passwords.

use std::io::{self, IsTerminal};

use datafusion_hive::{HiveOptions, HiveSession, Result};
use hive_server::{Server, hash_password};
use tokio::signal::unix::{SignalKind, signal};

use crate::console::tell;

/// Serves until it is interrupted or terminated.
pub async fn serve(options: HiveOptions) -> Result<()> {
    let (mut interrupts, mut terminations) = (signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?);
    let server = Server::bind(HiveSession::open(options)?, tell).await?;
    server.urls()?.iter().for_each(|url| tell(&format!("Listening at {url}")));
    let stop = async {
        tokio::select! {
            _ = interrupts.recv() => {}
            _ = terminations.recv() => {}
        }
    };
    server.serve(stop).await;
    Ok(())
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
