//! `snugfit models`.

use anyhow::Result;
use snugfit::{Options, known_models, resolve_model};

use crate::Exit;
use crate::flags::OverrideFlags;
use crate::output::{Output, unless_failed};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// A model, by any of its names [default: list them all]
    name: Option<String>,
    #[command(flatten)]
    overrides: OverrideFlags,
    /// Print each model as a line of JSON
    #[arg(long)]
    json: bool,
}

pub(crate) fn run(Args { name, overrides, json }: Args) -> Result<Exit> {
    let options = overrides.options()?;
    let mut output = Output::new();
    let model = name.map(|name| resolve_model(&name, &options));
    let written = match &model {
        Some(model) if json => output.json_line(model),
        Some(model) => output.line(model),
        None => list(&options, json, &mut output),
    };
    let written = written.and_then(|()| output.flush());
    if model.is_none_or(|model| model.window.or(model.input_cap).is_some()) {
        return unless_failed(written, Exit::Done);
    }
    output
        .say("snugfit: this model's window is not known; to fit for it, pass --window, --budget or --models");
    unless_failed(written, Exit::BadInput)
}

fn list(options: &Options, json: bool, output: &mut Output) -> Result<()> {
    let row = |[name, window, cap, reply, tokenizer, source]: [&str; 6]| {
        format!("{name:<52} {window:>9} {cap:>9} {reply:>9}  {tokenizer:<12} {source}")
    };
    if !json {
        output.line(row(["MODEL", "WINDOW", "INPUT CAP", "OUTPUT", "TOKENIZER", "SOURCE"]))?;
    }
    let listed = known_models().filter(|name| !options.models.contains_key(name));
    for name in options.models.keys().cloned().chain(listed) {
        let model = resolve_model(&name, options);
        if json {
            output.json_line(&model)?;
            continue;
        }
        let [window, cap, reply] = [model.window, model.input_cap, model.output_limit]
            .map(|figure| figure.map_or_else(|| "-".into(), |tokens| tokens.to_string()));
        let source = if model.overridden_by.is_some() { "--models" } else { model.source.unwrap_or("-") };
        output.line(row([&name, &window, &cap, &reply, &model.tokenizer, source]))?;
    }
    Ok(())
}
