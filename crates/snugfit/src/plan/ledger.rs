//! What each step weighs in full, cleared and dropped, as prefix sums.

use std::collections::BTreeMap;
use std::ops::Range;

use super::steps::{Hold, Step, Steps};
use crate::model::Retention;
use crate::outline::{Item, Outline, ReasoningKind, Role, ToolResult, runs};
use crate::size::Weight;

/// A stub lists a result's ids and paths in a fifth of its size, up to this many tokens.
const NAMES_DIVISOR: u64 = 5;
const MOST_FOR_NAMES: u64 = 600;
/// That room is kept even for a result that names nothing, so it is at most this share of a small budget.
const NAMES_BUDGET_SHARE: f64 = 0.075;

/// Sums over the steps before some step.
#[derive(Clone, Copy, Default)]
pub(super) struct Sums {
    /// With the caps given so far, and without reasoning.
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
    /// How many results clearing turns into stubs.
    pub stubs: u64,
}

/// The limits put on a step while it was the newest. They stay with it.
#[derive(Clone, Copy, Default)]
pub(super) struct Caps {
    /// On each of its results.
    pub results: Option<Weight>,
    /// On its request.
    pub request: Option<Weight>,
    /// How many of its request's search results stay.
    pub passages: Option<usize>,
}

pub(super) struct Ledger<'a> {
    pub outline: &'a Outline,
    pub steps: &'a Steps,
    /// By step. Few have any.
    caps: BTreeMap<usize, Caps>,
    /// One more than there are steps so far.
    pub sums: Vec<Sums>,
    /// By position of the drop cursor, the weight of the steps before it that calls still tie to
    /// later ones. Empty if no call spans steps.
    tied: Vec<Weight>,
    /// By step, the weight of the earlier steps in the group that it ends. Empty likewise.
    released: Vec<Weight>,
    most_for_names: u64,
}

impl<'a> Ledger<'a> {
    pub fn new(outline: &'a Outline, steps: &'a Steps, budget: Weight) -> Self {
        let most_for_names = budget.share(NAMES_BUDGET_SHARE).tokens.min(MOST_FOR_NAMES);
        let mut sums = Vec::with_capacity(steps.steps.len() + 1);
        sums.push(Sums::default());
        let mut ledger = Self {
            outline,
            steps,
            caps: BTreeMap::new(),
            sums,
            tied: Vec::new(),
            released: Vec::new(),
            most_for_names,
        };
        if steps.steps.iter().any(|step| step.tied_until > 0) {
            (ledger.tied, ledger.released) = ledger.tied_weights();
        }
        ledger
    }

    fn tied_weights(&self) -> (Vec<Weight>, Vec<Weight>) {
        let steps = &self.steps.steps;
        let mut released = vec![Weight::default(); steps.len()];
        let mut held = vec![Weight::default()];
        for (number, step) in steps.iter().enumerate() {
            let mut weight = held[number] - released[number];
            if step.tied_until > number {
                let staying = Self::staying(self.add(Sums::default(), step, Caps::default()));
                weight += staying;
                if let Some(released) = released.get_mut(step.tied_until) {
                    *released += staying;
                }
            }
            held.push(weight);
        }
        (held, released)
    }

    /// What it adds to keep, cleared, a step with these sums that would otherwise be dropped.
    fn staying(step: Sums) -> Weight {
        step.cleared - step.dropped + Weight { tokens: step.attached_reasoning, ..Weight::default() }
    }

    /// The same for a step and all that are tied to it. The last of them must have been pushed.
    pub fn group_weight(&self, number: usize) -> Weight {
        let last = self.step(number).group(number);
        let earlier = self.released.get(last).copied().unwrap_or_default();
        earlier + Self::staying(self.sums[last + 1]) - Self::staying(self.sums[last])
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
        self.sums.len() - 2
    }

    /// The sums over all steps so far.
    pub fn total(&self) -> &Sums {
        &self.sums[self.sums.len() - 1]
    }

    pub fn caps(&self, number: usize) -> Caps {
        self.caps.get(&number).copied().unwrap_or_default()
    }

    /// Adds the next step.
    pub fn push(&mut self) {
        let number = self.sums.len() - 1;
        self.sums.push(self.add(*self.total(), self.step(number), self.caps(number)));
    }

    /// Changes the caps on the newest step.
    pub fn cap_newest(&mut self, change: impl FnOnce(&mut Caps)) {
        change(self.caps.entry(self.newest()).or_default());
        self.sums.pop();
        self.push();
    }

    fn add(&self, mut sums: Sums, step: &Step, caps: Caps) -> Sums {
        let stub = self.outline.head.slots.stub;
        for run in runs(&self.outline.head.pricer, self.items(&step.items).map(|(_, item)| item)) {
            let tokens = run.framing.at_most;
            sums.full.tokens += tokens;
            sums.cleared.tokens += tokens;
            if step.hold != Hold::Free || run.role == Role::Instruction {
                sums.dropped.tokens += tokens;
            }
        }
        for (index, item) in self.items(&step.items) {
            let batched = item.results.iter().map(|result| step.weigh(result) - result.cost.weight);
            let mut full = item.weight + batched.sum();
            let mut cleared = full;
            if step.hold != Hold::Pinned {
                for (position, result) in item.cuttable_results() {
                    let whole = step.weigh(result);
                    let capped = caps.results.map_or(whole, |cap| whole.min(cap));
                    full = full - (whole - capped);
                    let stub = self.stub(index, position, result);
                    cleared = cleared - (whole - capped.min(stub));
                    sums.stubs += u64::from(!whole.fits(stub));
                }
                if !item.extras.passages.is_empty() {
                    let all = self.passages_weight(item, usize::MAX);
                    let kept = caps.passages.filter(|_| step.request == Some(index)).unwrap_or(usize::MAX);
                    full = full - all + self.passages_weight(item, kept);
                    cleared = cleared - all + self.passages_weight(item, 0);
                }
                if let Some(limit) = caps.request.filter(|_| step.request == Some(index)) {
                    full = full - (item.input().weight - limit);
                    cleared = cleared - (item.input().weight - limit);
                } else if self.steps.task != Some(index) {
                    cleared = cleared - self.media_saving(item);
                }
            }
            let mut constant = Weight::default();
            if self.clearing_removes_reasoning(step, item) {
                sums.removable_reasoning += item.extras.reasoning.weight.tokens;
                if item.reasoning_kind == ReasoningKind::Alone {
                    constant = stub;
                }
            } else if step.hold == Hold::Free {
                sums.attached_reasoning += item.extras.reasoning.weight.tokens;
            } else {
                constant.tokens = item.extras.reasoning.weight.tokens;
            }
            sums.full += full + constant;
            sums.cleared += cleared + constant;
            if step.hold != Hold::Free || self.steps.outlives_step(index, item) {
                sums.dropped += cleared + constant;
            } else if !item.words.is_zero() {
                sums.quotes += self.quote_weight(item.words.weight).tokens;
            }
        }
        sums
    }

    /// The room for a cleared result's stub.
    pub fn stub(&self, index: usize, position: usize, result: &ToolResult) -> Weight {
        if result.is_stub
            || (!self.steps.uncleared.is_empty() && self.steps.uncleared.contains(&(index, position)))
        {
            return result.batched_weight();
        }
        let for_names = (result.cost.weight.tokens / NAMES_DIVISOR).min(self.most_for_names);
        self.outline.head.slots.stub + Weight::text(for_names)
    }

    /// The weight of an item's first `count` search results, and of the marker for any others.
    pub fn passages_weight(&self, item: &Item, count: usize) -> Weight {
        let marker =
            if count < item.extras.passages.len() { self.outline.head.slots.stub } else { Weight::default() };
        marker
            + item.extras.passages[..count.min(item.extras.passages.len())]
                .last()
                .map(|&(_, sum)| sum)
                .unwrap_or_default()
    }

    /// How many of an item's search results fit `room`.
    pub fn passages_within(&self, item: &Item, room: Weight) -> usize {
        if self.passages_weight(item, usize::MAX).fits(room) {
            return item.extras.passages.len();
        }
        let marker = self.passages_weight(item, 0);
        item.extras.passages.partition_point(|&(_, sum)| (marker + sum).fits(room))
    }

    /// What it saves to replace a user's media with stubs.
    pub fn media_saving(&self, item: &Item) -> Weight {
        let stubs = self.outline.head.slots.stub.share(item.extras.media_parts as f64);
        if stubs.tokens < item.extras.media.weight.tokens {
            item.extras.media.weight - stubs
        } else {
            Weight::default()
        }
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
