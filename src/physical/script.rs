//! Runs a TRANSFORM script as a process.
//!
//! Its input, output and error streams each have a thread, so that no full pipe can stall another.

use std::io::{self, PipeReader, PipeWriter, Read};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use arrow::array::RecordBatch;
use arrow::datatypes::SchemaRef;
use datafusion::execution::SendableRecordBatchStream;
use datafusion::physical_plan::stream::RecordBatchStreamAdapter;
use futures::channel::{mpsc, oneshot};
use futures::executor::block_on;
use futures::stream::{self, BoxStream};
use futures::{SinkExt, StreamExt, TryStreamExt, future};
use hive_catalog::FileContext;
use hive_dialect::nodes::{Script, ScriptFormat};
use hive_serde::format::{FileSpec, StorageFormat};
use tokio::process::{Child, Command};
use tokio::runtime::Handle;

use crate::settings::shown;
use crate::{Access, Error, Result};

const BATCH_ROWS: usize = 8192;
/// How much of a failed script's standard error is shown.
const ERROR_TAIL_BYTES: usize = 2048;
/// Longer settings are left out of the environment, whose size the system limits.
const MAX_VARIABLE_BYTES: usize = 20 << 10;

/// What a session gives its scripts.
#[derive(Debug)]
pub(crate) struct ScriptHost {
    /// From ADD FILE.
    pub added: Vec<PathBuf>,
    pub access: Access,
    pub files: FileContext,
}

#[derive(Debug)]
pub(crate) struct ScriptRunner {
    pub script: Arc<Script>,
    pub host: Arc<ScriptHost>,
}

type Batches = BoxStream<'static, Result<RecordBatch>>;

impl ScriptRunner {
    pub fn new(script: Arc<Script>, host: Arc<ScriptHost>) -> Result<Self> {
        host.access.check_code("run a script")?;
        let mut classes = script.input.record_class.iter().chain(&script.output.record_class);
        let other =
            classes.find(|class| !class.ends_with(".TextRecordReader") && !class.ends_with(".TextRecordWriter"));
        match other.cloned() {
            Some(class) => Err(Error::unsupported(format!("the record reader or writer {class}"))),
            None => Ok(Self { script, host }),
        }
    }

    pub fn command(&self) -> &str {
        &self.script.command
    }

    /// As in Hive, the script starts at the first row, and so never for an empty partition.
    pub fn run(self: Arc<Self>, input: SendableRecordBatchStream, schema: SchemaRef) -> SendableRecordBatchStream {
        let started = stream::once(async move {
            let mut input = input.err_into::<Error>().try_filter(|batch| future::ready(batch.num_rows() > 0));
            match input.try_next().await? {
                Some(first) => self.start(stream::iter([Ok(first)]).chain(input).boxed()),
                None => Ok(stream::empty().boxed()),
            }
        });
        let names = schema.clone();
        let rows =
            started.try_flatten().map(move |batch| Ok(RecordBatch::try_new(names.clone(), batch?.into_parts().1)?));
        Box::pin(RecordBatchStreamAdapter::new(schema, rows))
    }

    fn start(self: Arc<Self>, input: Batches) -> Result<Batches> {
        let directory = tempfile::Builder::new().prefix("hive-script-").tempdir()?;
        let (mut child, stdin, stdout, stderr) = self
            .spawn(directory.path())
            .map_err(|error| Error::execution(format!("cannot start the script '{}': {error}", self.command())))?;
        let (still_wanted, unwanted) = oneshot::channel::<()>();
        let (sender, rows) = mpsc::channel(2);
        let (feeder, reader, runtime) = (self.clone(), self.clone(), Handle::current());
        let fed = on_thread(move || runtime.block_on(feeder.feed(input.take_until(unwanted).boxed(), stdin)))?;
        let read = on_thread(move || reader.read(stdout, sender))?;
        let complaints = on_thread(move || Ok(tail(stderr)?))?;

        let verdict = async move {
            let _kept_until_the_end = (directory, still_wanted);
            read.await?;
            let status = child.wait().await?;
            fed.await?;
            if status.success() {
                return Ok(());
            }
            let complaints = complaints.await?;
            Err(Error::execution(format!("the script '{}' failed ({status}). {complaints}", self.command())))
        };
        Ok(rows.map(Ok).chain(stream::once(verdict).try_filter_map(|()| future::ok(None))).boxed())
    }

    fn spawn(&self, directory: &Path) -> io::Result<(Child, PipeWriter, PipeReader, PipeReader)> {
        self.host.added.iter().try_for_each(|file| localize(file, directory))?;
        let words = split_command(self.command());
        let (program, arguments) = words.split_first().ok_or_else(|| io::Error::other("it is empty"))?;
        let added = Some(directory.join(program)).filter(|path| path.is_file());
        let settings = self
            .host
            .files
            .settings()
            .iter()
            .filter_map(|(key, value)| Some((key, shown(key, value)?.into_owned())))
            .filter(|(_, value)| value.len() < MAX_VARIABLE_BYTES);
        let id_variable = self.host.files.settings().get("hive.script.operator.id.env.var");
        let ((stdin, feed), (output, stdout), (errors, stderr)) = (io::pipe()?, io::pipe()?, io::pipe()?);
        let child = Command::new(added.unwrap_or_else(|| program.into()))
            .args(arguments)
            .envs(settings.map(|(key, value)| (key.replace(|c: char| !c.is_ascii_alphanumeric(), "_"), value)))
            .env(id_variable.map_or("HIVE_SCRIPT_OPERATOR_ID", String::as_str), &self.script.operator_id)
            .current_dir(directory)
            .stdin(stdin)
            .stdout(stdout)
            .stderr(stderr)
            .kill_on_drop(true)
            .spawn()?;
        Ok((child, feed, output, errors))
    }

    async fn feed(&self, mut input: Batches, stdin: PipeWriter) -> Result<()> {
        let files = &self.host.files;
        let mut writer =
            files.formats.stream_writer(self.spec(&self.script.input), Box::new(stdin), files.notices())?;
        let mut written = Ok(());
        while written.is_ok()
            && let Some(batch) = input.try_next().await?
        {
            written = writer.write(&batch);
        }
        match written.and_then(|()| writer.finish()) {
            // A script such as `head` may stop reading. Its exit status says whether all is well.
            Err(hive_serde::Error::Io(error)) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
            result => Ok(result?),
        }
    }

    fn read(&self, stdout: PipeReader, mut sender: mpsc::Sender<RecordBatch>) -> Result<()> {
        let (files, name) = (&self.host.files, format!("the output of '{}'", self.command()));
        for batch in files.formats.stream_reader(
            self.spec(&self.script.output),
            &name,
            Box::new(stdout),
            BATCH_ROWS,
            files.notices(),
        )? {
            block_on(sender.send(batch?)).map_err(|_| Error::cancelled())?;
        }
        Ok(())
    }

    fn spec(&self, format: &ScriptFormat) -> FileSpec {
        FileSpec {
            storage: StorageFormat { serde: format.serde.clone(), ..StorageFormat::text() },
            columns: format.columns.clone(),
            properties: format.properties.clone(),
            settings: self.host.files.settings().clone(),
            time_zone: self.host.files.time_zone,
        }
    }
}

/// Not Tokio's blocking pool: with hundreds of reducers it could fill with threads that wait for each other.
fn on_thread<T: Send + 'static>(
    work: impl FnOnce() -> Result<T> + Send + 'static,
) -> Result<impl Future<Output = Result<T>>> {
    let (reply, answer) = oneshot::channel();
    std::thread::Builder::new().name("hive-script".into()).spawn(move || reply.send(work()).ok())?;
    Ok(async move { answer.await.map_err(Error::internal)? })
}

/// Puts an added file in the script's directory. As under Hadoop, it can be run whatever its own mode.
fn localize(file: &Path, directory: &Path) -> io::Result<()> {
    let target = directory.join(file.file_name().unwrap_or_default());
    if file.is_dir() {
        return std::os::unix::fs::symlink(file, target);
    }
    std::fs::copy(file, &target)?;
    std::fs::set_permissions(target, std::fs::Permissions::from_mode(0o700))
}

/// Hive's rule: no shell, and a quote both groups words and ends the word before it.
fn split_command(command: &str) -> Vec<&str> {
    let mut quote = None;
    let ends_word = |character| match quote {
        Some(open) => quote.take_if(|_| open == character).is_some(),
        None if character == '\'' || character == '"' => quote.replace(character).is_none(),
        None => character == ' ',
    };
    command.split(ends_word).filter(|word| !word.is_empty()).collect()
}

fn tail(mut stderr: PipeReader) -> io::Result<String> {
    let mut kept = Vec::new();
    while stderr.by_ref().take(64 << 10).read_to_end(&mut kept)? > 0 {
        kept.drain(..kept.len().saturating_sub(ERROR_TAIL_BYTES));
    }
    Ok(match String::from_utf8_lossy(&kept).trim_end() {
        "" => "It wrote nothing to standard error.".to_owned(),
        text => format!("Its standard error ends with:\n{text}"),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn quotes_group_words_and_nothing_is_expanded() {
        assert_eq!(split_command(r#"sh  -c "echo 'a b' $X" -F'\t'"#), ["sh", "-c", "echo 'a b' $X", "-F", r"\t"]);
    }
}
