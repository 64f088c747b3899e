//! Which result answers which call.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use super::steps::{Hold, Step};
use crate::cache::Key;
use crate::outline::{Item, Outline};
use crate::{Finding, FindingKind};

/// A call that has no final result yet.
#[derive(Clone, Copy)]
struct OpenCall {
    step: usize,
    item: usize,
    may_wait: bool,
}

/// Matches results to calls, ties together the steps that one call spans, and names what is unpaired.
pub(super) fn pair_calls(outline: &Outline, steps: &mut [Step]) -> Vec<Finding> {
    let mut findings = Vec::new();
    let mut broken = |item, why: &str| {
        findings.push(Finding { kind: FindingKind::BrokenHistory, at: outline.place(item), why: why.into() });
    };
    let mut open: HashMap<Key, Vec<OpenCall>> = HashMap::new();
    let mut ties = Ties::default();
    for (number, step) in steps.iter().enumerate() {
        if is_self_contained(&outline.items[step.items.clone()]) {
            continue;
        }
        // A call may be in a history that the provider holds, or in an item that it has stored.
        let is_elsewhere = (number == 0 && !outline.head.elsewhere.is_empty())
            || outline.items[step.items.clone()].iter().any(|item| item.is_reference);
        for (index, item) in step.items.clone().map(|index| (index, &outline.items[index])) {
            for call in &item.calls {
                open.entry(call.id).or_default().push(OpenCall {
                    step: number,
                    item: index,
                    may_wait: call.outlasts_step,
                });
            }
            for result in &item.results {
                let calls = open.entry(result.id).or_default();
                let Some(call) = calls.pop() else {
                    if !is_elsewhere {
                        broken(index, "a tool result answers no call");
                    }
                    continue;
                };
                ties.join(call.step, number);
                if result.running {
                    calls.push(OpenCall { may_wait: true, ..call });
                }
            }
        }
    }
    let mut unanswered: Vec<OpenCall> = open.into_values().flatten().collect();
    unanswered.sort_unstable_by_key(|call| call.item);
    for call in unanswered {
        if call.may_wait {
            ties.join(call.step, Ties::FUTURE);
        } else {
            broken(call.item, "a tool call has no result");
        }
    }
    if !ties.0.is_empty() {
        ties.apply(steps);
    }
    findings
}

/// The usual step: its calls are answered in it, once each and in order.
fn is_self_contained(items: &[Arc<Item>]) -> bool {
    let calls = items.iter().flat_map(|item| &item.calls).map(|call| (call.id, false));
    calls.eq(items.iter().flat_map(|item| &item.results).map(|result| (result.id, result.running)))
}

/// Groups of steps that stay or go together. Each step points to a later one in its group.
#[derive(Default)]
struct Ties(HashMap<usize, usize>);

impl Ties {
    /// Stands for a step that has not happened yet.
    const FUTURE: usize = usize::MAX;

    fn last(&mut self, step: usize) -> usize {
        let path: Vec<usize> = std::iter::successors(Some(step), |step| self.0.get(step).copied()).collect();
        let (&last, earlier) = path.split_last().unwrap_or((&step, &[]));
        self.0.extend(earlier.iter().map(|&step| (step, last)));
        last
    }

    fn join(&mut self, earlier: usize, later: usize) {
        let last = self.last(earlier);
        if last != later {
            self.0.insert(last, later);
        }
    }

    fn apply(mut self, steps: &mut [Step]) {
        for step in self.0.keys().copied().collect::<Vec<_>>() {
            steps[step].tied_until = self.last(step);
        }
        // A group stays for good if any of its steps does.
        let held = steps.iter().enumerate().filter(|(_, step)| step.hold != Hold::Free);
        let staying: HashSet<usize> = held.map(|(number, step)| step.group(number)).collect();
        for (number, step) in steps.iter_mut().enumerate() {
            if staying.contains(&step.group(number)) {
                step.tied_until = Self::FUTURE;
            }
        }
    }
}
