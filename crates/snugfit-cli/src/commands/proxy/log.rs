//! A line on standard error for each call.

use std::fmt::{Display, Write as _};
use std::io::{self, Write};

use snugfit::Report;
use snugfit_proxy::{Ending, FinishedCall, Losses, Observer};

use super::lines::{Lines, Writer};

pub(super) fn say(words: impl Display) {
    let _ = try_to_say(words);
}

fn try_to_say(words: impl Display) -> io::Result<()> {
    io::stderr().write_all(format!("snugfit: {words}\n").as_bytes())
}

pub(super) struct Log(Lines);

impl Log {
    pub fn start(lost: Losses) -> (Self, Writer) {
        let (lines, writer) = Lines::start("lines of this log", lost, |line| try_to_say(line));
        (Self(lines), writer)
    }
}

impl Observer for Log {
    fn finished(&self, call: &FinishedCall<'_>) {
        self.0.push(words(call));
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
