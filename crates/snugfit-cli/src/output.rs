//! Buffered writing: data to standard output, reports to their file, and words to standard error.

use std::fmt::Display;
use std::fs::File;
use std::io::{self, BufWriter, IsTerminal, Stderr, Stdout, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use serde::Serialize;

use crate::Exit;
use crate::input::Input;

/// The reader of standard output has gone, as `head` does. This ends a run but is no failure.
#[derive(Debug, thiserror::Error)]
#[error("standard output is closed")]
struct ClosedPipe;

pub(crate) struct Output {
    data: BufWriter<Stdout>,
    words: BufWriter<Stderr>,
    reports: Option<(BufWriter<File>, PathBuf)>,
}

impl Output {
    pub fn new() -> Self {
        let data = BufWriter::with_capacity(64 << 10, io::stdout());
        Self { data, words: BufWriter::new(io::stderr()), reports: None }
    }

    /// Sends reports to `path`, replacing what is there unless it is the input.
    pub fn report_to(&mut self, path: &Path, input: &Input) -> Result<()> {
        ensure!(
            !input.is_file(path),
            "--report {} would overwrite the input; name another file",
            path.display()
        );
        let file = File::create(path).with_context(|| cannot_write(path))?;
        self.reports = Some((BufWriter::new(file), path.to_owned()));
        Ok(())
    }

    /// Writes `text` byte for byte. Only a terminal gets a line break added, to keep the account apart.
    pub fn verbatim(&mut self, text: &str) -> Result<()> {
        if self.data.get_ref().is_terminal() {
            return self.line(text.trim_end());
        }
        self.data.write_all(text.as_bytes()).map_err(data_error)
    }

    /// Standard output, for data that need not be text. Pass its errors through [`data_error`].
    pub fn bytes(&mut self) -> &mut impl Write {
        &mut self.data
    }

    pub fn line(&mut self, line: impl Display) -> Result<()> {
        writeln!(self.data, "{line}").map_err(data_error)
    }

    pub fn json_line(&mut self, value: &impl Serialize) -> Result<()> {
        write_json_line(&mut self.data, value).map_err(data_error)
    }

    /// Adds a line to the report file, if there is one.
    pub fn report(&mut self, report: &impl Serialize) -> Result<()> {
        let Some((file, path)) = &mut self.reports else { return Ok(()) };
        write_json_line(file, report).with_context(|| cannot_write(path))
    }

    /// Tells the user something. The work goes on even if nobody is listening.
    pub fn say(&mut self, words: impl Display) {
        let _ = writeln!(self.words, "{words}");
    }

    pub fn flush(&mut self) -> Result<()> {
        if let Some((file, path)) = &mut self.reports {
            file.flush().with_context(|| cannot_write(path))?;
        }
        self.data.flush().map_err(data_error)?;
        let _ = self.words.flush();
        Ok(())
    }
}

/// `exit`, also where the reader of standard output left early.
pub(crate) fn unless_failed(written: Result<()>, exit: Exit) -> Result<Exit> {
    match written {
        Err(error) if !error.is::<ClosedPipe>() => Err(error),
        _ => Ok(exit),
    }
}

fn write_json_line(writer: &mut impl Write, value: &impl Serialize) -> io::Result<()> {
    serde_json::to_writer(&mut *writer, value)?;
    writer.write_all(b"\n")
}

pub(crate) fn cannot_write(path: &Path) -> String {
    format!("cannot write {}", path.display())
}

pub(crate) fn data_error(error: io::Error) -> anyhow::Error {
    match error.kind() {
        io::ErrorKind::BrokenPipe => ClosedPipe.into(),
        _ => anyhow::Error::new(error).context("cannot write to standard output"),
    }
}
