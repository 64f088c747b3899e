//! Divides a history into the units that stay or go whole.

use std::collections::{HashMap, HashSet, VecDeque};
use std::ops::Range;

use super::Host;
use super::pairing::pair_calls;
use crate::cache::Key;
use crate::outline::{Item, Outline, Role, ToolResult};
use crate::size::{Cost, Weight};
use crate::{Finding, Options};

/// What the model said, and all that came back before it was called again. The first step is the
/// opening, before it said anything. Dropping whole steps keeps roles alternating and calls paired.
pub(super) struct Step {
    pub items: Range<usize>,
    /// Its last item in which a user asks for something.
    pub request: Option<usize>,
    pub has_results: bool,
    /// How many results it holds, on either side.
    pub results: usize,
    pub hold: Hold,
    /// The last step that a call ties this one to. It can go only together with that one.
    pub tied_until: usize,
}

impl Step {
    /// Names the steps that stay or go together with this one, by the last of them.
    pub fn group(&self, number: usize) -> usize {
        self.tied_until.max(number)
    }

    pub fn is_batch(&self) -> bool {
        self.results > 1
    }

    /// The content of one of its results.
    pub fn weigh(&self, result: &ToolResult) -> Weight {
        if self.is_batch() { result.batched_weight() } else { result.cost.weight }
    }
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Hold {
    Free,
    /// Never dropped, though its results can be cleared.
    Stays,
    /// Never changed.
    Pinned,
}

/// Which of the user's messages may be shortened.
#[derive(Clone, Copy, Default)]
pub(crate) struct InputCuts {
    pub task: bool,
    pub latest: bool,
}

pub(crate) struct Steps {
    pub(super) steps: Vec<Step>,
    /// The first user message.
    pub(super) task: Option<usize>,
    pub(super) task_step: Option<usize>,
    pub(super) host: Host,
    /// The first step after the opening that may stay behind the drop cursor.
    pub(super) first_held: Option<usize>,
    /// The results that are never cleared, by item and position in it.
    pub(super) uncleared: HashSet<(usize, usize)>,
    /// The item from which plain instructions go with their step.
    reminders_from: usize,
    /// Calls and results that arrived without their partners.
    pub findings: Vec<Finding>,
}

impl Steps {
    pub fn new(outline: &Outline, options: &Options) -> Self {
        let mut steps = divide(outline);
        let task_step = steps.iter().position(|step| step.request.is_some());
        let task = task_step.and_then(|step| {
            let step = &mut steps[step];
            step.hold = Hold::Stays;
            step.items.clone().find(|&index| outline.items[index].is_request(step.has_results))
        });
        // A greeting or a compaction block may come before the first user message.
        let opening =
            usize::from(steps.get(1).is_some_and(|step| step.hold == Hold::Stays) && task_step != Some(0));
        let host = host(outline, steps[opening].items.end);
        for &pin in &options.pin {
            let step = steps.partition_point(|step| step.items.end <= pin);
            if outline.items[pin].role != Role::Instruction {
                steps[step].hold = Hold::Pinned;
            } else if options.policy.drop_reminders {
                steps[step].hold = steps[step].hold.max(Hold::Stays);
            }
        }
        let findings = pair_calls(outline, &mut steps);
        let is_held = |step: &Step| step.hold != Hold::Free || step.tied_until > 0;
        let first_held = (opening + 1..steps.len()).find(|&number| is_held(&steps[number]));
        let uncleared = results_of(outline, &options.policy.never_clear);
        let reminders_from =
            if options.policy.drop_reminders { steps[opening].items.end } else { usize::MAX };
        Self { steps, task, task_step, host, first_held, uncleared, reminders_from, findings }
    }

    pub fn latest_request(&self) -> Option<usize> {
        self.steps.iter().rev().find_map(|step| step.request)
    }

    /// Whether a request keeps its step when the steps around it go. The note holds only text, and
    /// must not put the request ahead of an older step that stays.
    pub(super) fn is_held_by(&self, number: usize, request: &Item) -> bool {
        request.extras.media_parts > 0
            || !request.extras.passages.is_empty()
            || self.first_held.is_some_and(|held| held < number)
    }

    /// What stays of each item once the history is cut, and the user's input as far as `cuts` goes.
    pub fn lasting(&self, outline: &Outline, cuts: InputCuts) -> Vec<Cost> {
        let (newest, request) = (self.steps.len() - 1, self.latest_request());
        let held_group = request.and_then(|index| {
            let number = self.steps.partition_point(|step| step.items.end <= index);
            self.is_held_by(number, &outline.items[index]).then(|| self.steps[number].group(number))
        });
        let mut lasting = Vec::with_capacity(outline.items.len());
        for (number, step) in self.steps.iter().enumerate() {
            let is_open = step.group(number) >= newest && (step.has_results || step.request.is_none());
            let stays = is_open || step.hold != Hold::Free || held_group == Some(step.group(number));
            lasting.extend(step.items.clone().map(|index| {
                let item = &outline.items[index];
                let results = item.cuttable_results().map(|(_, result)| result.cost).sum();
                let is_cut = match Some(index) {
                    index if index == request => cuts.latest,
                    index => index == self.task && cuts.task,
                };
                let input = if is_cut { item.input() } else { Cost::default() };
                match step.hold {
                    Hold::Pinned => item.cost(),
                    _ if stays || request == Some(index) || self.outlives_step(index, item) => {
                        item.cost() - results - input
                    }
                    _ => Cost::default(),
                }
            }));
        }
        lasting
    }

    /// Whether an item stays when its step goes.
    pub(super) fn outlives_step(&self, index: usize, item: &Item) -> bool {
        item.role == Role::Instruction && !(index >= self.reminders_from && item.is_plain)
    }
}

fn divide(outline: &Outline) -> Vec<Step> {
    let starting_at = |start, hold| Step {
        items: start..start,
        request: None,
        has_results: false,
        results: 0,
        hold,
        tied_until: 0,
    };
    let mut steps = Vec::with_capacity(outline.items.len() / 2 + 1);
    let mut step = starting_at(0, Hold::Stays);
    let mut last_role = None;
    let mut is_plain = true;
    for (index, item) in outline.items.iter().enumerate() {
        let starts_step = match (last_role, item.role) {
            (_, Role::Instruction) => false,
            // A run of plain messages from one side has no parts that depend on each other.
            (Some(last), role) if last == role => is_plain && item.is_plain,
            (_, role) => role == Role::Assistant,
        };
        if starts_step {
            steps.push(std::mem::replace(&mut step, starting_at(index, Hold::Free)));
            is_plain = true;
        }
        step.items.end = index + 1;
        step.results += item.results.len();
        if item.role == Role::Instruction {
            continue;
        }
        last_role = Some(item.role);
        is_plain &= item.is_plain;
        step.has_results |= item.role != Role::Assistant && !item.results.is_empty();
        if item.is_request(step.has_results) {
            step.request = Some(index);
        }
        if item.has_state {
            step.hold = Hold::Stays;
        }
    }
    steps.push(step);
    steps
}

/// The results of these tools, by item and position in it.
fn results_of(outline: &Outline, tools: &[String]) -> HashSet<(usize, usize)> {
    let mut found = HashSet::new();
    if tools.is_empty() {
        return found;
    }
    let tools: HashSet<Key> = tools.iter().map(|name| Key::of(name.as_bytes())).collect();
    // Calls that share an id are answered in order.
    let mut called: HashMap<Key, VecDeque<Key>> = HashMap::new();
    for (index, item) in outline.items.iter().enumerate() {
        item.calls.iter().for_each(|call| called.entry(call.id).or_default().push_back(call.tool));
        for (position, result) in item.results.iter().enumerate() {
            let calls = called.entry(result.id).or_default();
            let tool = if result.running { calls.front().copied() } else { calls.pop_front() };
            found.extend(tool.filter(|tool| tools.contains(tool)).map(|_| (index, position)));
        }
    }
    found
}

/// The place for the note, at the end of an opening of `end` items.
fn host(outline: &Outline, end: usize) -> Host {
    match outline.items[..end].iter().rposition(|item| item.role != Role::Instruction) {
        Some(last) if outline.items[last].role == Role::User => Host::Item(last),
        _ => Host::Before(end),
    }
}
