//! `snugfit diagnose`.

use anyhow::Result;
use serde_json::value::RawValue;
use snugfit::{Invalid, InvalidKind, MAX_BODY_BYTES};

use crate::Exit;
use crate::flags::StreamFlags;
use crate::input::Input;
use crate::output::Output;
use crate::requests::{Handler, Outcome, serve};

#[derive(clap::Args)]
pub(crate) struct Args {
    #[command(flatten)]
    stream: StreamFlags,
}

pub(crate) fn run(Args { stream }: Args) -> Result<Exit> {
    serve(&Diagnose, &stream, Input::open(stream.file.as_deref())?, Output::new())
}

struct Diagnose;

#[derive(serde::Deserialize)]
struct Reply<'a> {
    status: Option<u16>,
    /// Text, or the JSON itself.
    #[serde(borrow)]
    body: &'a RawValue,
}

impl Handler for Diagnose {
    fn answer(&self, input: &[u8], output: &mut Output) -> Result<Outcome> {
        if input.len() > MAX_BODY_BYTES {
            let why = format!("the reply is over the limit of {} MiB", MAX_BODY_BYTES >> 20);
            return Ok(Outcome::Invalid(Invalid::new(InvalidKind::Limit, "", why)));
        }
        let Reply { status, body } = match serde_json::from_slice(input) {
            Ok(reply) => reply,
            Err(error) => {
                let kind = if error.is_data() { InvalidKind::Shape } else { InvalidKind::Syntax };
                let why = format!(r#"expected a reply such as {{"status": 400, "body": "..."}}: {error}"#);
                return Ok(Outcome::Invalid(Invalid::new(kind, "", why)));
            }
        };
        let text = serde_json::from_str::<String>(body.get());
        let diagnosis = snugfit::diagnose(status, text.as_deref().unwrap_or(body.get()));
        output.json_line(&diagnosis)?;
        Ok(Outcome::Done { tally_as: diagnosis.cause.name(), account: Box::new(diagnosis) })
    }

    fn answer_invalid(&self, invalid: &Invalid, output: &mut Output) -> Result<()> {
        output.json_line(invalid)
    }
}
