"""Starting and stopping servers on loopback, and running our `hive` against them."""

import os
import socket
import subprocess
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path

HERE = Path(__file__).resolve().parent
PROJECT = HERE.parents[2]
KILLS = int(os.environ.get("KILLS", 6))
HIVE = Path(os.environ.get("HIVE", PROJECT / "target/debug/hive")).resolve()
INSTALLED = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache")) / "datafusion-hive/lake"
APACHE_HIVE = PROJECT / "tests/reference/hive"
APACHE_HOME = Path(os.environ.get("REFERENCE_HIVE", Path.home() / ".cache/reference-hive"))
JAVA = [APACHE_HOME / "jdk/bin/java", "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-Xverify:none"]

# No credential, proxy or configuration of whoever runs the tests reaches a client or a server.
ENVIRONMENT = {"PATH": os.environ["PATH"], "HOME": str(Path.home()), "REFERENCE_HIVE": str(APACHE_HOME), "TZ": "UTC"}
# One that is given no settings for S3 must not look for Amazon, or for its machine's credentials.
ENVIRONMENT |= {"AWS_ENDPOINT_URL": "http://127.0.0.1:1", "AWS_EC2_METADATA_DISABLED": "true"}


def free_ports(count: int) -> list[int]:
    with ExitStack() as stack:
        return [stack.enter_context(socket.create_server(("127.0.0.1", 0))).getsockname()[1] for _ in range(count)]


def is_listening(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@contextmanager
def started(
    command: Sequence[object], folder: Path, is_ready: Callable[[], bool], environment: Mapping[str, str] = {}
) -> Iterator[subprocess.Popen[bytes]]:
    """Runs a server in `folder`, with its output in the file `log` there."""
    with (folder / "log").open("w") as log:
        words = [str(word) for word in command]
        process = subprocess.Popen(words, cwd=folder, stdout=log, stderr=log, env={**ENVIRONMENT, **environment})
    try:
        deadline = time.monotonic() + 600
        while not is_ready():
            if process.poll() is not None or time.monotonic() > deadline:
                raise RuntimeError(f"{command[0]} did not start: {(folder / 'log').read_text()}")
            time.sleep(0.1)
        yield process
    finally:
        process.terminate()
        process.wait()


def flags(settings: Mapping[str, object]) -> list[str]:
    return [word for key, value in settings.items() for word in ("--hiveconf", f"{key}={value}")]


def write_site_file(path: Path, settings: Mapping[str, object]) -> None:
    entry = "<property><name>{}</name><value>{}</value></property>\n"
    path.write_text(f"<configuration>\n{''.join(entry.format(*each) for each in settings.items())}</configuration>\n")


@dataclass(frozen=True)
class Hive:
    """Our command. `home` is its home and working directory."""

    home: Path
    settings: Mapping[str, object] = field(default_factory=dict)
    environment: Mapping[str, str] = field(default_factory=dict)

    def with_settings(self, settings: Mapping[str, object]) -> "Hive":
        return replace(self, settings={**self.settings, **settings})

    def with_environment(self, environment: Mapping[str, str]) -> "Hive":
        return replace(self, environment={**self.environment, **environment})

    def whole_environment(self) -> dict[str, str]:
        return {**ENVIRONMENT, "HOME": str(self.home), **self.environment}

    def run(self, *arguments: str) -> subprocess.CompletedProcess[str]:
        command, environment = [str(HIVE), *flags(self.settings), *arguments], self.whole_environment()
        return subprocess.run(command, cwd=self.home, env=environment, capture_output=True, text=True, timeout=600)

    def lines(self, script: str) -> list[str]:
        """What a script prints. It must succeed."""
        result = self.run("-S", "-e", script)
        assert result.returncode == 0, result.stderr
        return result.stdout.splitlines()

    def failure(self, script: str) -> str:
        """The errors of a script that must fail."""
        result = self.run("-S", "-e", script)
        assert result.returncode > 0, result.stdout
        return result.stderr


def run_catalog_tests(name: str, environment: Mapping[str, str]) -> None:
    """Runs those of hive-catalog's tests that need a server and have `name` in theirs. There must be some."""
    # With the whole workspace, cargo uses what `cargo test --workspace` has built.
    tests = os.environ.get("CATALOG_TESTS", "cargo test --workspace --lib --").split()
    command = [*tests, "--ignored", "--test-threads=1", name]
    result = subprocess.run(command, cwd=PROJECT, env={**os.environ, **environment}, capture_output=True, text=True)
    assert result.returncode == 0 and f"{name}::" in result.stdout, result.stdout + result.stderr
