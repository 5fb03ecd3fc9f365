//! A scheduler and two executors of one core each, as processes on loopback.

use std::fs::File;
use std::path::PathBuf;
use std::process::{Child, Command};
use std::time::{Duration, Instant};

use tempfile::TempDir;

pub struct Cluster {
    pub address: String,
    #[allow(dead_code, reason = "the tests of scripts only keep it running")]
    pub scheduler: Service,
    pub executors: Vec<Service>,
}

pub struct Service {
    pub process: Child,
    /// Its working, home and temporary directory.
    folder: TempDir,
}

impl Cluster {
    pub fn start() -> Self {
        let (scheduler, address) = Service::scheduler("127.0.0.1:0");
        let executors = (0..2).map(|_| Service::executor(&address)).collect();
        Self { address, scheduler, executors }
    }

    /// What sends the statements of a `hive` command here.
    pub fn flags(&self) -> [String; 4] {
        let scheduler = format!("hive.ballista.scheduler={}", self.address);
        ["--hiveconf", "hive.execution.engine=ballista", "--hiveconf", &scheduler].map(str::to_owned)
    }

    /// How many each executor has finished.
    pub fn tasks_done(&self) -> Vec<usize> {
        self.executors.iter().map(|executor| executor.log().matches(" put out ").count()).collect()
    }
}

impl Service {
    /// Also gives its address.
    pub fn scheduler(address: &str) -> (Self, String) {
        let scheduler = Self::start(&["scheduler", "--hiveconf", "hive.ballista.executor.timeout=5"], address);
        let address = scheduler.log().trim().replace("Listening at ", "");
        (scheduler, address)
    }

    pub fn executor(scheduler: &str) -> Self {
        Self::start(&["executor", "--port", "0", "--hiveconf", "hive.ballista.executor.cores=1"], scheduler)
    }

    fn start(arguments: &[&str], scheduler: &str) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let mut command = Command::new(env!("CARGO_BIN_EXE_hive"));
        command.arg("--service").args(arguments).args(["--hiveconf", &format!("hive.ballista.scheduler={scheduler}")]);
        // Another zone than any coordinator's, which must make no difference.
        command.env_clear().env("PATH", std::env::var_os("PATH").unwrap()).env("TZ", "Pacific/Chatham");
        command.env("HOME", folder.path()).env("TMPDIR", folder.path()).current_dir(folder.path());
        let process = command.stderr(File::create(folder.path().join("log")).unwrap()).spawn().unwrap();
        let service = Self { process, folder };
        wait_until("the service listens", || service.log().contains("Listening at") && service.log().ends_with('\n'));
        service
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn log(&self) -> String {
        std::fs::read_to_string(self.path("log")).unwrap()
    }

    pub fn kill(&mut self) {
        self.process.kill().unwrap();
        self.process.wait().unwrap();
    }
}

impl Drop for Service {
    fn drop(&mut self) {
        self.kill();
    }
}

pub fn wait_until(what: &str, mut is_so: impl FnMut() -> bool) {
    let deadline = Instant::now() + Duration::from_secs(120);
    while !is_so() {
        assert!(Instant::now() < deadline, "gave up waiting until {what}");
        std::thread::sleep(Duration::from_millis(10));
    }
}
