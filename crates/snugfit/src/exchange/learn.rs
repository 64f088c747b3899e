//! What a reply teaches.

use super::{Attempt, Exchange};
use crate::marker::Thousands;
use crate::reply::{Reader, Stop};
use crate::{Block, BudgetSource, Cause, Diagnosis, Finding, FindingKind, Place};

/// Usage under this share of the text that was sent means that some of it was not read.
const SHORTFALL_PERCENT: u64 = 70;
/// Below this many tokens, differences between chat templates explain any gap.
const TELLING_SIZE: u64 = 1000;

impl Exchange {
    /// Learns from a refusal. Gives a finding if the next attempt will differ for it.
    pub(super) fn learn_from_refusal(&mut self, error: &Diagnosis, attempt: &Attempt) -> Option<Finding> {
        let why = match error.cause {
            Cause::Overflow => {
                self.learn_limit(error, attempt)?;
                let limit = error.limit.map(|limit| format!(", with a limit of {}", Thousands(limit)));
                format!(
                    "the provider refused {} tokens as too many{}",
                    Thousands(attempt.report.tokens),
                    limit.unwrap_or_default()
                )
            }
            Cause::StaleThinking => {
                let newest = attempt
                    .facts
                    .newest_thinking
                    .filter(|newest| !self.lesson.stale_thinking.contains(newest))?;
                self.lesson.found_stale(newest);
                "the provider refused earlier thinking as stale".into()
            }
            Cause::BindingUnsupported if attempt.uses_binding => {
                self.lesson.lacks_binding = true;
                "the provider does not take the `block_binding` setting".into()
            }
            _ => return None,
        };
        Some(Finding {
            kind: FindingKind::RefusedUpstream,
            at: Place::field(attempt.facts.history_field()),
            why,
        })
    }

    /// `None` if no shorter input would pass.
    fn learn_limit(&mut self, error: &Diagnosis, attempt: &Attempt) -> Option<()> {
        let (report, facts) = (&attempt.report, &attempt.facts);
        self.lesson.overflows_when_managed |= self.fields.managed_by.is_some();
        // A limit that is already allowed for says that the count was low, not that the window is.
        let is_news =
            |&limit: &u64| error.reply.is_some() || facts.input_limit.is_none_or(|known| limit < known);
        if let Some(limit) = error.limit.filter(is_news) {
            self.lesson.window = Some(limit);
        }
        // Some servers add the reply's room to the size and do not say so.
        let unstated_reply = facts.max_output().filter(|&reply| {
            error
                .requested
                .is_some_and(|size| size.saturating_sub(reply) >= report.tokens - report.tokens / 8)
        });
        let reply = error.reply.or(unstated_reply).unwrap_or(0);
        if let Some(requested) = error.requested {
            self.lesson.counted_more(report.at_most, requested.saturating_sub(reply));
        }
        if error.limit.is_some_and(|limit| reply >= limit) {
            return None;
        }
        // Whatever the figures say, the next attempt must be clearly smaller.
        let next = facts.budget_under(&self.conditions());
        if next.is_none_or(|budget| budget >= report.at_most) {
            let share = if self.retries == 0 { 3 } else { 2 };
            let ceiling = report.at_most * share / 4;
            // A request that is tiny, or mostly room for its reply, may be refused whatever its input. That
            // must not shrink other calls, so the ceiling is kept only once it has helped.
            if report.at_most < TELLING_SIZE.max(facts.max_output().unwrap_or(0)) {
                self.trial.lower_ceiling(ceiling);
            } else {
                self.lesson.lower_ceiling(ceiling);
            }
        }
        Some(())
    }

    pub(super) fn learn_from_success(&mut self, reader: &Reader, attempt: &mut Attempt) {
        self.trial.ceiling.into_iter().for_each(|ceiling| self.lesson.lower_ceiling(ceiling));
        let Attempt { report, facts, .. } = attempt;
        let at = Place::field(facts.history_field());
        report.used = reader.input_tokens();
        let total = report.used.unwrap_or(report.tokens) + reader.output_tokens();
        // A stop for length is the window's doing if the window is full, or the reply's own limit is not reached.
        let is_window_full = facts.window.is_some_and(|window| total >= window - window / 32);
        let is_under_limit =
            facts.max_output().is_some_and(|most| (1..most - most / 8).contains(&reader.output_tokens()));
        if reader.stop == Some(Stop::Window)
            || (reader.stop == Some(Stop::Length) && (is_window_full || is_under_limit))
        {
            let why = format!(
                "the reply stopped at the context window, after {} tokens",
                Thousands(reader.output_tokens())
            );
            report.findings.push(Finding { kind: FindingKind::ReplyCutAtWindow, at, why });
        }

        let Some(used) = report.used else { return };
        // Servers differ most on media and on tool definitions, which some templates leave out.
        let text = report.tokens - report.blocks[Block::Media].after - report.blocks[Block::Tools].after;
        if text >= TELLING_SIZE && used * 100 < text * SHORTFALL_PERCENT && self.fields.managed_by.is_none() {
            let why = format!(
                "{} tokens were sent, and the server reports reading {}",
                Thousands(report.tokens),
                Thousands(used)
            );
            report.findings.push(Finding { kind: FindingKind::TruncatedUpstream, at, why });
            // A server that states its window has no need to have it guessed.
            if self.served_window.is_none() {
                self.lesson.saw_shortfall(report.tokens, used);
            }
        }
        // Content that the provider adds is no fault of the count, and a fixed overhead says little of large requests.
        // Where the provider compacts, its usage also covers the pass that wrote the summary.
        let is_measured = !facts.provider_adds_content
            && self.fields.managed_by.is_none()
            && !report.findings.iter().any(|f| f.kind == FindingKind::UnmeasuredContent);
        let is_large = report.budget_from != BudgetSource::Unknown
            && report.at_most >= TELLING_SIZE.max(report.budget / 4);
        if used > report.at_most && is_measured && is_large {
            self.lesson.counted_more(report.at_most, used);
        }
        self.lesson.saw_usage(used);
    }
}
