//! `snugfit completions`.

use anyhow::Result;
use clap::CommandFactory;
use clap_complete::Shell;

use crate::output::{Output, unless_failed};
use crate::{Cli, Exit};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// The shell to write the script for
    shell: Shell,
}

pub(crate) fn run(Args { shell }: Args) -> Result<Exit> {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Cli::command(), "snugfit", &mut script);
    let mut output = Output::new();
    unless_failed(output.line(String::from_utf8(script)?).and_then(|()| output.flush()), Exit::Done)
}
