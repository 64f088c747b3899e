//! Reports as people read them.

use std::fmt::{Display, Formatter, Result};

use super::{BudgetSource, Change, Count, Finding, Report, Status};
use crate::marker::{Counted, Thousands};
use crate::{ContextOverflow, Rejection};

/// More changes or findings than this are summed up.
const LISTED: usize = 12;

impl Display for Report {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        let (requested, tokens) = (Thousands(self.requested), Thousands(self.tokens));
        match self.status {
            Status::Unchanged => write!(f, "Unchanged: {tokens} tokens")?,
            Status::Fitted => write!(f, "Fitted: {requested} tokens down to {tokens}")?,
            Status::Rejected => write!(f, "Rejected for its findings: {requested} tokens")?,
            Status::Overflow => write!(f, "Does not fit: {requested} tokens")?,
        }
        write!(f, "{}, for a budget of {}", AtMost(self.tokens, self.at_most), Thousands(self.budget))?;
        match self.budget_from {
            BudgetSource::Budget => {}
            BudgetSource::Models => f.write_str(" from the `models` option")?,
            BudgetSource::Learned => f.write_str(" from the provider's replies")?,
            BudgetSource::Unknown => f.write_str(", as the window is not known")?,
            source => write!(f, " from the {source}")?,
        }
        write!(f, " ({}, {})", self.model.as_deref().unwrap_or("unnamed model"), self.format)?;
        for (block, size) in self.blocks.iter() {
            write!(f, "\n  {block:<14}{:>11}", Thousands(size.before))?;
            if size.after != size.before {
                write!(f, " -> {}", Thousands(size.after))?;
            }
        }
        write_changes(f, &self.changes)?;
        write_findings(f, &self.findings)
    }
}

impl Display for Count {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        write!(f, "{} tokens{}", Thousands(self.tokens), AtMost(self.tokens, self.at_most))?;
        write!(f, " ({}, {})", self.model.as_deref().unwrap_or("unnamed model"), self.format)?;
        self.blocks
            .iter()
            .try_for_each(|(block, tokens)| write!(f, "\n  {block:<14}{:>11}", Thousands(tokens)))?;
        write_findings(f, &self.findings)
    }
}

impl Display for ContextOverflow {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        write!(f, "{}", self.report)?;
        write!(
            f,
            "\nAfter every cut that is allowed, it needs {} tokens.",
            Thousands(self.breakdown.needed)
        )?;
        for (unit, over) in [("bytes", self.breakdown.bytes), ("images", self.breakdown.images)] {
            if let Some(over) = over {
                let (needed, limit) = (Thousands(over.needed), Thousands(over.limit));
                write!(f, "\nIt is over the limit on {unit}: it needs {needed}, and the limit is {limit}.")?;
            }
        }
        f.write_str("\nLargest:")?;
        for item in &self.breakdown.largest {
            write!(f, "\n  {:<18}{:>11}  {}", item.at.to_string(), Thousands(item.tokens), item.block)?;
        }
        f.write_str("\nWhat would help:")?;
        self.breakdown.remedies.iter().try_for_each(|remedy| write!(f, "\n  {remedy}"))
    }
}

impl Display for Rejection {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        self.report.fmt(f)
    }
}

impl Display for Change {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        write!(
            f,
            "{:<20}{:<20}{:>9} -> {}",
            self.kind,
            self.at.to_string(),
            Thousands(self.before),
            Thousands(self.after)
        )?;
        self.id.iter().try_for_each(|id| write!(f, "  {id:?}"))
    }
}

impl Display for Finding {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        write!(f, "{} at {}: {}", self.kind, self.at, self.why)
    }
}

/// The upper bound, where it differs from the estimate.
struct AtMost(u64, u64);

impl Display for AtMost {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        if self.0 == self.1 { Ok(()) } else { write!(f, " (at most {})", Thousands(self.1)) }
    }
}

fn write_changes(f: &mut Formatter<'_>, changes: &[Change]) -> Result {
    if changes.is_empty() {
        return Ok(());
    }
    f.write_str("\nChanges:")?;
    if changes.len() <= LISTED {
        return changes.iter().try_for_each(|change| write!(f, "\n  {change}"));
    }
    for &kind in super::ChangeKind::ALL {
        let of_kind: Vec<&Change> = changes.iter().filter(|change| change.kind == kind).collect();
        match of_kind[..] {
            [] => {}
            [only] => write!(f, "\n  {only}")?,
            _ => {
                let places = Counted(of_kind.len() as u64, "place").to_string();
                let before = Thousands(of_kind.iter().map(|change| change.before).sum());
                let after = Thousands(of_kind.iter().map(|change| change.after).sum());
                write!(f, "\n  {kind:<20}{places:<20}{before:>9} -> {after}")?;
            }
        }
    }
    Ok(())
}

fn write_findings(f: &mut Formatter<'_>, findings: &[Finding]) -> Result {
    if !findings.is_empty() {
        f.write_str("\nFindings:")?;
    }
    findings.iter().take(LISTED).try_for_each(|finding| write!(f, "\n  {finding}"))?;
    if findings.len() > LISTED { write!(f, "\n  and {} more", findings.len() - LISTED) } else { Ok(()) }
}
