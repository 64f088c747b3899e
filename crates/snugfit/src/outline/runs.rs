//! Costs that depend on an entry's neighbours, and so cannot be cached with it.

use super::Item;
use crate::model::Run;

/// Groups consecutive entries of one role. The tally prices a whole history's runs and the planner
/// each step's, which come to no less: only runs of plain messages span steps.
pub(crate) fn runs<'a>(items: impl Iterator<Item = &'a Item>) -> impl Iterator<Item = Run> {
    let mut items = items.peekable();
    std::iter::from_fn(move || {
        let mut run = Run { role: items.peek()?.role, entries: 0, calls: 0, results: 0 };
        while let Some(item) = items.next_if(|item| item.role == run.role) {
            run.entries += 1;
            run.calls += item.calls.len() as u64;
            run.results += item.results.len() as u64;
        }
        Some(run)
    })
}
