//! `snugfit mcp`.

use std::ffi::OsString;
use std::io::{self, Write};

use anyhow::{Result, ensure};

use crate::Exit;
use crate::mcp::{Pager, serve};
use crate::store_flags::{OutputFlags, StoreFlags, checked};

#[derive(clap::Args)]
pub(crate) struct Args {
    #[command(flatten)]
    output: OutputFlags,
    #[command(flatten)]
    store: StoreFlags,
    /// Drop a longer message, and answer for it with an error
    #[arg(long, value_name = "N", default_value_t = snugfit::MAX_BODY_BYTES as u64)]
    max_line_bytes: u64,
    /// The server and its arguments [default: none, which offers read_more alone]
    #[arg(last = true)]
    command: Vec<OsString>,
}

pub(crate) fn run(Args { output, store, max_line_bytes, command }: Args) -> Result<Exit> {
    let budget = output.budget()?;
    let least = Pager::LEAST_TOKENS;
    ensure!(budget.tokens() >= least, "--budget must be at least {least}, to leave room for markers");
    let pager = Pager {
        store: Box::new(checked(store.store()?)?),
        budget,
        warn: |error| drop(writeln!(io::stderr(), "snugfit: a result was capped without a handle: {error}")),
    };
    serve(pager, &command, max_line_bytes).map(|()| Exit::Done)
}
