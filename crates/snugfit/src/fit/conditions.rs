//! What an exchange tells a fit, and what it hears back.

use std::sync::Arc;

use crate::budget::Budget;
use crate::outline::{Head, Outline};
use crate::request::Request;
use crate::{BudgetSource, Finding, FindingKind, Options, Place};

/// What is known of the server, beyond the caller's options. By default, nothing.
#[derive(Clone, Debug, Default)]
pub(crate) struct Conditions {
    /// The window that the server says it serves.
    pub served_window: Option<u64>,
    /// Limits that refusals have taught. They lower even a budget that the caller gave.
    pub learned_window: Option<u64>,
    pub ceiling: Option<u64>,
    pub percent: Option<u64>,
    /// Whether an unknown window means no budget, rather than an error.
    pub may_lack_window: bool,
    /// Whether the request is only measured, and never cut or rejected.
    pub only_observes: bool,
    /// The field that asks the provider to manage the context. Only the caller's own limits then hold.
    pub managed_by: Option<&'static str>,
    /// Thinking goes, up to the newest that has one of these digests.
    pub stale_thinking: Vec<u64>,
    /// Whether the provider can be asked to drop stale thinking itself.
    pub provider_drops_thinking: bool,
}

impl Conditions {
    /// The number of items whose thinking is known to be stale.
    pub fn stale_items(&self, outline: &Outline) -> usize {
        let is_stale = |thinking: u64| self.stale_thinking.contains(&thinking);
        let items = if self.stale_thinking.is_empty() { &[] } else { &outline.items[..] };
        items.iter().rposition(|item| item.extras.thinking.is_some_and(is_stale)).map_or(0, |index| index + 1)
    }

    /// A finding for a request of `at_most` tokens that goes out with no budget, or over it.
    pub fn why_unlimited(&self, head: &Head, budget: Budget, at_most: u64) -> Option<Finding> {
        let (kind, field, why) = match self.managed_by {
            _ if budget.source == BudgetSource::Unknown => (
                FindingKind::UnknownWindow,
                "model",
                "the model's window is not known, so there is no budget",
            ),
            _ if budget.is_enforced || at_most <= budget.tokens => return None,
            Some(field) if !self.only_observes => (
                FindingKind::OverBudget,
                field,
                "the request asks the provider to manage its context, so it is not held to the budget",
            ),
            _ => (
                FindingKind::OverBudget,
                head.format.wire().history_field(),
                "snugfit only observes, so the request was not cut",
            ),
        };
        Some(Finding { kind, at: Place::field(field), why: why.into() })
    }
}

/// What it takes to make sense of the reply to a request.
pub(crate) struct Facts {
    head: Arc<Head>,
    /// Those that bear on the budget.
    options: Options,
    /// The window that the budget came from, and the most input that it allows for.
    pub window: Option<u64>,
    pub input_limit: Option<u64>,
    pub newest_thinking: Option<u64>,
    pub provider_adds_content: bool,
}

impl Facts {
    pub fn of(request: &Request<'_, '_>, conditions: &Conditions) -> Self {
        let (head, options) = (&request.outline.head, &*request.options);
        let limits = head.resolved.limits;
        let given =
            [options.window, head.served_window.or(conditions.served_window), conditions.learned_window];
        let given = given.into_iter().flatten().min();
        Self {
            head: head.clone(),
            options: Options { budget: options.budget, window: options.window, ..Options::default() },
            window: given.or(limits.window),
            input_limit: given.or(limits.input_cap).or(limits.window).filter(|_| options.budget.is_none()),
            newest_thinking: request.outline.items.iter().rev().find_map(|item| item.extras.thinking),
            provider_adds_content: head.has_built_in_tools,
        }
    }

    pub fn history_field(&self) -> &'static str {
        self.head.format.wire().history_field()
    }

    pub fn max_output(&self) -> Option<u64> {
        self.head.max_output
    }

    /// The budget that the same request would have under other conditions, if any.
    pub fn budget_under(&self, conditions: &Conditions) -> Option<u64> {
        let budget = Budget::new(&self.head, &self.options, conditions).ok()?;
        (budget.source != BudgetSource::Unknown).then_some(budget.tokens)
    }
}
