//! A summary as people read it, in 80 columns.

use std::fmt::{Display, Formatter, Result};

use super::{Growth, StatsSummary, Totals};
use crate::Block;
use crate::readable::{Counted, Percent, Thousands, cell};

const NAME_COLUMNS: usize = 28;

impl Display for StatsSummary {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        let all = &self.all;
        write!(f, "{:<NAME_COLUMNS$}{:>12}", "Demand (requested / budget)", "calls")?;
        ["p50", "p95", "p99", "max"].iter().try_for_each(|heading| write!(f, "{heading:>10}"))?;
        self.models.iter().try_for_each(|model| write_demand(f, &model.model, &model.totals))?;
        if self.models.len() != 1 {
            write_demand(f, "all models", all)?;
        }
        if all.calls > 0 {
            write_counts(f, "Rungs", all.ladder(), all.calls)?;
        }
        if !all.findings.is_empty() {
            let findings = all.findings.iter().map(|(kind, &calls)| (kind.name(), calls));
            write_counts(f, "Findings", findings, all.calls)?;
        }
        if let Some(growth) = all.growth.filter(|growth| growth.worst.iter().next().is_some()) {
            write!(f, "\n\n{:<NAME_COLUMNS$}{:>12}{:>10}", "Share of the budget", "typical", "worst 1%")?;
            for (block, typical, worst) in growth.blocks() {
                let (typical, worst) = (Percent(typical), Percent(worst));
                let mark = if growth.block == Some(block) { "  <- grew most" } else { "" };
                write!(f, "\n  {block:<26}{typical:>12}{worst:>10}{mark}")?;
            }
            write!(f, "\n\n{growth}")?;
        }
        self.caveats().try_for_each(|caveat| write!(f, "\n{caveat}"))
    }
}

impl StatsSummary {
    /// Sentences on what the figures leave out.
    pub fn caveats(&self) -> impl Iterator<Item = String> {
        [
            ("The percentiles leave out", self.all.unknown_budget, "call", " with no known budget"),
            ("The percentiles leave out", self.invalid, "invalid request", ""),
            ("The count of refusals leaves out", self.unknown_status, "call", " with no known status"),
        ]
        .into_iter()
        .filter(|(_, count, ..)| *count > 0)
        .map(|(start, count, noun, end)| format!("{start} {}{end}.", Counted(count, noun)))
    }
}

impl Growth {
    /// The blocks that are not empty, each with its typical share and its worst.
    pub fn blocks(&self) -> impl Iterator<Item = (Block, f64, f64)> {
        let all = Block::ALL.iter().map(|&block| (block, self.typical[block], self.worst[block]));
        all.filter(|(_, typical, worst)| typical + worst > 0.0)
    }
}

impl Display for Growth {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        let Some(block) = self.block else { return f.write_str("No block grows in the worst calls.") };
        let (typical, worst) = (Percent(self.typical[block]), Percent(self.worst[block]));
        write!(f, "In the worst calls, {block} grows from {typical} of the budget to {worst}.")
    }
}

fn write_demand(f: &mut Formatter<'_>, name: &str, totals: &Totals) -> Result {
    write!(f, "\n  {}{:>12}", cell(name, NAME_COLUMNS - 2), Thousands(totals.calls))?;
    let Some(demand) = totals.demand else { return Ok(()) };
    [demand.p50, demand.p95, demand.p99, demand.max]
        .iter()
        .try_for_each(|&share| write!(f, "{:>10}", Percent(share)))
}

fn write_counts(
    f: &mut Formatter<'_>,
    heading: &str,
    mut counts: impl Iterator<Item = (&'static str, u64)>,
    all: u64,
) -> Result {
    write!(f, "\n\n{heading:<NAME_COLUMNS$}{:>12}{:>10}", "calls", "of all")?;
    counts.try_for_each(|(name, calls)| {
        write!(f, "\n  {name:<26}{:>12}{:>10}", Thousands(calls), Percent(calls as f64 / all as f64))
    })
}
