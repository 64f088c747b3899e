//! Costs that depend on an entry's neighbours, and so cannot be cached with it.

use super::{Item, Reach, Role};
use crate::model::{Pricer, Run};
use crate::size::Size;

/// What consecutive entries of one role add to the sum of their own sizes.
pub(crate) struct RunSize {
    pub role: Role,
    pub framing: Size,
    /// What the text of its results adds. It shrinks with them, so the planner weighs it with each.
    pub results: Size,
}

/// The tally prices a whole history's runs and the planner each step's, which come to no less: only
/// runs of plain messages span steps.
pub(crate) fn runs<'a>(
    pricer: &Pricer,
    items: impl Iterator<Item = &'a Item>,
) -> impl Iterator<Item = RunSize> {
    // A reminder carries its own framing, which lapses with it.
    let mut items = items.filter(|item| !matches!(item.reach, Reach::Reminder | Reach::Unread)).peekable();
    std::iter::from_fn(move || {
        let mut run = Run { role: items.peek()?.role, entries: 0, calls: 0, results: 0 };
        let (mut alone, mut batched) = (Size::default(), Size::default());
        while let Some(item) = items.next_if(|item| item.role == run.role) {
            run.entries += 1;
            run.calls += item.calls.len() as u64;
            run.results += item.results.len() as u64;
            alone += item.calls.iter().map(|call| call.alone).sum();
            batched += item.results.iter().map(|result| result.batched).sum();
        }
        let only_if = |holds: bool, size: Size| if holds { size } else { Size::default() };
        Some(RunSize {
            role: run.role,
            framing: pricer.run(run) + only_if(run.calls == 1, alone),
            results: only_if(run.results > 1, batched),
        })
    })
}
