//! From the state at the end of the walk to an edit for each item that stays.

use super::replay::{Replay, Survival};
use super::steps::{Hold, Step};
use super::{Edit, InputCut, Kept, NotePlan, Plan, Quote, Recall, ResultCut};
use crate::model::Retention;
use crate::outline::Item;

impl Replay<'_> {
    pub(super) fn into_plan(self) -> Plan {
        let all = self.ledger.outline.items.len();
        let undropped =
            self.ledger.steps.steps.get(self.cut.dropped).map_or(0, |step| all - step.items.start);
        let mut kept = Vec::with_capacity(undropped + 4);
        for (number, step) in self.ledger.steps.steps.iter().enumerate() {
            let stays = self.stays(number, step);
            let items = self
                .ledger
                .items(&step.items)
                .filter(|&(index, item)| stays || self.ledger.steps.outlives_step(index, item));
            kept.extend(
                items.map(|(index, item)| Kept { index, edit: self.edit(number, index, item).into() }),
            );
        }
        self.drop_stale_citations(&mut kept);
        let request = match self.cut.request {
            Some((request, Survival::Carried)) => {
                Some((request.quote, request.is_shortened.then(|| request.weight.into())))
            }
            _ => None,
        };
        let rewrites_note = kept.len() < all || (self.cut.dropped > 0 && self.stored_note().is_some());
        let note = rewrites_note.then(|| NotePlan {
            host: self.ledger.steps.host,
            earlier: self.quoted.iter().map(|&(quote, _)| quote).collect(),
            request,
            summarized: self.cut.has_summary.then(|| self.dropped_by_cut()),
            summary: None,
        });
        let latest = self.request.map(|request| request.quote).or(self.ledger.steps.task.map(Quote::Item));
        Plan { recall: self.recall(&kept), kept, note, latest, is_replayed: true }
    }

    fn recall(&self, kept: &[Kept]) -> Option<Recall> {
        let limit = Some(self.cut.recall).filter(|limit| limit.tokens > 0)?;
        let first = self.ledger.step(self.cut.dropped).items.start;
        kept.iter().skip_while(|kept| kept.index < first).find_map(|kept| {
            let &(position, _) =
                kept.edit.results.iter().find(|(_, cut)| matches!(cut, ResultCut::Clear(_)))?;
            Some(Recall { index: kept.index, position, limit })
        })
    }

    /// The items that each cut passed. Those that it spared for a while are among them, so that a
    /// later cut adds only what is new.
    fn dropped_by_cut(&self) -> Vec<Vec<usize>> {
        let starts = std::iter::once(0).chain(self.drops.iter().copied());
        let segments = starts.zip(&self.drops).map(|(start, &end)| {
            let steps = self.ledger.steps.steps[start..end].iter().filter(|step| step.hold == Hold::Free);
            let items = steps.flat_map(|step| self.ledger.items(&step.items));
            items
                .filter(|&(index, item)| !self.ledger.steps.outlives_step(index, item))
                .map(|(index, _)| index)
                .collect()
        });
        segments.filter(|segment: &Vec<usize>| !segment.is_empty()).collect()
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
            || matches!(self.cut.request, Some((request, Survival::HoldsStep)) if self.ledger.step(request.step).group(request.step) == step.group(number))
    }

    fn edit(&self, number: usize, index: usize, item: &Item) -> Edit {
        let step = self.ledger.step(number);
        let is_cleared = number < self.cut.cleared;
        let is_stale = self.retention() == Retention::BoundToPrefix && number < self.reasoning_from;
        let drop_reasoning = (is_cleared || is_stale) && self.ledger.clearing_removes_reasoning(step, item);
        let mut edit = Edit { drop_reasoning, in_batch: step.is_batch(), ..Edit::default() };
        if step.hold == Hold::Pinned {
            return edit;
        }
        let caps = self.ledger.caps(number);
        for (position, result) in item.cuttable_results() {
            let (whole, stub) = (step.weigh(result), self.ledger.stub(index, position, result));
            if is_cleared && !whole.fits(stub) {
                edit.results.push((position, ResultCut::Clear(stub)));
            } else if let Some(cap) = caps.results.filter(|&cap| !whole.fits(cap)) {
                edit.results.push((position, ResultCut::Cap(cap)));
            }
        }
        let spared = self.cut.spared.filter(|&(spared, _)| spared == index).map(|(_, passages)| passages);
        let passages = if is_cleared {
            spared.or(Some(0))
        } else {
            caps.passages.filter(|_| step.request == Some(index))
        };
        edit.passages = passages.filter(|&kept| kept < item.extras.passages.len());
        if self.ledger.steps.task == Some(index) {
            edit.input = self.task_limit.map(InputCut::from);
        } else if step.request == Some(index) && caps.request.is_some() {
            edit.input = caps.request.map(InputCut::from);
        } else if is_cleared && item.extras.media_parts > 0 {
            edit.drop_media = spared.is_none() && self.ledger.media_saving(item).tokens > 0;
        }
        edit
    }
}
