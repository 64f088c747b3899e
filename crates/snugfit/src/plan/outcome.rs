//! From the state at the end of the walk to an edit for each item that stays.

use super::replay::{Replay, Survival};
use super::steps::{Hold, Step};
use super::{Edit, Kept, NotePlan, Plan, Quote, ResultCut};
use crate::model::Retention;
use crate::outline::{Item, Role};

impl Replay<'_> {
    pub(super) fn into_plan(self) -> Plan {
        let all = self.ledger.outline.items.len();
        let undropped =
            self.ledger.steps.steps.get(self.cut.dropped).map_or(0, |step| all - step.items.start);
        let mut kept = Vec::with_capacity(undropped + 4);
        for (number, step) in self.ledger.steps.steps.iter().enumerate() {
            let stays = self.stays(number, step);
            let items =
                self.ledger.items(&step.items).filter(|(_, item)| stays || item.role == Role::Instruction);
            kept.extend(items.map(|(index, item)| Kept { index, edit: self.edit(number, index, item) }));
        }
        self.drop_stale_citations(&mut kept);
        let request = match self.cut.request {
            Some((request, Survival::Carried)) => {
                Some((request.quote, request.is_shortened.then_some(request.weight)))
            }
            _ => None,
        };
        let rewrites_note = kept.len() < all || (self.cut.dropped > 0 && self.stored_note().is_some());
        let note = rewrites_note.then(|| NotePlan {
            host: self.ledger.steps.host,
            earlier: self.quoted.iter().map(|&(quote, _)| quote).collect(),
            request,
        });
        Plan { kept, note }
    }

    /// A citation names its source by position, so none holds after a source that was cut.
    fn drop_stale_citations(&self, kept: &mut [Kept]) {
        if !kept.iter().any(|kept| self.ledger.item(kept.index).has_citations) {
            return;
        }
        let is_cut = |index: usize| {
            kept.binary_search_by_key(&index, |kept| kept.index)
                .map_or(true, |at| kept[at].edit.cuts_content())
        };
        let mut items = self.ledger.outline.items.iter().enumerate();
        let Some((first_cut, _)) = items.find(|(index, item)| item.is_citable && is_cut(*index)) else {
            return;
        };
        // Thinking that outlived the last cut was made after it, as were its citations, and is bound to them.
        let end = match self.ledger.steps.steps.get(self.reasoning_from) {
            Some(step) if self.retention() == Retention::BoundToPrefix => step.items.start,
            _ => usize::MAX,
        };
        for kept in kept.iter_mut().filter(|kept| (first_cut..end).contains(&kept.index)) {
            kept.edit.drop_citations = self.ledger.item(kept.index).has_citations;
        }
    }

    fn stays(&self, number: usize, step: &Step) -> bool {
        number >= self.cut.dropped
            || step.hold != Hold::Free
            || step.tied_until >= self.cut.dropped
            || matches!(self.cut.request, Some((request, Survival::HoldsStep)) if request.step == number)
    }

    fn edit(&self, number: usize, index: usize, item: &Item) -> Edit {
        let step = self.ledger.step(number);
        let is_cleared = number < self.cut.cleared;
        let is_stale = self.retention() == Retention::BoundToPrefix && number < self.reasoning_from;
        let drop_reasoning = (is_cleared || is_stale) && self.ledger.clearing_removes_reasoning(step, item);
        let mut edit = Edit { drop_reasoning, ..Edit::default() };
        if step.hold == Hold::Pinned {
            return edit;
        }
        let limits = self.ledger.limits[number];
        for (position, result) in item.results.iter().enumerate().filter(|(_, result)| !result.fixed) {
            let (whole, stub) = (result.cost.weight, self.ledger.stub(result));
            if is_cleared && !whole.fits(stub) {
                edit.results.push((position, ResultCut::Clear(stub)));
            } else if let Some(cap) = limits.results.filter(|&cap| !whole.fits(cap)) {
                edit.results.push((position, ResultCut::Cap(cap)));
            }
        }
        if self.ledger.steps.task == Some(index) {
            edit.input_limit = self.task_limit;
        } else if step.request == Some(index) && limits.request.is_some() {
            edit.input_limit = limits.request;
        } else if is_cleared && item.media_parts > 0 {
            let is_spared = self.cut.request.is_some_and(|(request, _)| request.quote == Quote::Item(index));
            edit.drop_media = !is_spared && self.ledger.media_saving(item).tokens > 0;
        }
        edit
    }
}
