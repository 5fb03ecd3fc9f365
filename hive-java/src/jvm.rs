//! The helper process.
//!
//! Its standard input is a socket, which carries frames both ways: a channel's number, a length and so many bytes.
//! It exits when the socket closes, and so ends with this process however that ends.

use std::collections::HashMap;
use std::fs::Permissions;
use std::io::{self, BufReader, Read, Write};
use std::net::Shutdown;
use std::os::fd::OwnedFd;
use std::os::unix::fs::PermissionsExt;
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, ExitStatus};
use std::sync::atomic::{AtomicBool, AtomicU32, Ordering};
use std::sync::{Arc, mpsc};

use hive_serde::{Error, Result};
use parking_lot::Mutex;

use crate::{Installation, helper};

/// In place of a length: the channel is no longer needed.
const CLOSE: i32 = -1;

/// Hive and Hadoop reach into these, which Java 16 and later forbid by default.
const OPENED_PACKAGES: [&str; 7] =
    ["java.io", "java.lang", "java.lang.reflect", "java.net", "java.nio", "java.util", "sun.nio.ch"];

/// Errors go to standard error. Log4j's usual search for plugins takes longer than all the rest of the start.
const SIMPLE_LOGGING: &str = "-Dlog4j2.loggerContextFactory=org.apache.logging.log4j.simple.SimpleLoggerContextFactory";

pub(crate) struct Jvm {
    pub installation: Installation,
    socket: Mutex<UnixStream>,
    process: Arc<Process>,
    last_channel: AtomicU32,
    /// Set once a function has failed to return. No new statement uses such a JVM, and it is killed after the last.
    is_stuck: AtomicBool,
}

/// Shared with the thread that reads replies.
struct Process {
    child: Mutex<Child>,
    listeners: Mutex<HashMap<u32, mpsc::Sender<Vec<u8>>>>,
}

impl Jvm {
    pub fn start(installation: Installation) -> Result<Self> {
        let directory =
            tempfile::Builder::new().prefix("hive-java-").permissions(Permissions::from_mode(0o700)).tempdir()?;
        let classes = helper::classes(&installation, directory.path())?;
        let (socket, theirs) = UnixStream::pair()?;
        let child = Command::new(&installation.java)
            .args(["-XX:+IgnoreUnrecognizedVMOptions", "-XX:-UsePerfData", "-Dfile.encoding=UTF-8"])
            .arg(SIMPLE_LOGGING)
            .args(OPENED_PACKAGES.map(|package| format!("--add-opens=java.base/{package}=ALL-UNNAMED")))
            .args(std::env::var("HADOOP_CLIENT_OPTS").unwrap_or_default().split_whitespace())
            .arg("-cp")
            .arg(installation.class_path(&classes)?)
            .arg(helper::MAIN_CLASS)
            .arg(directory.path())
            .current_dir(&directory)
            .stdin(OwnedFd::from(theirs))
            .stdout(io::stderr())
            // Ctrl-C is for the statement.
            .process_group(0)
            .spawn()
            .map_err(|error| Error::invalid(format!("cannot start {}: {error}", installation.java.display())))?;
        let process = Arc::new(Process { child: Mutex::new(child), listeners: Mutex::default() });
        let (reader, replies) = (process.clone(), socket.try_clone()?);
        std::thread::Builder::new().name("hive-java".into()).spawn(move || {
            let _kept_until_the_end = directory;
            // It returns when the socket closes.
            reader.deliver(BufReader::new(replies)).ok();
            let mut child = reader.child.lock();
            child.kill().and_then(|()| child.wait()).ok();
        })?;
        let (last_channel, is_stuck) = Default::default();
        Ok(Self { installation, socket: Mutex::new(socket), process, last_channel, is_stuck })
    }

    pub fn exit_status(&self) -> Option<ExitStatus> {
        self.process.child.lock().try_wait().ok()?
    }

    pub fn is_sound(&self) -> bool {
        !self.is_stuck.load(Ordering::Relaxed) && self.exit_status().is_none()
    }

    pub fn mark_stuck(&self) {
        self.is_stuck.store(true, Ordering::Relaxed);
    }

    /// A new channel's number, and its replies.
    pub fn listen(&self) -> (u32, mpsc::Receiver<Vec<u8>>) {
        let (number, (sender, replies)) = (self.last_channel.fetch_add(1, Ordering::Relaxed), mpsc::channel());
        self.process.listeners.lock().insert(number, sender);
        (number, replies)
    }

    pub fn stop_listening(&self, channel: u32) {
        self.process.listeners.lock().remove(&channel);
    }

    pub fn send(&self, channel: u32, request: &[u8]) -> Result<()> {
        let length = i32::try_from(request.len()).map_err(|_| Error::invalid("its arguments exceed 2 GiB"))?;
        self.write_frame(channel, length, request);
        Ok(())
    }

    pub fn close(&self, channel: u32) {
        self.write_frame(channel, CLOSE, &[]);
    }

    /// A write fails only if the JVM has ended, which whoever waits for the reply reports.
    fn write_frame(&self, channel: u32, length: i32, bytes: &[u8]) {
        let header = [channel.to_le_bytes(), length.to_le_bytes()];
        let mut socket = self.socket.lock();
        socket.write_all(header.as_flattened()).and_then(|()| socket.write_all(bytes)).ok();
    }
}

impl Process {
    fn deliver(&self, mut replies: impl Read) -> io::Result<()> {
        loop {
            let mut header = [[0; 4]; 2];
            replies.read_exact(header.as_flattened_mut())?;
            let [channel, length] = header.map(u32::from_le_bytes);
            let mut reply = vec![0; length as usize];
            replies.read_exact(&mut reply)?;
            if let Some(listener) = self.listeners.lock().get(&channel) {
                listener.send(reply).ok();
            }
        }
    }
}

impl Drop for Jvm {
    fn drop(&mut self) {
        self.socket.get_mut().shutdown(Shutdown::Write).ok();
        if *self.is_stuck.get_mut() {
            self.process.child.lock().kill().ok();
        }
    }
}
