//! `snugfit page`.

use anyhow::{Context, Result, bail, ensure};
use snugfit::output::{Handle, ReadMore};
use snugfit_store::{Outputs, StoreError};

use crate::Exit;
use crate::output::{Output, data_error, unless_failed};
use crate::store_flags::{OutputFlags, StoreFlags};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// The handle in a marker, as in out_3f9c0a1be47d25c8a610
    handle: Handle,
    /// Show the lines, or whole JSON elements, that hold this text in any case
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    search: Option<String>,
    /// Read or search only this part of a JSON output, as in /rows/12
    #[arg(long, value_name = "POINTER")]
    pointer: Option<String>,
    /// Go on from where the last line of the previous answer says
    #[arg(long, value_name = "N", default_value_t = 0)]
    offset: u64,
    /// Write the whole output exactly as it was, with no budget and no footer
    #[arg(long, conflicts_with_all = ["search", "pointer", "offset", "budget"])]
    all: bool,
    #[command(flatten)]
    shown: OutputFlags,
    #[command(flatten)]
    store: StoreFlags,
}

pub(crate) fn run(args: Args) -> Result<Exit> {
    let Args { handle, search, pointer, offset, all, shown, store } = args;
    let store = store.store()?;
    let (outputs, mut output) = (Outputs::new(&store), Output::new());
    let written = if all {
        copy(&outputs, handle, &mut output)
    } else {
        let query = ReadMore { search, pointer, offset, ..ReadMore::new(handle) };
        let answer = outputs.answer(&query, &shown.budget()?)?;
        if answer.is_error {
            output.say(answer);
            return Ok(Exit::BadInput);
        }
        output.line(answer)
    };
    unless_failed(written.and_then(|()| output.flush()), Exit::Done)
}

fn copy(outputs: &Outputs<'_>, handle: Handle, output: &mut Output) -> Result<()> {
    let lost = match outputs.copy(handle, output.bytes()).map_err(|error| error.downcast::<StoreError>()) {
        Ok(lost) => {
            lost.with_context(|| format!("{handle} is not stored: it has expired, or was miscopied"))?
        }
        Err(Ok(failure)) => bail!(failure),
        Err(Err(error)) => return Err(data_error(error)),
    };
    ensure!(lost == 0, "this is only the start of the output: {lost} more bytes were too many to store");
    Ok(())
}
