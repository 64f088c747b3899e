//! The walk through the history, and the ladder at each point where the model was called.

use super::ledger::{Ledger, Limits};
use super::steps::Steps;
use super::{Host, Plan, Quote, Refusal};
use crate::Options;
use crate::model::Retention;
use crate::outline::{Outline, StoredNote};
use crate::size::Weight;

/// New results may take this share of the room, which leaves the rest for the steps before them.
const NEW_RESULTS_PERCENT: u64 = 50;

pub(crate) fn plan(
    outline: &Outline,
    steps: &Steps,
    budget: Weight,
    options: &Options,
) -> Result<Plan, Refusal> {
    let mut replay = Replay::new(Ledger::new(outline, steps), budget, options);
    let mut outcome = Ok(());
    for number in 0..steps.steps.len() {
        replay.is_final = number + 1 == steps.steps.len();
        outcome = replay.advance();
    }
    outcome.map(|()| replay.into_plan())
}

pub(super) struct Replay<'a> {
    pub ledger: Ledger<'a>,
    pub budget: Weight,
    pub options: &'a Options,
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
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Survival {
    /// In its own message.
    InPlace,
    /// In its own message, whose step stays for it.
    HoldsStep,
    /// In the note.
    Carried,
}

impl<'a> Replay<'a> {
    fn new(ledger: Ledger<'a>, budget: Weight, options: &'a Options) -> Self {
        let cut = Cut::default();
        let (request, task_limit) = (None, None);
        Self {
            ledger,
            budget,
            options,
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
        self.ledger.push(Limits::default());
        self.notice_requests();
        self.restore_task();
        if !self.fits() {
            self.make_fit()?;
        }
        self.check_request_is_whole()
    }

    fn make_fit(&mut self) -> Result<(), Refusal> {
        if !self.least().fits(self.budget) {
            self.shorten_input()?;
        }
        if !self.fits() {
            self.cap_new_results(self.room().percent(NEW_RESULTS_PERCENT));
        }
        if !self.fits() {
            self.shrink_new_results_to_fit();
        }
        if !self.fits() {
            self.cut_history();
        }
        Ok(())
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
        matches!(self.ledger.steps.host, Host::Item(host) if self.ledger.step(number).items.contains(&host))
    }

    pub fn stored_note(&self) -> Option<&'a StoredNote> {
        let Host::Item(host) = self.ledger.steps.host else { return None };
        self.ledger.item(host).note.as_deref()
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
        self.weight(&self.cut, self.reasoning_from).fits(self.budget)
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
