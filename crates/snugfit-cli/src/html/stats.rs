//! The page of `snugfit stats`.

use maud::{Html, html};
use snugfit::readable::{Counted, Percent, Thousands, one_line};
use snugfit::{Distribution, Growth, Percentiles, StatsSummary, Totals};

use super::{bar, bar_legend, charts, frame, tile};
use crate::trend::Trend;

/// The demand from which on a figure is highlighted.
const NEAR: f64 = 0.9;

pub(crate) fn page(
    summary: &StatsSummary,
    distribution: &Distribution,
    trend: &Trend,
    notices: &[String],
) -> Html {
    let all = &summary.all;
    let content = html! {
        @if let Some(demand) = all.demand {
            div.tiles { @for (name, demand) in named(demand) { (tile(name, Percent(demand), demand >= NEAR)) } }
            div.pair {
                section { h2 { "Distribution" } (charts::histogram(distribution, demand)) }
                section { h2 { "Trend" } (charts::trend(trend)) }
            }
        }
        @if let Some(growth) = &all.growth { (blocks(growth)) }
        @if all.calls > 0 {
            (models(summary))
            div.pair {
                (counts("Rungs", all.ladder().collect(), all))
                (counts("Findings", all.findings.iter().map(|(kind, &calls)| (kind.name(), calls)).collect(), all))
            }
        }
        p.muted { "Demand is the tokens requested, as a share of the budget. Refused calls count too." }
        @for remark in summary.caveats().chain(notices.iter().cloned()) { p.muted { (remark) } }
    };
    frame("stats", &format!("Demand in {}", Counted(all.calls, "call")), content)
}

fn named(demand: Percentiles) -> [(&'static str, f64); 4] {
    [("p50", demand.p50), ("p95", demand.p95), ("p99", demand.p99), ("max", demand.max)]
}

fn blocks(growth: &Growth) -> Html {
    let full = growth.blocks().map(|(_, _, worst)| worst).fold(1.0, f64::max).min(2.0);
    html! { section {
        h2 { (growth) }
        table {
            tr { th { "Share of the budget" } th { "typical" } th { "worst 1%" } (bar_legend("worst", "typical")) }
            @for (block, typical, worst) in growth.blocks() {
                tr.strong[growth.block == Some(block)] {
                    td { (block) } td { (Percent(typical)) } td { (Percent(worst)) }
                    td.wide { (bar(worst / full, typical / full, 1.0 / full)) }
                }
            }
        }
    } }
}

fn models(summary: &StatsSummary) -> Html {
    html! { section {
        h2 { "Models" }
        table {
            tr { @for heading in ["Model", "calls", "p50", "p95", "p99", "max", "grows most"] { th { (heading) } } }
            @for model in &summary.models {
                tr {
                    td { (one_line(&model.model, 80)) }
                    td { (Thousands(model.totals.calls)) }
                    @if let Some(demand) = model.totals.demand {
                        @for (_, demand) in named(demand) { td.alarming[demand >= NEAR] { (Percent(demand)) } }
                        td { (model.totals.growth.and_then(|growth| growth.block).map_or("none", |block| block.name())) }
                    } @else {
                        td.muted colspan="5" { "no known budget" }
                    }
                }
            }
        }
    } }
}

fn counts(heading: &str, counts: Vec<(&str, u64)>, all: &Totals) -> Html {
    html! { section {
        h2 { (heading) }
        @if counts.is_empty() { p.muted { "None." } } @else {
            table {
                tr { th {} th { "calls" } th { "of all" } }
                @for (name, calls) in counts {
                    tr { td { (name) } td { (Thousands(calls)) } td { (Percent(calls as f64 / all.calls as f64)) } }
                }
            }
        }
    } }
}
