//! `snugfit window`.

use anyhow::{Context, Result};
use snugfit::{Options, WindowLimit};

use crate::Exit;
use crate::flags::{ModelFlags, StreamFlags};
use crate::input::Input;
use crate::output::Output;
use crate::requests::{Handler, Outcome, serve};

#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("limit").required(true))]
pub(crate) struct Args {
    /// Keep a leading system message and the newest messages that fit in N tokens
    #[arg(long, value_name = "N", group = "limit")]
    max_tokens: Option<u64>,
    /// Keep all system messages and the last N others
    #[arg(long, value_name = "N", group = "limit")]
    keep: Option<usize>,
    #[command(flatten)]
    model: ModelFlags,
    #[command(flatten)]
    stream: StreamFlags,
}

pub(crate) fn run(Args { max_tokens, keep, model, stream }: Args) -> Result<Exit> {
    let limit = max_tokens.map(WindowLimit::MaxTokens).or(keep.map(WindowLimit::Keep));
    let window = Window { limit: limit.context("pass --max-tokens or --keep")?, options: model.options()? };
    serve(&window, &stream, Input::open(stream.file.as_deref())?, Output::new())
}

struct Window {
    limit: WindowLimit,
    options: Options,
}

impl Handler for Window {
    fn answer(&self, body: &[u8], output: &mut Output) -> Result<Outcome> {
        let windowed = match snugfit::window_json(body, self.limit, &self.options) {
            Ok(windowed) => windowed,
            Err(invalid) => return Ok(Outcome::Invalid(invalid)),
        };
        output.line(windowed.body.trim_end())?;
        if let Some(tokens) = windowed.oversized_system {
            let summary = format!(
                "does not fit: the system message alone has {tokens} tokens; shorten it or raise --max-tokens"
            );
            return Ok(Outcome::Refused { account: Box::new(summary.clone()), summary });
        }
        let (kept, total) = (windowed.kept.len(), windowed.total);
        let tally_as = if kept == total { "unchanged" } else { "shortened" };
        Ok(Outcome::Done { tally_as, account: Box::new(format!("kept {kept} of {total} messages")) })
    }
}
