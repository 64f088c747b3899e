//! The log of reports, in JSON Lines.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::Path;

use anyhow::{Context, Result};
use serde::Serialize;
use snugfit::Report;
use snugfit_proxy::{FinishedCall, Losses, Observer};

use super::lines::{Lines, Writer};

pub(super) struct ReportLog(Lines);

impl ReportLog {
    /// Each line is one write in append mode, so it lands at the end even if the file was just truncated.
    pub fn start(path: &Path, lost: Losses) -> Result<(Self, Writer)> {
        let file = File::options().create(true).append(true).open(path);
        let mut file = file.with_context(|| format!("cannot write {}", path.display()))?;
        let is_regular = file.metadata()?.is_file();
        let (path, mut may_be_torn) = (path.to_owned(), true);
        let (lines, writer) = Lines::start("reports", lost, move |line| {
            // A crash or a full disk leaves part of a line, which would spoil the next one too.
            if std::mem::replace(&mut may_be_torn, true) && is_regular && is_torn(&path).unwrap_or(false) {
                file.write_all(b"\n")?;
            }
            file.write_all(line.as_bytes()).inspect(|()| may_be_torn = false)
        });
        Ok((Self(lines), writer))
    }
}

fn is_torn(path: &Path) -> io::Result<bool> {
    let (mut file, mut last) = (File::open(path)?, [0]);
    file.seek(SeekFrom::End(-1))?;
    file.read_exact(&mut last)?;
    Ok(last != *b"\n")
}

#[derive(Serialize)]
struct Line<'a> {
    time: Option<String>,
    #[serde(flatten)]
    report: &'a Report,
    upstream: &'a str,
    http_status: Option<u16>,
    ending: &'static str,
    duration_ms: u128,
}

impl Observer for ReportLog {
    fn finished(&self, call: &FinishedCall<'_>) {
        let Some(report) = call.report else { return };
        let line = Line {
            time: jiff::Timestamp::try_from(call.started).ok().map(|time| format!("{time:.3}")),
            report,
            upstream: call.upstream,
            http_status: call.status,
            ending: call.ending.name(),
            duration_ms: call.duration.as_millis(),
        };
        self.0.push(serde_json::to_string(&line).expect("a report's keys are strings") + "\n");
    }
}
