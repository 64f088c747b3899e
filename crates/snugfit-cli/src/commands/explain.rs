//! `snugfit explain`.

use std::path::PathBuf;

use anyhow::Result;
use snugfit::Explanation;

use crate::fitter::{FitFlags, Fitter};
use crate::input::Input;
use crate::output::{Output, unless_failed};
use crate::{Exit, html};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// A request body or a bare array of messages [default: standard input]
    request: Option<PathBuf>,
    /// List every message, also in a long history
    #[arg(long)]
    all: bool,
    /// Also write a page with the conversation before and after. It quotes the messages
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,
    #[command(flatten)]
    fit: FitFlags,
}

pub(crate) fn run(args: Args) -> Result<Exit> {
    let fitter = Fitter::new(args.fit, "--html", args.html.as_deref())?;
    let mut input = Input::open(args.request.as_deref())?;
    html::check_target(args.html.as_deref(), &input)?;
    let (body, mut output) = (input.read_all()?, Output::new());
    let explanation = Explanation::of(&body, &fitter.options, fitter.fit(&body, &mut output))?;
    if let Some(path) = &args.html {
        html::write(path, html::explain::page(&explanation))?;
    }
    let text = if args.all { format!("{explanation:#}") } else { explanation.to_string() };
    let is_refused = explanation.report.status.is_refusal();
    let exit = if is_refused { Exit::DoesNotFit } else { Exit::Done };
    unless_failed(output.line(text).and_then(|()| output.flush()), exit)
}
