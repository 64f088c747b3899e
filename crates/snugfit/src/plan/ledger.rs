//! What each step weighs in full, cleared and dropped, as prefix sums.

use std::ops::Range;

use super::steps::{Hold, Step, Steps};
use crate::model::Retention;
use crate::outline::{Item, Outline, ReasoningKind, Role, ToolResult, runs};
use crate::size::Weight;

/// Sums over the steps before some step.
#[derive(Clone, Copy, Default)]
pub(super) struct Sums {
    /// With the limits given so far, and without reasoning.
    pub full: Weight,
    /// With stubs for results and media.
    pub cleared: Weight,
    /// What stays when the steps are dropped.
    pub dropped: Weight,
    /// The tokens of reasoning that clearing removes, and of that which goes only with its step.
    pub removable_reasoning: u64,
    pub attached_reasoning: u64,
    /// The tokens it would take to quote the users' words.
    pub quotes: u64,
}

/// The limits put on a step while it was the newest. They stay with it.
#[derive(Clone, Copy, Default)]
pub(super) struct Limits {
    /// On each of its results.
    pub results: Option<Weight>,
    /// On its request.
    pub request: Option<Weight>,
}

pub(super) struct Ledger<'a> {
    pub outline: &'a Outline,
    pub steps: &'a Steps,
    pub limits: Vec<Limits>,
    /// One more than there are steps so far.
    pub sums: Vec<Sums>,
    /// By position of the drop cursor, the weight of the steps before it that calls still tie to
    /// later ones. Empty if no call spans steps.
    tied: Vec<Weight>,
}

impl<'a> Ledger<'a> {
    pub fn new(outline: &'a Outline, steps: &'a Steps) -> Self {
        let count = steps.steps.len();
        let mut sums = Vec::with_capacity(count + 1);
        sums.push(Sums::default());
        let mut ledger = Self { outline, steps, limits: Vec::with_capacity(count), sums, tied: Vec::new() };
        if steps.steps.iter().any(|step| step.tied_until > 0) {
            ledger.tied = ledger.tied_weights();
        }
        ledger
    }

    fn tied_weights(&self) -> Vec<Weight> {
        let steps = &self.steps.steps;
        let mut released = vec![Weight::default(); steps.len()];
        let mut held = vec![Weight::default()];
        for (number, step) in steps.iter().enumerate() {
            let mut weight = held[number] - released[number];
            if step.tied_until > number {
                let staying = Self::staying(self.add(Sums::default(), step, Limits::default()));
                weight += staying;
                if let Some(released) = released.get_mut(step.tied_until) {
                    *released += staying;
                }
            }
            held.push(weight);
        }
        held
    }

    /// What it adds to keep, cleared, a step with these sums that would otherwise be dropped.
    fn staying(step: Sums) -> Weight {
        step.cleared - step.dropped + Weight { tokens: step.attached_reasoning, ..Weight::default() }
    }

    pub fn staying_weight(&self, number: usize) -> Weight {
        Self::staying(self.add(Sums::default(), self.step(number), self.limits[number]))
    }

    pub fn tied_weight(&self, cursor: usize) -> Weight {
        self.tied.get(cursor).copied().unwrap_or_default()
    }

    pub fn step(&self, number: usize) -> &'a Step {
        &self.steps.steps[number]
    }

    pub fn item(&self, index: usize) -> &'a Item {
        &self.outline.items[index]
    }

    pub fn items(&self, range: &Range<usize>) -> impl Iterator<Item = (usize, &'a Item)> + use<'a> {
        range.clone().zip(self.outline.items[range.clone()].iter().map(|item| &**item))
    }

    /// The number of the newest step.
    pub fn newest(&self) -> usize {
        self.limits.len() - 1
    }

    /// The sums over all steps so far.
    pub fn total(&self) -> &Sums {
        &self.sums[self.limits.len()]
    }

    pub fn push(&mut self, limits: Limits) {
        let sums = self.add(*self.total(), self.step(self.limits.len()), limits);
        self.sums.push(sums);
        self.limits.push(limits);
    }

    /// Changes the limits on the newest step.
    pub fn limit_newest(&mut self, change: impl FnOnce(&mut Limits)) {
        self.sums.pop();
        let mut limits = self.limits.pop().unwrap_or_default();
        change(&mut limits);
        self.push(limits);
    }

    fn add(&self, mut sums: Sums, step: &Step, limits: Limits) -> Sums {
        let stub = self.outline.head.slots.stub;
        for run in runs(self.items(&step.items).map(|(_, item)| item)) {
            let tokens = self.outline.head.pricer.run(run).at_most;
            sums.full.tokens += tokens;
            sums.cleared.tokens += tokens;
            if step.hold != Hold::Free || run.role == Role::Instruction {
                sums.dropped.tokens += tokens;
            }
        }
        for (index, item) in self.items(&step.items) {
            let (mut full, mut cleared) = (item.weight, item.weight);
            if step.hold != Hold::Pinned {
                for result in self.cuttable_results(item) {
                    let whole = result.cost.weight;
                    let capped = limits.results.map_or(whole, |cap| whole.min(cap));
                    full = full - (whole - capped);
                    cleared = cleared - (whole - capped.min(self.stub(result)));
                }
                if let Some(limit) = limits.request.filter(|_| step.request == Some(index)) {
                    full = full - (item.input().weight - limit);
                    cleared = cleared - (item.input().weight - limit);
                } else if self.steps.task != Some(index) {
                    cleared = cleared - self.media_saving(item);
                }
            }
            let mut constant = Weight::default();
            if self.clearing_removes_reasoning(step, item) {
                sums.removable_reasoning += item.reasoning.weight.tokens;
                if item.reasoning_kind == ReasoningKind::Alone {
                    constant = stub;
                }
            } else if step.hold == Hold::Free {
                sums.attached_reasoning += item.reasoning.weight.tokens;
            } else {
                constant.tokens = item.reasoning.weight.tokens;
            }
            sums.full += full + constant;
            sums.cleared += cleared + constant;
            if step.hold != Hold::Free || item.role == Role::Instruction {
                sums.dropped += cleared + constant;
            } else if !item.words.is_zero() {
                sums.quotes += self.quote_weight(item.words.weight).tokens;
            }
        }
        sums
    }

    pub fn cuttable_results(&self, item: &'a Item) -> impl Iterator<Item = &'a ToolResult> + use<'a> {
        item.results.iter().filter(|result| !result.fixed)
    }

    /// The room for a cleared result's stub.
    pub fn stub(&self, _result: &ToolResult) -> Weight {
        self.outline.head.slots.stub
    }

    /// What it saves to replace a user's media with stubs.
    pub fn media_saving(&self, item: &Item) -> Weight {
        let stubs = self.outline.head.slots.stub.percent(100 * item.media_parts);
        if stubs.tokens < item.media.weight.tokens { item.media.weight - stubs } else { Weight::default() }
    }

    pub fn quote_weight(&self, words: Weight) -> Weight {
        words + self.outline.head.slots.label
    }

    pub fn clearing_removes_reasoning(&self, step: &Step, item: &Item) -> bool {
        let is_bound = self.outline.head.pricer.model.reasoning == Retention::BoundToPrefix;
        match item.reasoning_kind {
            // The provider would refuse it, so not even a pin keeps it.
            ReasoningKind::Removable | ReasoningKind::Alone if is_bound => true,
            ReasoningKind::Removable => step.hold != Hold::Pinned,
            _ => false,
        }
    }
}
