//! Self-contained pages. The templates escape every value, and a page's policy forbids scripts and requests.

mod charts;
pub(crate) mod explain;
pub(crate) mod stats;

use std::fmt::Display;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use maud::{DOCTYPE, Html, html};

use crate::input::Input;
use crate::output::cannot_write;

pub(crate) fn check_target(target: Option<&Path>, input: &Input) -> Result<()> {
    let is_input = target.is_some_and(|target| input.is_file(target));
    ensure!(!is_input, "--html would overwrite {}; name another file", input.name());
    Ok(())
}

pub(crate) fn write(path: &Path, page: Html) -> Result<()> {
    std::fs::write(path, page.into_string()).with_context(|| cannot_write(path))
}

fn frame(command: &str, headline: &str, content: Html) -> Html {
    html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'";
                meta name="viewport" content="width=device-width, initial-scale=1";
                title { (headline) " · snugfit " (command) }
                style { (Html::from_already_escaped_const(include_str!("page.css"))) }
            }
            body {
                header { p.muted { "snugfit " (command) } h1 { (headline) } }
                main { (content) }
            }
        }
    }
}

fn tile(label: &str, figure: impl Display, is_alarming: bool) -> Html {
    html! { div.tile.alarming[is_alarming] { span.muted { (label) } strong { (figure) } } }
}

/// A bar of two lengths, one over the other, with a line at the budget. All are shares of its full length.
fn bar(light: f64, solid: f64, budget: f64) -> Html {
    let css = |property, share: f64| format!("{property}:{:.2}%", 100.0 * share.min(1.0));
    html! {
        div.bar.runs-on[light > 1.0] aria-hidden="true" {
            i.light style=(css("width", light)) {}
            i.solid style=(css("width", solid)) {}
            i.budget style=(css("left", budget)) {}
        }
    }
}

fn bar_legend(light: &str, solid: &str) -> Html {
    html! { th.legend { i.solid {} (solid) i.light {} (light) i.budget {} "budget" } }
}
