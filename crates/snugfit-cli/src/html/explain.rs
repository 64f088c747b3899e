//! The page of `snugfit explain`.

use maud::{Html, html};
use snugfit::readable::{Counted, Percent, Thousands, one_line, printable};
use snugfit::{ExplainedEntry, Explanation, Run, Snapshot};

use super::{bar, bar_legend, frame, tile};

pub(crate) fn page(explanation: &Explanation) -> Html {
    let (report, is_refused) = (&explanation.report, explanation.refusal.is_some());
    let share = |tokens: u64| tokens as f64 / explanation.scale() as f64;
    let content = html! {
        p.muted { (one_line(report.model.as_deref().unwrap_or("unnamed model"), 80)) ", " (report.format) }
        div.tiles {
            (tile("budget", Thousands(report.budget), false))
            (tile("requested", Thousands(report.requested), false))
            @if let Some(demand) = report.demand() { (tile("demand", Percent(demand), demand > 1.0)) }
            (tile("sent", Thousands(if is_refused { 0 } else { report.tokens }), is_refused))
        }
        @for (heading, sentences) in explanation.remarks() {
            section { h2 { (heading) } ul { @for sentence in sentences { li { (sentence) } } } }
        }
        section {
            h2 { "Blocks" }
            table {
                tr { th {} th { "before" } th { "after" } (bar_legend("not sent", "sent")) }
                @for (name, size) in explanation.bars() {
                    tr.strong[name == "total"] {
                        td { (name) } td { (Thousands(size.before)) } td { (Thousands(size.after)) }
                        td.wide { (bar(share(size.before), share(size.after), share(report.budget))) }
                    }
                }
            }
        }
        section {
            h2 { "Largest" }
            table {
                @for item in &explanation.largest {
                    tr {
                        td { (item.at) } td { (Thousands(item.tokens)) } td { (item.block) }
                        td.wide.start { (one_line(explanation.excerpt_at(item.at).unwrap_or_default(), 80)) }
                    }
                }
            }
        }
        section {
            div.sides { h2 { "Before" } h2 { "After" } }
            @for run in explanation.runs() {
                @if let [only] = run.0 { (entry(only)) } @else { (folded(run)) }
            }
        }
    };
    frame("explain", &explanation.headline(), content)
}

fn folded(run: Run<'_>) -> Html {
    html! { details {
        summary {
            b { (run.label()) ": " (Counted(run.0.len() as u64, "message")) }
            @for part in run.parts() {
                span.part {
                    span class={ "fate " (part.fate) } { (Thousands(part.entries)) " " (part.fate) }
                    span.muted { (Thousands(part.tokens.before)) " → " (Counted(part.tokens.after, "token")) ": " (part.reason) }
                }
            }
        }
        @for member in run.0 { (entry(member)) }
    } }
}

fn entry(entry: &ExplainedEntry) -> Html {
    let size = |snapshot: &Snapshot| html! { span.muted.size { (Counted(snapshot.tokens, "token")) } };
    html! { div.sides {
        div.message.absent[entry.before.is_none()] {
            @if let Some((index, before)) = entry.index.zip(entry.before.as_ref()) {
                p { b { (index) " " (entry.role) } (size(before)) }
                (excerpt(before))
            }
        }
        div.message.absent[entry.after.is_none()] {
            p {
                span class={ "fate " (entry.fate) } { (entry.fate) }
                span.muted { (entry.reason) }
                @if let Some(after) = &entry.after { (size(after)) }
            }
            @if let Some(after) = &entry.after { (excerpt(after)) }
        }
    } }
}

fn excerpt(snapshot: &Snapshot) -> Html {
    let visible = |line: &str| line.replace('\t', "    ").chars().map(printable).collect::<String>();
    html! { pre {
        @for line in snapshot.excerpt.lines().map(visible) {
            @match line.find("[snugfit:") {
                Some(marker) => { (line[..marker]) mark { (line[marker..]) } },
                None => (line),
            }
            "\n"
        }
    } }
}
