//! Feeds a subcommand one request or a stream of them, and tells the user how each went.

use std::collections::BTreeMap;
use std::fmt::Display;

use anyhow::Result;
use serde::de::IgnoredAny;
use snugfit::{Finding, Invalid, InvalidKind, MAX_BODY_BYTES};

use crate::Exit;
use crate::flags::StreamFlags;
use crate::input::Input;
use crate::output::{Output, unless_failed};

/// What a subcommand does with each request.
pub(crate) trait Handler {
    /// Writes the data for `body`, unless it is invalid.
    fn answer(&self, body: &[u8], output: &mut Output) -> Result<Outcome>;

    /// Writes whatever stands in for the answer to an invalid request.
    fn answer_invalid(&self, _invalid: &Invalid, _output: &mut Output) -> Result<()> {
        Ok(())
    }
}

/// How one request went. An `account` is shown for a single request, and a `summary` has one line.
pub(crate) enum Outcome {
    Done { tally_as: &'static str, account: Box<dyn Display> },
    Refused { summary: String, account: Box<dyn Display> },
    Invalid(Invalid),
}

/// The one-line summary of a request with fatal findings.
pub(crate) fn rejected_for(fatal: &[Finding]) -> String {
    match fatal {
        [] => "rejected".into(),
        [only] => format!("rejected: {only}"),
        [first, others @ ..] => format!("rejected: {first} (and {} more)", others.len()),
    }
}

/// Hands every request in `input` to `handler`, and returns the worst exit status.
pub(crate) fn serve(
    handler: &dyn Handler,
    flags: &StreamFlags,
    input: Input,
    output: Output,
) -> Result<Exit> {
    let mut run = Run { handler, flags, input, output, tally: BTreeMap::new() };
    let served = if flags.jsonl { run.each_line() } else { run.whole_input() };
    // Flushed even after a failure, so that a report file that cannot be written is never missed.
    for result in [served, run.output.flush()] {
        unless_failed(result, Exit::Done)?;
    }
    Ok(run.tally.last_key_value().map_or(Exit::Done, |(&(exit, _), _)| exit))
}

struct Run<'a> {
    handler: &'a dyn Handler,
    flags: &'a StreamFlags,
    input: Input,
    output: Output,
    tally: BTreeMap<(Exit, &'static str), u64>,
}

impl Run<'_> {
    fn whole_input(&mut self) -> Result<()> {
        let body = self.input.read_all()?;
        let outcome = self.answer(&body)?;
        self.output.flush()?;
        match outcome {
            Outcome::Invalid(invalid) => self.output.say(format_args!("snugfit: {invalid}")),
            Outcome::Refused { summary, .. } if self.flags.quiet => {
                self.output.say(format_args!("snugfit: {summary}"));
            }
            Outcome::Done { .. } if self.flags.quiet => {}
            Outcome::Done { account, .. } | Outcome::Refused { account, .. } => self.output.say(account),
        }
        Ok(())
    }

    fn each_line(&mut self) -> Result<()> {
        let mut buffer = Vec::new();
        for number in 1_u64.. {
            // A co-process waits for its answers before it sends more.
            if !self.input.has_line_ready() {
                self.output.flush()?;
            }
            let Some(line) = self.input.read_line(&mut buffer)? else { break };
            if line.len() <= MAX_BODY_BYTES && line.trim_ascii().is_empty() {
                continue;
            }
            let failure = match self.answer(line)? {
                Outcome::Done { .. } => continue,
                Outcome::Refused { summary, .. } => summary,
                Outcome::Invalid(invalid) => invalid.to_string(),
            };
            self.output.say(format_args!("snugfit: line {number}: {failure}"));
        }
        if !self.flags.quiet {
            self.output.say(self.closing_tally());
        }
        Ok(())
    }

    fn answer(&mut self, body: &[u8]) -> Result<Outcome> {
        let mut outcome = self.handler.answer(body, &mut self.output)?;
        let heading = match &mut outcome {
            Outcome::Done { tally_as, .. } => (Exit::Done, *tally_as),
            Outcome::Refused { .. } => (Exit::DoesNotFit, "refused"),
            Outcome::Invalid(invalid) => {
                self.explain_layout(invalid, body);
                self.handler.answer_invalid(invalid, &mut self.output)?;
                (Exit::BadInput, "invalid")
            }
        };
        *self.tally.entry(heading).or_default() += 1;
        Ok(outcome)
    }

    /// Adds what the core cannot know: that the fault lies in how the input is split into requests.
    fn explain_layout(&self, invalid: &mut Invalid, body: &[u8]) {
        if self.flags.jsonl {
            // Within one line of the stream, the core's own line number would only mislead.
            if let Some(column) = invalid.at.strip_prefix("line 1 ") {
                invalid.at = column.to_owned();
            }
            if matches!(body.trim_ascii(), b"{" | b"[") {
                invalid.why.push_str("; if one request spans several lines, leave out --jsonl");
            }
        } else if looks_like_json_lines(body) {
            let why = "the input has one JSON value a line; pass --jsonl to read it as JSON Lines";
            *invalid = Invalid::new(InvalidKind::Syntax, "", why);
        }
    }

    fn closing_tally(&self) -> String {
        let total: u64 = self.tally.values().sum();
        let parts: Vec<_> = self.tally.iter().map(|((_, heading), n)| format!("{n} {heading}")).collect();
        match total {
            0 => "0 requests".into(),
            1 => format!("1 request: {}", parts.join(", ")),
            _ => format!("{total} requests: {}", parts.join(", ")),
        }
    }
}

fn looks_like_json_lines(input: &[u8]) -> bool {
    let mut lines =
        input.split(|&byte| byte == b'\n').map(<[u8]>::trim_ascii).filter(|line| !line.is_empty());
    let (Some(first), Some([b'{' | b'[', ..])) = (lines.next(), lines.next()) else { return false };
    serde_json::from_slice::<IgnoredAny>(first).is_ok()
}
