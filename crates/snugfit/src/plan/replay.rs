//! The walk through the history, and the ladder at each point where the model was called.

use super::ledger::Ledger;
use super::steps::Steps;
use super::{Limits, Plan, Quote, Refusal};
use crate::model::Retention;
use crate::outline::{Outline, StoredNote};
use crate::size::Weight;
use crate::{Policy, Rung};

pub(crate) fn plan(
    outline: &Outline,
    steps: &Steps,
    limits: Limits,
    policy: &Policy,
) -> Result<Plan, Refusal> {
    let mut replay = Replay::new(Ledger::new(outline, steps, limits.budget), limits, policy);
    let mut outcome = Ok(());
    for number in 0..steps.steps.len() {
        replay.is_final = number + 1 == steps.steps.len();
        outcome = replay.advance();
    }
    outcome.map(|()| replay.into_plan())
}

pub(super) struct Replay<'a> {
    pub ledger: Ledger<'a>,
    pub limits: Limits,
    pub policy: &'a Policy,
    /// The budget at this point: less the passages' reserve, where that can be had.
    pub budget: Weight,
    /// Whether the newest step ends the history, so that this call is the real one.
    pub is_final: bool,
    /// The latest request, unless that is the task.
    pub request: Option<Request>,
    /// The first step whose reasoning the model counts and accepts.
    pub reasoning_from: usize,
    /// What the task is shortened to.
    pub task_limit: Option<Weight>,
    pub cut: Cut,
    /// The earlier messages that the note quotes, newest first, with what each takes.
    pub quoted: Vec<(Quote, Weight)>,
    /// Each place where the drop cursor has stood.
    pub drops: Vec<usize>,
}

/// A user's request, and where it is.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Request {
    pub quote: Quote,
    pub step: usize,
    /// Its words and media, within any limit put on it.
    pub weight: Weight,
    pub is_shortened: bool,
}

/// The state of the history since the last cut.
#[derive(Clone, Copy, Default)]
pub(super) struct Cut {
    /// Steps before this one are dropped.
    pub dropped: usize,
    /// Steps before this one are cleared. It is never behind `dropped`.
    pub cleared: usize,
    /// The request that was current at the cut, and how it survived.
    pub request: Option<(Request, Survival)>,
    /// The note, and what stays behind the cursors for the sake of that request or of a call.
    pub extra: Weight,
    /// The part of `extra` that the note keeps for earlier messages.
    pub quotes: Weight,
    /// The room for listing the ids and paths in dropped calls.
    pub recall: Weight,
    /// Whether the note has a slot for a summary.
    pub has_summary: bool,
    /// The item of the request that was current, the task included, and how many of its search
    /// results outlast clearing.
    pub spared: Option<(usize, usize)>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Survival {
    /// In its own message.
    InPlace,
    /// In its own message, whose step stays for it, with those that calls tie to that step.
    HoldsStep,
    /// In the note.
    Carried,
}

impl<'a> Replay<'a> {
    fn new(ledger: Ledger<'a>, limits: Limits, policy: &'a Policy) -> Self {
        let cut = Cut::default();
        let (request, task_limit) = (None, None);
        Self {
            ledger,
            limits,
            policy,
            budget: limits.budget,
            drops: Vec::new(),
            is_final: false,
            request,
            reasoning_from: 0,
            task_limit,
            cut,
            quoted: Vec::new(),
        }
    }

    /// Takes in one more step, and climbs the ladder until the request up to it fits.
    fn advance(&mut self) -> Result<(), Refusal> {
        self.ledger.push();
        self.notice_requests();
        self.budget = self.limits.budget;
        self.restore_task();
        self.budget = self.limits.budget - self.limits.reserve;
        if !self.fits() {
            self.make_fit()?;
        }
        self.check_request_is_whole()
    }

    fn make_fit(&mut self) -> Result<(), Refusal> {
        let may = |rung| self.policy.stop_after >= rung;
        let (may_drop_passages, may_cut_history, may_cut_input) =
            (may(Rung::Passages), may(Rung::History), may(Rung::UserInput));
        // What the higher rungs must take decides how much room the lower ones have.
        if may_cut_history && !self.least().fits(self.budget) {
            self.budget = self.limits.budget;
            match self.least() {
                needed if needed.fits(self.budget) => {}
                _ if may_cut_input => self.shorten_input()?,
                needed => return Err(Refusal { needed }),
            }
        }
        if !self.fits() {
            self.cap_new_results(self.room().share(self.policy.result_share));
        }
        if !self.fits() && may_drop_passages {
            let reserve = if may_cut_history { self.passage_reserve() } else { Weight::default() };
            self.drop_new_passages(self.uncut() - self.budget, reserve);
        }
        if !self.fits() && may_cut_history {
            self.shrink_newest_to_fit();
            if !self.fits() {
                self.cut_history();
            }
        }
        if self.fits() || may_cut_history { Ok(()) } else { Err(Refusal { needed: self.uncut() }) }
    }

    /// What a long history leaves for the search results in a request.
    pub fn passage_reserve(&self) -> Weight {
        self.limits.budget.share(self.policy.passage_reserve)
    }

    fn notice_requests(&mut self) {
        let number = self.ledger.newest();
        let step = self.ledger.step(number);
        if let Some(note) = self.stored_note().filter(|_| self.host_is_in(number)) {
            let stored = note.earlier.iter().enumerate();
            self.quoted =
                stored.map(|(at, &words)| (Quote::Stored(at), self.ledger.quote_weight(words))).collect();
            if let Some(request) = note.request {
                self.request = Some(Request {
                    quote: Quote::StoredRequest,
                    step: number,
                    weight: request.weight,
                    is_shortened: false,
                });
                self.cut.request = self.request.map(|request| (request, Survival::Carried));
                return;
            }
        }
        let Some(index) = step.request else { return };
        let item = self.ledger.item(index);
        if self.ledger.steps.task != Some(index) {
            self.request = Some(Request {
                quote: Quote::Item(index),
                step: number,
                weight: item.input().weight,
                is_shortened: false,
            });
        }
        if self.retention() == Retention::CurrentTurn && !item.words.is_zero() {
            self.reasoning_from = number + 1;
        }
    }

    fn host_is_in(&self, number: usize) -> bool {
        self.ledger.steps.host.item().is_some_and(|host| self.ledger.step(number).items.contains(&host))
    }

    pub fn stored_note(&self) -> Option<&'a StoredNote> {
        self.ledger.item(self.ledger.steps.host.item()?).extras.note.as_deref()
    }

    pub fn retention(&self) -> Retention {
        self.ledger.outline.head.pricer.model.reasoning
    }

    /// Records a change to what has been sent before.
    pub fn break_prefix(&mut self) {
        self.reasoning_from = self.reasoning_from_after_a_cut();
    }

    pub fn reasoning_from_after_a_cut(&self) -> usize {
        if self.retention() == Retention::BoundToPrefix {
            self.ledger.newest() + 1
        } else {
            self.reasoning_from
        }
    }

    pub fn fits(&self) -> bool {
        self.uncut().fits(self.budget)
    }

    /// The weight of the request up to the newest step, with no further cut.
    pub fn uncut(&self) -> Weight {
        self.weight(&self.cut, self.reasoning_from)
    }

    /// The weight of the request up to the newest step, under `cut`.
    pub fn weight(&self, cut: &Cut, reasoning_from: usize) -> Weight {
        let (sums, total) = (&self.ledger.sums, self.ledger.total());
        let (dropped, cleared) = (&sums[cut.dropped], &sums[cut.cleared]);
        let mut weight = self.ledger.outline.head_weight()
            + dropped.dropped
            + (cleared.cleared - dropped.cleared)
            + (total.full - cleared.full)
            + cut.extra;
        weight.tokens +=
            total.removable_reasoning - sums[cut.cleared.max(reasoning_from)].removable_reasoning;
        let attached_from = if self.retention() == Retention::CurrentTurn { reasoning_from } else { 0 };
        weight.tokens += total.attached_reasoning - sums[cut.dropped.max(attached_from)].attached_reasoning;
        weight.tokens +=
            self.ledger.outline.reminders_before(self.ledger.step(self.ledger.newest()).items.end);
        weight - self.savings(cut)
    }

    /// What the sums count and the output lacks: the cut part of the task, and an absorbed note.
    fn savings(&self, cut: &Cut) -> Weight {
        let task = self.task_limit.map(|limit| self.task_weight() - limit).unwrap_or_default();
        let note =
            self.stored_note().filter(|_| cut.dropped > 0).map(|note| note.cost.weight).unwrap_or_default();
        task + note
    }

    /// The whole task, once it has been given.
    pub fn task_weight(&self) -> Weight {
        let given =
            self.ledger.steps.task.filter(|&task| task < self.ledger.step(self.ledger.newest()).items.end);
        given.map(|task| self.ledger.item(task).input().weight).unwrap_or_default()
    }

    /// The budget less what never goes: instructions, the task and pins.
    pub fn room(&self) -> Weight {
        let fixed = self.ledger.outline.head_weight() + self.ledger.total().dropped;
        self.budget - (fixed - self.savings(&Cut { dropped: 1, ..self.cut }))
    }
}
