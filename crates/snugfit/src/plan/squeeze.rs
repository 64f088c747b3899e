//! Rungs 0, 1 and 3: limits on the newest results and search results, and on what users wrote.

use super::replay::{Replay, Request};
use super::steps::Hold;
use super::{Quote, Refusal};
use crate::outline::Item;
use crate::size::Weight;

/// A message that was refused in its day leaves an excerpt of this share of the room.
const REFUSED_INPUT_SHARE: f64 = 0.05;

impl Replay<'_> {
    /// The newest step's results that can be cut, as they arrived.
    fn new_results(&self) -> Vec<Weight> {
        let step = self.ledger.step(self.ledger.newest());
        let items = self.ledger.items(&step.items).filter(|_| step.hold != Hold::Pinned);
        items.flat_map(|(_, item)| item.cuttable_results()).map(|(_, result)| step.weigh(result)).collect()
    }

    fn new_results_under(&self, cap: Option<Weight>) -> Weight {
        self.new_results().into_iter().map(|result| cap.map_or(result, |cap| result.min(cap))).sum()
    }

    fn new_results_now(&self) -> Weight {
        self.new_results_under(self.ledger.caps(self.ledger.newest()).results)
    }

    fn excerpt(&self) -> Weight {
        self.ledger.outline.head.slots.excerpt
    }

    /// Has the newest results share `room`. Small ones stay whole.
    pub(super) fn cap_new_results(&mut self, room: Weight) {
        if !self.new_results_now().fits(room) {
            let cap = room.ceiling(&self.new_results()).max(self.excerpt());
            self.ledger.cap_newest(|caps| caps.results = Some(caps.results.map_or(cap, |old| old.min(cap))));
        }
    }

    /// The newest request, if it has search results that can go, and what they weigh now.
    fn new_passages(&self) -> Option<(&Item, Weight)> {
        let (newest, step) = (self.ledger.newest(), self.ledger.step(self.ledger.newest()));
        let item = self.ledger.item(step.request?);
        let kept = self.ledger.caps(newest).passages.unwrap_or(usize::MAX);
        (!item.extras.passages.is_empty() && step.hold != Hold::Pinned)
            .then(|| (item, self.ledger.passages_weight(item, kept)))
    }

    /// Drops the newest request's last search results to save `excess`, but keeps `reserve`.
    pub(super) fn drop_new_passages(&mut self, excess: Weight, reserve: Weight) {
        let Some((item, now)) = self.new_passages() else { return };
        let kept = self.ledger.passages_within(item, (now - excess).max(reserve.min(now)));
        if self.ledger.passages_weight(item, kept).tokens < now.tokens {
            self.ledger.cap_newest(|caps| caps.passages = Some(kept));
        }
    }

    /// Shrinks the newest step further, if giving up all the history would not be enough.
    pub(super) fn shrink_newest_to_fit(&mut self) {
        let excess = |replay: &Self| replay.lightest() - replay.budget;
        self.drop_new_passages(excess(self), Weight::default());
        self.cap_new_results(self.new_results_now() - excess(self));
    }

    /// The least that moving the cursors can bring the request to.
    fn lightest(&self) -> Weight {
        let (uncut, deepest) = (self.uncut(), self.weight_after(&self.deepest_cut()));
        if uncut.fits(deepest) { uncut } else { deepest }
    }

    /// The least that rungs 0 to 2 can bring the request to.
    pub(super) fn least(&self) -> Weight {
        let results = self.new_results_now() - self.new_results_under(Some(self.excerpt()));
        let passages = self.new_passages().map(|(item, now)| now - self.ledger.passages_weight(item, 0));
        self.lightest() - results - passages.unwrap_or_default()
    }

    /// Gives the task back its words as soon as there is a way to fit them.
    pub(super) fn restore_task(&mut self) {
        let Some(limit) = self.task_limit.take() else { return };
        if self.least().fits(self.budget) {
            self.break_prefix();
        } else {
            self.task_limit = Some(limit);
        }
    }

    /// Rung 3, for a request that the lower rungs cannot fit.
    pub(super) fn shorten_input(&mut self) -> Result<(), Refusal> {
        let is_pinned = |step: usize| self.ledger.step(step).hold == Hold::Pinned;
        let task = self.task_limit.map_or(self.task_weight(), |limit| self.task_weight().min(limit));
        let request = self.request.map(|request| request.weight).unwrap_or_default();
        // A task that no call could have fitted must not decide the fate of the steps after it.
        let was_hopeless = !self.is_final && self.room().tokens == 0;
        let may_cut_task = (self.request.is_some() || self.limits.may_cut_latest || was_hopeless)
            && !self.ledger.steps.task_step.is_some_and(is_pinned);
        let may_cut_request =
            self.limits.may_cut_latest && !self.request.is_some_and(|request| is_pinned(request.step));
        let wants = [(task, may_cut_task), (request, may_cut_request)];
        let wants: Vec<Weight> =
            wants.into_iter().filter(|&(_, may_cut)| may_cut).map(|(want, _)| want).collect();

        let rest = self.least() - wants.iter().copied().sum();
        let needed = rest + wants.iter().map(|want| want.min(self.excerpt())).sum();
        if !needed.fits(self.budget) {
            self.stub_refused_request();
            return Err(Refusal { needed });
        }
        let limit = (self.budget - rest).ceiling(&wants).max(self.excerpt());
        // Text that has been sent before makes room for the calls to come, so that it is cut once.
        let newest = self.ledger.newest();
        let halved = limit.share(0.5).max(self.excerpt());
        let limit_at = |step: Option<usize>| if step == Some(newest) { limit } else { halved };
        if may_cut_task && !task.fits(limit) {
            self.task_limit = Some(limit_at(self.ledger.steps.task_step));
            self.break_prefix();
        }
        if let Some(request) = self.request.filter(|request| may_cut_request && !request.weight.fits(limit)) {
            self.limit_request(request, limit_at(Some(request.step)));
        }
        let needed = self.least();
        if needed.fits(self.budget) { Ok(()) } else { Err(Refusal { needed }) }
    }

    /// In the newest step the limit is put on the message itself. Elsewhere it holds in the note.
    fn limit_request(&mut self, request: Request, limit: Weight) {
        self.request = Some(Request { weight: request.weight.min(limit), is_shortened: true, ..request });
        if request.step == self.ledger.newest() && request.quote != Quote::StoredRequest {
            self.ledger.cap_newest(|caps| caps.request = Some(limit));
        }
    }

    /// A past call that was refused moves no cursor. If its request was the cause, that becomes a stub.
    fn stub_refused_request(&mut self) {
        let newest = self.ledger.newest();
        let Some(request) = self.request.filter(|request| request.step == newest) else { return };
        let slots = self.ledger.outline.head.slots;
        let task = self.task_limit.unwrap_or(self.task_weight());
        let is_the_cause =
            !(request.weight + slots.note + slots.label).fits(self.room() + (task - self.excerpt()));
        if is_the_cause && !self.is_final && self.ledger.step(newest).hold != Hold::Pinned {
            self.limit_request(request, self.room().share(REFUSED_INPUT_SHARE).max(self.excerpt()));
        }
    }

    /// The latest user message reaches the model whole, unless the caller has said otherwise.
    pub(super) fn check_request_is_whole(&self) -> Result<(), Refusal> {
        let missing = match (self.request, self.task_limit) {
            _ if self.limits.may_cut_latest || !self.is_final => return Ok(()),
            (Some(Request { quote: Quote::Item(index), weight, is_shortened: true, .. }), _) => {
                self.ledger.item(index).input().weight - weight
            }
            (None, Some(limit)) => self.task_weight() - limit,
            _ => return Ok(()),
        };
        Err(Refusal { needed: self.least() + missing })
    }
}
