//! A line for each call, written on a thread of its own so that a slow reader holds up no call.

use std::fmt::{Display, Write as _};
use std::fs::File;
use std::io::{self, Write};
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::mpsc::{Receiver, SyncSender, channel, sync_channel};
use std::thread;
use std::time::{Duration, UNIX_EPOCH};

use anyhow::{Context, Result};
use serde::Serialize;
use snugfit::Report;
use snugfit_proxy::{Ending, FinishedCall, Observer};

const MOST_WAITING: usize = 4096;
/// How long the log's reader gets to catch up at shutdown.
const LAST_LINES: Duration = Duration::from_secs(2);

pub(super) fn say(words: impl Display) {
    let _ = io::stderr().write_all(format!("snugfit: {words}\n").as_bytes());
}

struct Entry {
    words: Option<String>,
    json: Option<String>,
}

pub(super) struct Log {
    entries: SyncSender<Entry>,
    lost: Arc<AtomicU64>,
    is_quiet: bool,
    has_file: bool,
}

/// The thread that writes. It ends when the [`Log`] is dropped.
pub(super) struct Writer(Receiver<()>);

impl Writer {
    pub fn finish(self) {
        let _ = self.0.recv_timeout(LAST_LINES);
    }
}

impl Log {
    pub fn start(reports: Option<&Path>, is_quiet: bool) -> Result<(Self, Writer)> {
        let open = |path: &Path| {
            let file = File::options().create(true).append(true).open(path);
            file.with_context(|| format!("cannot write {}", path.display()))
        };
        let file = reports.map(open).transpose()?;
        let ((entries, queue), (done, finished)) = (sync_channel(MOST_WAITING), channel());
        let log = Self { entries, lost: Arc::default(), is_quiet, has_file: file.is_some() };
        let lost = log.lost.clone();
        thread::spawn(move || {
            write_all(queue, file, &lost);
            let _ = done.send(());
        });
        Ok((log, Writer(finished)))
    }
}

fn write_all(queue: Receiver<Entry>, mut file: Option<File>, lost: &AtomicU64) {
    let mut is_failing = false;
    for Entry { words, json } in queue {
        words.into_iter().for_each(say);
        if let (Some(file), Some(json)) = (&mut file, json) {
            let error = file.write_all(json.as_bytes()).err();
            if let Some(error) = error.as_ref().filter(|_| !is_failing) {
                say(format_args!("reports are being lost, since their file cannot be written: {error}"));
            }
            is_failing = error.is_some();
        }
        if let count @ 1.. = lost.swap(0, Ordering::Relaxed) {
            say(format_args!("calls left out of the log, which is read too slowly: {count}"));
        }
    }
}

impl Observer for Log {
    fn finished(&self, call: &FinishedCall<'_>) {
        let words = (!self.is_quiet).then(|| words(call));
        let json = call.report.filter(|_| self.has_file).and_then(|report| json(call, report));
        if (words.is_some() || json.is_some()) && self.entries.try_send(Entry { words, json }).is_err() {
            self.lost.fetch_add(1, Ordering::Relaxed);
        }
    }
}

fn words(call: &FinishedCall<'_>) -> String {
    let status = call.status.map_or("---".into(), |status| status.to_string());
    let mut line = format!("{status} {} {} ms", call.format.name(), call.duration.as_millis());
    if let Some(Report { status, model, requested, tokens, budget, findings, .. }) = call.report {
        // The name is the client's text, so it is quoted and bounded.
        let model: String = model.as_deref().unwrap_or_default().chars().take(200).collect();
        let _ = write!(line, " {model:?} {status}: {requested} -> {tokens} tokens");
        if *budget > 0 {
            let _ = write!(line, " of {budget}");
        }
        let mut kinds: Vec<_> = findings.iter().map(|finding| finding.kind).collect();
        kinds.sort_unstable();
        kinds.dedup();
        line.extend(kinds.iter().map(|kind| format!(", {kind}")));
    }
    match (call.failure, call.ending) {
        (Some(why), _) => format!("{line} (failed: {why})"),
        (_, Ending::Cancelled) => line + " (cancelled)",
        _ => line,
    }
}

fn json(call: &FinishedCall<'_>, report: &Report) -> Option<String> {
    #[derive(Serialize)]
    struct Line<'a> {
        #[serde(flatten)]
        report: &'a Report,
        time: u64,
        upstream: &'a str,
        http_status: Option<u16>,
        ending: Ending,
        duration_ms: u128,
    }
    let line = Line {
        report,
        time: call.started.duration_since(UNIX_EPOCH).unwrap_or_default().as_secs(),
        upstream: call.upstream,
        http_status: call.status,
        ending: call.ending,
        duration_ms: call.duration.as_millis(),
    };
    Some(serde_json::to_string(&line).ok()? + "\n")
}
