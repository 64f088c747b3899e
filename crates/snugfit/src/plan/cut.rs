//! Rung 2: moving the two cursors, and sizing the note.

use super::Quote;
use super::replay::{Cut, Replay, Request, Survival};
use super::steps::Hold;
use crate::size::Weight;

/// This share of what a cut leaves is kept as recent steps in full, while older ones are cleared.
const RECENT_SHARE: f64 = 0.35;
/// However large the newest step is, the steps before it get this much of their usual share of
/// what it leaves.
const BESIDE_NEWEST_SHARE: f64 = 5.0 / 6.0;
/// The ids and paths in dropped calls get this share of the room, up to so many tokens.
const RECALL_SHARE: f64 = 0.08;
const MOST_FOR_RECALL: u64 = 1000;

/// What a cut may keep beyond what it must.
#[derive(Clone, Copy, Default)]
struct Allowance {
    /// For the current request's search results.
    passages: Weight,
    has_summary: bool,
    /// For the ids and paths in dropped calls.
    recall: Weight,
    /// For the users' earlier messages.
    quotes: Weight,
}

impl Replay<'_> {
    /// Clears, then drops, until the history is well within its room.
    pub(super) fn cut_history(&mut self) {
        let (newest, room) = (self.ledger.newest(), self.room());
        let (sums, total) = (&self.ledger.sums, self.ledger.total());
        let newest_weight = (total.full - sums[newest].full) - (total.dropped - sums[newest].dropped);
        let beside_newest =
            newest_weight + (room - newest_weight).share(self.policy.history_share * BESIDE_NEWEST_SHARE);
        let goal = self.budget - (room - room.share(self.policy.history_share).max(beside_newest));
        let deepest = self.deepest_cut();
        let allowance = self.allowance(self.budget - self.weight_after(&deepest));

        let mut cut = self.cut_at(self.cut.dropped, self.cut.cleared, allowance);
        let is_recent = |step: usize| {
            (total.full - sums[step].full).fits(room.share(self.policy.history_share * RECENT_SHARE))
        };
        while cut.cleared < newest && !self.weight_after(&cut).fits(goal) && !is_recent(cut.cleared) {
            cut = self.cut_at(cut.dropped, cut.cleared + 1, allowance);
        }
        let only_cleared = cut;
        while cut.dropped < newest && !self.weight_after(&cut).fits(goal) {
            cut = self.cut_at(cut.dropped + 1, cut.cleared, allowance);
        }
        // A note can outweigh the little that it replaces.
        if self.weight_after(&only_cleared).fits(self.weight_after(&cut)) {
            cut = only_cleared;
        }
        if !self.weight_after(&cut).fits(self.budget) {
            cut = self.cut_at(deepest.dropped, deepest.cleared, allowance);
        }
        self.commit(cut);
    }

    /// Shares out what the deepest cut would leave `spare`.
    fn allowance(&self, spare: Weight) -> Allowance {
        let has_passages = self.current_item().is_some_and(|(index, step)| {
            step < self.ledger.newest() && !self.ledger.item(index).extras.passages.is_empty()
        });
        let passages = if has_passages { self.passage_reserve().min(spare) } else { Weight::default() };
        let summary = self.summary_slot().filter(|slot| slot.fits(spare - passages));
        let quotes =
            self.room().share(self.policy.quote_share).min(spare - passages - summary.unwrap_or_default());
        let recall = Weight::text(self.room().share(RECALL_SHARE).tokens.min(MOST_FOR_RECALL));
        let recall = recall.min(spare - passages - summary.unwrap_or_default() - quotes);
        Allowance { passages, has_summary: summary.is_some(), recall, quotes }
    }

    /// The room for a summary: a new one, or the one in a stored note.
    fn summary_slot(&self) -> Option<Weight> {
        let stored = self.stored_note().and_then(|note| note.summary).unwrap_or_default();
        let slot = Weight::text(self.limits.summary).max(stored);
        (slot.tokens > 0).then(|| slot + self.ledger.outline.head.slots.summary_label)
    }

    /// The item and the step of the current request, which may be the task.
    fn current_item(&self) -> Option<(usize, usize)> {
        match self.request {
            Some(Request { quote: Quote::Item(index), step, .. }) => Some((index, step)),
            Some(_) => None,
            None => self
                .ledger
                .steps
                .task
                .zip(self.ledger.steps.task_step)
                .filter(|&(_, step)| step <= self.ledger.newest()),
        }
    }

    /// The cut that leaves least, with a note that quotes no earlier message. The newest step goes
    /// only if it has no results, and nothing else is enough.
    pub(super) fn deepest_cut(&self) -> Cut {
        let newest = self.ledger.newest();
        let at = |dropped| self.cut_at(dropped, newest, Allowance::default());
        let lighter = |one: Cut, other: Cut| {
            if self.weight_after(&one).fits(self.weight_after(&other)) { one } else { other }
        };
        let cut = lighter(at(self.cut.dropped), at(newest.max(self.cut.dropped)));
        let step = self.ledger.step(newest);
        let can_go = step.hold == Hold::Free && step.request.is_some() && !step.has_results;
        if can_go && !self.weight_after(&cut).fits(self.budget) { lighter(cut, at(newest + 1)) } else { cut }
    }

    pub(super) fn weight_after(&self, cut: &Cut) -> Weight {
        self.weight(cut, self.reasoning_from_after_a_cut())
    }

    /// The history with its cursors at these steps.
    fn cut_at(&self, dropped: usize, cleared: usize, allowance: Allowance) -> Cut {
        let mut cut = Cut { dropped, cleared: cleared.max(dropped), ..Cut::default() };
        if dropped > 1
            && allowance.recall.tokens > 2 * self.ledger.outline.head.slots.stub.tokens
            && let Some(carrier) = self.first_with_stub(dropped)
        {
            cut.cleared = cut.cleared.max(carrier + 1);
            cut.recall = allowance.recall;
        }
        cut.request = self.request.map(|request| (request, self.survival(request, dropped)));
        cut.extra = cut.recall + self.ledger.tied_weight(dropped) + self.request_extra(&cut);
        if let Some((index, step)) = self.current_item() {
            let item = self.ledger.item(index);
            let kept = self
                .ledger
                .passages_within(item, allowance.passages)
                .min(self.ledger.caps(step).passages.unwrap_or(usize::MAX));
            cut.spared = Some((index, kept));
            if step < cut.cleared {
                cut.extra += self.ledger.passages_weight(item, kept) - self.ledger.passages_weight(item, 0);
            }
        }
        if dropped > 0 {
            cut.has_summary = allowance.has_summary;
            cut.extra += self.summary_slot().filter(|_| cut.has_summary).unwrap_or_default();
            cut.quotes = allowance.quotes.min(self.quotable(&cut));
            cut.extra += self.ledger.outline.head.slots.note + cut.quotes;
        }
        cut
    }

    /// The first step from `from` that clearing leaves a stub in. The newest step is never cleared.
    fn first_with_stub(&self, from: usize) -> Option<usize> {
        let sums = self.ledger.sums.get(from..=self.ledger.newest())?;
        let without = sums.partition_point(|sum| sum.stubs == sums[0].stubs);
        (without < sums.len()).then(|| from + without - 1)
    }

    fn survival(&self, request: Request, dropped: usize) -> Survival {
        let Quote::Item(index) = request.quote else { return Survival::Carried };
        let step = self.ledger.step(request.step);
        if request.step >= dropped || step.hold != Hold::Free || step.tied_until >= dropped {
            return Survival::InPlace;
        }
        if self.ledger.steps.is_held_by(request.step, self.ledger.item(index)) {
            Survival::HoldsStep
        } else {
            Survival::Carried
        }
    }

    /// What the current request adds by surviving the cursors.
    fn request_extra(&self, cut: &Cut) -> Weight {
        let Some((request, survival)) = cut.request else { return Weight::default() };
        let media = match request.quote {
            Quote::Item(index) if request.step < cut.cleared && !request.is_shortened => {
                self.ledger.media_saving(self.ledger.item(index))
            }
            _ => Weight::default(),
        };
        match survival {
            Survival::InPlace => media,
            Survival::HoldsStep => media + self.ledger.group_weight(request.step),
            Survival::Carried if cut.dropped == 0 => Weight::default(),
            Survival::Carried => self.ledger.quote_weight(request.weight),
        }
    }

    /// An upper bound on what quoting every earlier message would take.
    fn quotable(&self, cut: &Cut) -> Weight {
        let newly_dropped = self.ledger.sums[cut.dropped].quotes - self.ledger.sums[self.cut.dropped].quotes;
        let current = match cut.request {
            Some((request, Survival::Carried | Survival::HoldsStep)) if request.step >= self.cut.dropped => {
                if request.quote == Quote::StoredRequest {
                    0
                } else {
                    self.ledger.quote_weight(request.weight).tokens
                }
            }
            _ => 0,
        };
        let already = match self.stored_note() {
            Some(note) if self.cut.dropped == 0 => {
                note.cost.weight + self.ledger.outline.head.slots.label.share(note.earlier.len() as f64)
            }
            _ => self.cut.quotes,
        };
        let superseded = self.superseded_request().map(|(_, weight)| weight).unwrap_or_default();
        Weight::text(newly_dropped.saturating_sub(current)) + already + superseded
    }

    /// The request that the last cut spared, once another has followed it.
    fn superseded_request(&self) -> Option<(Quote, Weight)> {
        let (request, survival) = self.cut.request?;
        let is_current = self.request.is_some_and(|current| current.quote == request.quote);
        let words = match request.quote {
            Quote::Item(index) => self.ledger.item(index).words.weight,
            _ => request.weight,
        };
        (survival != Survival::InPlace && !is_current && words.tokens > 0)
            .then(|| (request.quote, self.ledger.quote_weight(words)))
    }

    /// Moves the cursors, and lets the note absorb the words of the users whose steps go.
    fn commit(&mut self, mut cut: Cut) {
        if cut.dropped > 0 {
            let current = self.request.map(|request| request.quote);
            let steps = (self.cut.dropped..cut.dropped).rev().map(|number| self.ledger.step(number));
            let newly_dropped = steps
                .filter(|step| step.hold == Hold::Free && step.tied_until < cut.dropped)
                .flat_map(|step| step.items.clone().rev())
                .filter(|&index| {
                    !self.ledger.item(index).words.is_zero() && current != Some(Quote::Item(index))
                })
                .map(|index| {
                    (Quote::Item(index), self.ledger.quote_weight(self.ledger.item(index).words.weight))
                });
            let candidates =
                newly_dropped.chain(self.superseded_request()).chain(self.quoted.iter().copied());
            let mut used = Weight::default();
            let within_room = |&(_, weight): &(Quote, Weight)| {
                let fits = (used + weight).fits(cut.quotes);
                used += if fits { weight } else { Weight::default() };
                fits
            };
            self.quoted = candidates.filter(within_room).collect();
            cut.extra = cut.extra - cut.quotes + used;
            cut.quotes = used;
        }
        if cut.dropped > self.cut.dropped {
            self.drops.push(cut.dropped);
        }
        self.cut = cut;
        self.break_prefix();
    }
}
