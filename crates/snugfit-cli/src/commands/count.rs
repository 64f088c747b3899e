//! `snugfit count`.

use anyhow::Result;
use snugfit::{Invalid, Options};

use crate::Exit;
use crate::flags::{FindingFlags, ModelFlags, StreamFlags};
use crate::input::Input;
use crate::output::Output;
use crate::requests::{Handler, Outcome, rejected_for, serve};

#[derive(clap::Args)]
pub(crate) struct Args {
    #[command(flatten)]
    model: ModelFlags,
    /// Print the whole count as a line of JSON, not just the number of tokens
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    findings: FindingFlags,
    #[command(flatten)]
    stream: StreamFlags,
}

pub(crate) fn run(Args { model, json, findings, stream }: Args) -> Result<Exit> {
    let count = Count { options: findings.added_to(model.options()?), json, jsonl: stream.jsonl };
    serve(&count, &stream, Input::open(stream.file.as_deref())?, Output::new())
}

struct Count {
    options: Options,
    json: bool,
    jsonl: bool,
}

impl Handler for Count {
    fn answer(&self, body: &[u8], output: &mut Output) -> Result<Outcome> {
        Ok(match snugfit::count(body, &self.options) {
            Ok(count) => {
                if self.json { output.json_line(&count) } else { output.line(count.tokens) }?;
                let mut fatal = count.findings.clone();
                fatal.retain(|finding| self.options.fail_on.contains(&finding.kind));
                let account = Box::new(count);
                if fatal.is_empty() {
                    Outcome::Done { tally_as: "counted", account }
                } else {
                    Outcome::Refused { summary: rejected_for(&fatal), account }
                }
            }
            Err(invalid) => Outcome::Invalid(invalid),
        })
    }

    fn answer_invalid(&self, invalid: &Invalid, output: &mut Output) -> Result<()> {
        match (self.json, self.jsonl) {
            (true, _) => output.json_line(invalid),
            // A placeholder keeps later counts in line with their requests.
            (false, true) => output.line("invalid"),
            (false, false) => Ok(()),
        }
    }
}
