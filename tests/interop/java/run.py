#!/usr/bin/env python3
"""Runs Java functions here and in Apache Hive, and then some that misbehave: run.py OUR_HIVE [TEST...]."""

import os
import re
import signal
import subprocess
import sys
import tempfile
import time
import unittest
from pathlib import Path

HERE = Path(__file__).resolve().parent
APACHE_HIVE = HERE.parent.parent / "reference" / "hive"
APACHE_HOME = Path(os.environ.get("REFERENCE_HIVE", Path.home() / ".cache" / "reference-hive"))
HIVE = Path(sys.argv.pop(1)).resolve()
SCRATCH = tempfile.TemporaryDirectory()
ROOT = Path(SCRATCH.name)
JAR = ROOT / "harbour.jar"
UNRULY = f"CREATE TEMPORARY FUNCTION unruly AS 'harbour.Unruly' USING JAR '{JAR}';"

TRIPS = """\
1|Ærø ferry|true|7|2|5000000000|0.1|12.5|19.90|-1234567890123456789012345678.0123456789|ab|DK|aGk=|2024-02-29\
|2024-02-29 06:30:00.123456789|Oslo,Kiel|deck=3,cook=\\N|4,port|0,5
2
3||false|-128|-3|-1|NaN|-0.0|-0.01|0|abcd|a|/w==|0001-01-01|1969-12-31 23:59:59.5|Bergen|a=1|\\N,\\N|1,salt
4|far off|true|1|9|1|1e30|1e-300|100|1|a b||AA==|9999-12-31|9999-12-31 23:59:59.999999999|Oban,Oslo|b=2|1,aft|1,tea
"""


def setUpModule() -> None:
    if not (APACHE_HOME / "installed").exists():
        subprocess.run(command(APACHE_HIVE, "-e", ""), check=True)
    tools, classes = APACHE_HOME / "jdk/bin", ROOT / "classes"
    classes.mkdir()
    class_path = f"{APACHE_HOME}/lib/hive-exec-4.0.1.jar:{APACHE_HOME}/lib/*"
    options = ["-J-XX:TieredStopAtLevel=1", "-proc:none", "-nowarn", "-cp", class_path, "-d", str(classes)]
    subprocess.run([tools / "javac", *options, *(HERE / "harbour").glob("*.java")], check=True)
    subprocess.run([tools / "jar", "cf", JAR, "-C", classes, "."], check=True)
    for table, rows in {"trips": TRIPS, "numbers": "".join(f"{n}\n" for n in range(30_000))}.items():
        (ROOT / table).mkdir()
        (ROOT / table / "rows").write_text(rows, encoding="utf-8")
    os.environ |= {"TZ": "UTC", "XDG_CACHE_HOME": str(ROOT / "cache"), "HIVE_HOME": str(APACHE_HOME)}
    os.environ["JAVA_HOME"] = os.environ.get("TEST_JAVA_HOME", str(APACHE_HOME / "jdk"))


def tearDownModule() -> None:
    SCRATCH.cleanup()


def command(hive: Path, *flags: str) -> list[str]:
    warehouse = ROOT / ("ours" if hive == HIVE else "apache")
    return [str(hive), "--hiveconf", f"hive.metastore.warehouse.dir={warehouse}", "-S", *flags]


def run(hive: Path, *flags: str) -> subprocess.CompletedProcess[str]:
    return subprocess.run(command(hive, *flags), capture_output=True, encoding="utf-8", cwd=ROOT, timeout=900)


def go_on(script: str) -> subprocess.CompletedProcess[str]:
    """Runs every statement, whichever fail."""
    return run(HIVE, "--hiveconf", "hive.cli.errors.ignore=true", "-e", script)


def has_ended(process: int) -> bool:
    state = subprocess.run(["ps", "-o", "stat=", "-p", str(process)], capture_output=True, text=True).stdout
    return state.strip()[:1] in ["", "Z"]


class JavaFunctions(unittest.TestCase):
    maxDiff = None

    def test_rows_are_apache_hives(self) -> None:
        flags = ["--hivevar", f"jar={JAR}", "--hivevar", f"data={ROOT}", "-f", str(HERE / "same.hql")]
        jar, ours, apache = JAR.read_bytes(), run(HIVE, *flags), run(APACHE_HIVE, *flags)
        JAR.write_bytes(jar)  # Apache Hive removes it
        self.assertEqual(apache.returncode, 0, apache.stderr)
        self.assertEqual((ours.returncode, ours.stderr), (0, ""))
        self.assertEqual(ours.stdout.splitlines(), apache.stdout.splitlines())

    def test_a_permanent_function_outlives_its_session(self) -> None:
        run(HIVE, "-e", "CREATE DATABASE d; CREATE FUNCTION d.loud AS 'harbour.Scalars$Shout' USING JAR 'harbour.jar'")
        done = go_on("SELECT d.loud('a'); LIST JARS; DROP FUNCTION d.loud; SELECT d.loud('a')")
        self.assertEqual(done.stdout, f"A\n{JAR}\n")
        self.assertIn("unknown function 'd.loud'", done.stderr)

    def test_jars_and_files_come_and_go(self) -> None:
        (ROOT / "trips.txt").write_text("ebb")
        create = "CREATE TEMPORARY FUNCTION f AS 'harbour.Unruly';"
        read = "ADD FILE trips.txt; SELECT f('trips.txt');"
        done = go_on(f"ADD JAR {JAR}; {create} {read} DELETE JAR {JAR}; {create}")
        self.assertEqual(done.stdout, "ebb\n")
        self.assertIn("no jar has this class", done.stderr)
        self.assertEqual(run(HIVE, "--auxpath", f"file://{JAR}", "-e", create + read).stdout, "ebb\n")

    def test_a_function_fails_only_its_statement(self) -> None:
        deeds = "".join(
            f"SELECT unruly(d) FROM (SELECT explode(array('{d}')) d) deeds;" for d in ["throw", "exit", "print"]
        )
        done = go_on(f"{UNRULY} SELECT unruly(1, 2); CREATE FUNCTION f AS 'java.lang.String'; {deeds}")
        self.assertEqual(done.stdout, "input -1\n")
        for words in [
            "No matching method for class harbour.Unruly with (int, int)",
            "it is not a UDF",
            "IllegalStateException: aground; caused by java.io.IOException: low tide\n  at harbour.Unruly.evaluate(",
            "the JVM ended (exit status: 3)",
            "noise\nmore noise\n",
        ]:
            self.assertIn(words, done.stderr)

    def test_the_jvm_ends_with_us(self) -> None:
        for stop, argument, status in [
            (signal.SIGKILL, "d", -9),
            (signal.SIGINT, "d", 130),
            (signal.SIGINT, "'spin'", 130),
        ]:
            script = f"{UNRULY} SELECT unruly({argument}) FROM (SELECT explode(array('spin')) d) deeds"
            with subprocess.Popen(command(HIVE, "-e", script), stderr=subprocess.PIPE, text=True) as hive:
                assert hive.stderr
                jvm = int(next(found for line in hive.stderr if (found := re.match(r"spinning in (\d+)", line)))[1])
                hive.send_signal(stop)
                self.assertEqual(hive.wait(120), status)
            deadline = time.monotonic() + 120
            while not has_ended(jvm):
                self.assertLess(time.monotonic(), deadline)
                time.sleep(0.1)

    def test_a_server_runs_java_only_if_allowed(self) -> None:
        run(HIVE, "-e", f"CREATE FUNCTION stored AS 'harbour.Scalars$Shout' USING JAR '{JAR}'")
        script = f"{UNRULY} SELECT stored('a'); SELECT reflect('java.lang.Math', 'abs', -1)"
        for allows, rows, refusals in [("false", "", 3), ("true", "A\n1\n", 0)]:
            settings = ["thrift.port=0", f"allow.paths={ROOT}", f"allow.code={allows}"]
            flags = [word for setting in settings for word in ["--hiveconf", f"hive.server2.{setting}"]]
            with subprocess.Popen(command(HIVE, "--service", "hiveserver2", *flags), stderr=subprocess.PIPE) as server:
                try:
                    assert server.stderr
                    url = server.stderr.readline().decode().split()[-1]
                    beeline = [str(HIVE.with_name("beeline")), "-u", url, "--force", "--outputformat=csv2"]
                    done = subprocess.run(
                        [*beeline, "--showHeader=false", "-e", script], capture_output=True, text=True
                    )
                finally:
                    server.terminate()
            self.assertEqual((done.stdout, done.stderr.count("not allowed")), (rows, refusals), done.stderr)


if __name__ == "__main__":
    unittest.main()
