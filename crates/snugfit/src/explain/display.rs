//! An explanation in 80 columns, without colour.

use std::fmt::{Display, Formatter, Result};

use super::{ExplainedEntry, Explanation, Fate, Run};
use crate::readable::{Counted, Percent, Thousands, one_line};
use crate::{BeforeAfter, Report, Status};

const COLUMNS: usize = 80;
const BAR: usize = 40;
const LISTED: usize = 12;

impl Explanation {
    /// What became of the request, in a few words.
    pub fn headline(&self) -> String {
        let (requested, tokens) = (Thousands(self.report.requested), Thousands(self.report.tokens));
        match self.report.status {
            Status::Unchanged => format!("Unchanged: {tokens} tokens"),
            Status::Fitted => format!("Fitted: {requested} tokens down to {tokens}"),
            Status::Rejected => format!("Rejected for its findings: {requested} tokens"),
            Status::Overflow => format!("Does not fit: {requested} tokens"),
        }
    }

    /// The tokens that a full bar stands for. It stops at twice the budget, so that the budget stays visible.
    pub fn scale(&self) -> u64 {
        let Report { requested, budget, .. } = self.report;
        requested.clamp(budget, budget.saturating_mul(2)).max(1)
    }

    /// The name and size of each block, and then of the whole. A refused request has nothing `after`.
    pub fn bars(&self) -> impl Iterator<Item = (&'static str, BeforeAfter)> {
        let total = BeforeAfter { before: self.report.requested, after: self.report.tokens };
        let blocks = self.report.blocks.iter().map(|(block, size)| (block.name(), size));
        let sent = |size| if self.refusal.is_some() { BeforeAfter { after: 0, ..size } } else { size };
        blocks.chain([("total", total)]).map(move |(name, size)| (name, sent(size)))
    }

    /// Sentences on what the messages do not show, under headings. None is empty.
    pub fn remarks(&self) -> Vec<(&'static str, Vec<String>)> {
        let mut refusal = Vec::new();
        if let Some(breakdown) = &self.refusal {
            let needed = Thousands(breakdown.needed);
            refusal.push(format!("After every cut that is allowed, it needs {needed} tokens."));
            for (unit, over) in [("bytes", breakdown.bytes), ("images", breakdown.images)] {
                refusal.extend(over.map(|over| {
                    format!(
                        "It needs {} {unit}, and the limit is {}.",
                        Thousands(over.needed),
                        Thousands(over.limit)
                    )
                }));
            }
        }
        let passages =
            self.report.changes.iter().filter(|change| change.at.field == "passages").map(|change| {
                let id = change.id.as_ref().map(|id| format!(" ({})", one_line(id, 40))).unwrap_or_default();
                format!("{}{id}: {}", change.at, Counted(change.before, "token"))
            });
        let remarks = [
            ("Why it is refused", refusal),
            ("What would help", self.refusal.iter().flat_map(|refusal| refusal.remedies.clone()).collect()),
            ("Passages dropped for lack of room", passages.collect()),
            ("Findings", self.report.findings.iter().map(ToString::to_string).collect()),
        ];
        remarks.into_iter().filter(|(_, sentences)| !sentences.is_empty()).collect()
    }

    fn bar(&self, size: BeforeAfter) -> String {
        let cells = |tokens: u64| (tokens as f64 / self.scale() as f64 * BAR as f64).ceil() as usize;
        let (before, after) = (cells(size.before), cells(size.after));
        let fill = |cell| {
            if cell < after {
                '#'
            } else if cell < before {
                '.'
            } else {
                ' '
            }
        };
        let mut bar: String = (0..BAR).map(fill).collect();
        bar.insert(cells(self.report.budget).min(BAR), '|');
        bar.extend((before > BAR).then_some('>'));
        bar.trim_end().into()
    }
}

impl Display for Explanation {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        let Report { budget, model, format, .. } = &self.report;
        write!(f, "{}, for a budget of {}", self.headline(), Thousands(*budget))?;
        write!(f, "\n{}, {format}", one_line(model.as_deref().unwrap_or("unnamed model"), 40))?;
        self.report.demand().iter().try_for_each(|&demand| write!(f, ", demand {}", Percent(demand)))?;

        write!(f, "\n\n{:<14}{:>11}{:>11}  # sent   . not sent   | budget", "Blocks", "before", "after")?;
        for (name, size) in self.bars() {
            write!(
                f,
                "\n  {name:<12}{:>11}{:>11}  {}",
                Thousands(size.before),
                Thousands(size.after),
                self.bar(size)
            )?;
        }

        f.write_str("\n\nLargest")?;
        for item in &self.largest {
            let lead =
                format!("  {:<16}{:>11}  {:<14}", item.at.to_string(), Thousands(item.tokens), item.block);
            write_line(f, &lead, self.excerpt_at(item.at).unwrap_or_default())?;
        }

        let runs = if f.alternate() { self.entries.chunks(1).map(Run).collect() } else { self.runs() };
        write!(f, "\n\n{:<27}{:>10}{:>10}", "Messages", "before", "after")?;
        for run in runs {
            match run.0 {
                [entry] => write_entry(f, &run.label(), entry)?,
                _ => write_run(f, run)?,
            }
        }

        for (heading, sentences) in self.remarks() {
            write!(f, "\n\n{heading}")?;
            let listed = if f.alternate() { sentences.len() } else { LISTED };
            sentences.iter().take(listed).try_for_each(|sentence| write_wrapped(f, sentence))?;
            if sentences.len() > listed {
                write!(f, "\n  and {} more", sentences.len() - listed)?;
            }
        }
        Ok(())
    }
}

fn write_entry(f: &mut Formatter<'_>, label: &str, entry: &ExplainedEntry) -> Result {
    let lead = format!("  {label:<5} {:<9} {}", entry.role, figures(entry.fate, entry.tokens()));
    let shown = entry.before.as_ref().or(entry.after.as_ref());
    write_line(f, &lead, shown.map_or("", |snapshot| &snapshot.excerpt))?;
    write_reason(f, entry.reason)
}

fn write_run(f: &mut Formatter<'_>, run: Run<'_>) -> Result {
    write!(f, "\n  {}: {}", run.label(), Counted(run.0.len() as u64, "message"))?;
    run.parts().iter().try_for_each(|part| {
        write_line(f, &format!("{:>17} {}", Thousands(part.entries), figures(part.fate, part.tokens)), "")?;
        write_reason(f, part.reason)
    })
}

fn figures(fate: Fate, tokens: BeforeAfter) -> String {
    format!("{fate:<10}{:>9}{:>10}  ", Thousands(tokens.before), Thousands(tokens.after))
}

/// The reasons that hold for most messages would bury the others.
fn write_reason(f: &mut Formatter<'_>, reason: &str) -> Result {
    if super::fate::PLAIN_REASONS.contains(&reason) { Ok(()) } else { write!(f, "\n{:18}^ {reason}", "") }
}

/// A line of `lead`, and as much of `text` as there is room for.
fn write_line(f: &mut Formatter<'_>, lead: &str, text: &str) -> Result {
    let line = format!("{lead}{}", one_line(text, COLUMNS.saturating_sub(lead.len())));
    write!(f, "\n{}", line.trim_end())
}

fn write_wrapped(f: &mut Formatter<'_>, sentence: &str) -> Result {
    let mut line = String::from(" ");
    for word in sentence.split_whitespace().map(|word| one_line(word, COLUMNS - 4)) {
        if line.len() + 1 + word.len() > COLUMNS {
            write!(f, "\n{}", std::mem::replace(&mut line, "   ".into()))?;
        }
        line = line + " " + &word;
    }
    write!(f, "\n{line}")
}
