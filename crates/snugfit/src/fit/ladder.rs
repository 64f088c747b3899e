//! One request's way up the ladder: plan, summarise, write, add passages, and check the result.

use std::borrow::Cow;

use super::outputs::named_outputs;
use super::{Conditions, Delta, Fitted, findings};
use crate::budget::Budget;
use crate::model::Retention;
use crate::outline::Tally;
use crate::passages::Ranking;
use crate::plan::{Limits, Plan, Refusal, Steps, plan};
use crate::report::Block;
use crate::request::Request;
use crate::size::Weight;
use crate::summary::{Job, Outcomes, Summaries};
use crate::write::{self, History};
use crate::{
    Change, ContextOverflow, Error, Finding, FindingKind, Invalid, Rejection, Report, Rung, Status,
    Summarizer, breakdown,
};

#[expect(clippy::large_enum_variant, reason = "it is matched at once, and never stored")]
pub(super) enum Climb<'a> {
    Done(Fitted<'a>),
    /// This summary has to be written first.
    Wants(Box<Job>),
}

/// Why an attempt gave no request.
enum Stop {
    Invalid(Invalid),
    Refused(Refusal),
    Wants(Box<Job>),
    /// What was written weighs this much, which is over the budget.
    Overran(Weight),
}

impl From<Invalid> for Stop {
    fn from(invalid: Invalid) -> Self {
        Self::Invalid(invalid)
    }
}

struct Ladder<'r, 'a> {
    request: &'r Request<'a, 'r>,
    conditions: &'r Conditions,
    budget: Budget,
    steps: Steps,
    passages: Ranking<'r>,
    /// The request as it arrived, without the passages given as an option.
    arrived: Tally,
    summaries: Option<Summaries<'r>>,
    findings: Vec<Finding>,
}

pub(super) fn climb<'a>(
    request: &Request<'a, '_>,
    conditions: &Conditions,
    summaries: Option<(&Summarizer, &Outcomes)>,
) -> Result<Climb<'a>, Error> {
    /// The planner sizes snugfit's own text by upper bounds, so its first plan holds. Should a seam
    /// ever count for more, it plans again with less.
    const ATTEMPTS: usize = 4;

    let mut ladder = Ladder::new(request, conditions, summaries)?;
    let fail_on = if conditions.only_observes { &[] } else { &request.options.fail_on[..] };
    let is_fatal = |findings: &[Finding]| findings.iter().any(|finding| fail_on.contains(&finding.kind));
    if is_fatal(&ladder.findings) {
        return Err(Rejection::new(ladder.report_uncut(Status::Rejected), fail_on).into());
    }
    let limit = ladder.budget.weight();
    // Even an empty list of passages says that earlier turns had some, which their thinking saw.
    if request.options.passages.is_none()
        && conditions.stale_items(&request.outline) == 0
        && ladder.arrived.weight.fits(limit)
    {
        let (arrived, body) = (ladder.arrived, write::unchanged(&request.body));
        return Ok(Climb::Done(Fitted {
            body,
            delta: Delta::unchanged(&request.body),
            outputs: Vec::new(),
            origins: None,
            report: ladder.report(Status::Unchanged, &arrived, Vec::new()),
        }));
    }
    let (mut allowed, mut needed) = (limit, limit);
    for _ in 0..ATTEMPTS {
        match ladder.attempt(allowed) {
            // Only now is it known whether a summary failed.
            Ok(fitted) if is_fatal(&fitted.report.findings) => {
                ladder.findings = fitted.report.findings;
                return Err(Rejection::new(ladder.report_uncut(Status::Rejected), fail_on).into());
            }
            Ok(fitted) => return Ok(Climb::Done(fitted)),
            Err(Stop::Wants(job)) => return Ok(Climb::Wants(job)),
            Err(Stop::Invalid(invalid)) => return Err(invalid.into()),
            Err(Stop::Refused(refusal)) => {
                needed = refusal.needed + (limit - allowed);
                break;
            }
            Err(Stop::Overran(weight)) => (allowed, needed) = (allowed - (weight - limit).share(2.0), weight),
        }
    }
    Err(ladder.refuse(needed))
}

impl<'r, 'a> Ladder<'r, 'a> {
    fn new(
        request: &'r Request<'a, 'r>,
        conditions: &'r Conditions,
        summaries: Option<(&'r Summarizer, &'r Outcomes)>,
    ) -> Result<Self, Invalid> {
        let (outline, options) = (&request.outline, &*request.options);
        let budget = Budget::new(&outline.head, options, conditions)?;
        options.check(outline.items.len())?;
        let mut steps = Steps::new(outline, options);
        let summaries = summaries.map(|(summarizer, outcomes)| {
            let slot = summarizer.slot(budget.weight().tokens, options.policy.summary_tokens);
            Summaries { request, summarizer, outcomes, slot, findings: Vec::new() }
        });
        let passages = Ranking::new(options.passages.as_deref().unwrap_or_default(), &outline.head.pricer);
        let arrived = outline.tally();
        let mut findings = findings(outline, &mut steps, options);
        let at_most = arrived.weight.tokens + passages.cost().weight.tokens;
        findings.extend(conditions.why_unlimited(&outline.head, budget, at_most));
        Ok(Self { request, conditions, budget, steps, passages, arrived, summaries, findings })
    }

    fn attempt(&mut self, allowed: Weight) -> Result<Fitted<'a>, Stop> {
        let limit = self.budget.weight();
        let mut plan = self.plan(allowed)?;
        let outline = &self.request.outline;
        // An open tool round should keep its thinking, where the provider can be left to drop it.
        let open =
            self.conditions.provider_drops_thinking.then(|| plan.restore_open_thinking(outline)).flatten();
        plan.drop_reasoning(outline, self.conditions.stale_items(outline));
        let (mut history, mut ranks, mut after) = self.write(&mut plan)?;
        if let Some(index) = open.filter(|_| !after.weight.fits(limit)) {
            plan.drop_reasoning(outline, index + 1);
            (history, ranks, after) = self.write(&mut plan)?;
        }
        if !after.weight.fits(limit) {
            return Err(Stop::Overran(after.weight));
        }
        if let Some(index) = open.filter(|&index| plan.keeps_reasoning(index)) {
            let why = "a cut changed the prefix of this thinking, so the provider is asked to drop it".into();
            self.findings.push(Finding { kind: FindingKind::StaleThinking, at: outline.place(index), why });
        }
        let mut changes = write::changes(&history, &plan);
        changes.extend(self.passages.changes(&ranks));
        let status = if changes.is_empty() { Status::Unchanged } else { Status::Fitted };
        Ok(Fitted {
            delta: Delta::of(&self.request.body, &history),
            origins: Some(
                history.entries.iter().map(|entry| (!entry.is_new).then_some(entry.index)).collect(),
            ),
            body: Cow::Owned(history.into_body()),
            outputs: named_outputs(self.request, &plan),
            report: self.report(status, &after, changes),
        })
    }

    fn may(&self, rung: Rung) -> bool {
        !self.request.options.strict && self.request.options.policy.stop_after >= rung
    }

    fn plan(&mut self, allowed: Weight) -> Result<Plan, Stop> {
        let (outline, options) = (&self.request.outline, &*self.request.options);
        // Passages that may not be dropped are part of what has to fit.
        let passages = self.passages.cost().weight;
        let required = if self.may(Rung::Passages) { Weight::default() } else { passages };
        // The reserve does not depend on the passages at hand, so that they never move a cut.
        let has_reserve = options.passages.is_some() && self.may(Rung::History);
        let reserve =
            Weight { tokens: allowed.share(options.policy.passage_reserve).tokens, ..Weight::default() };
        let reserve = if has_reserve { reserve } else { Weight::default() };
        let uncut = self.arrived.weight + required.max(passages.min(reserve));
        if uncut.fits(allowed) {
            return Ok(Plan::keeping_all(outline));
        }
        if options.strict {
            return Err(Stop::Refused(Refusal { needed: uncut }));
        }

        let summary = self.summaries.as_ref().map_or(0, |summaries| summaries.slot);
        let mut limits = Limits { budget: allowed - required, reserve, summary, may_cut_latest: true };
        let plan = |steps: &Steps, limits: Limits| {
            plan(outline, steps, limits, &options.policy)
                .map_err(|Refusal { needed }| Stop::Refused(Refusal { needed: needed + required }))
        };
        if let Some(summaries) = &mut self.summaries {
            summaries.findings.clear();
            let mut summarized = plan(&self.steps, limits)?;
            if let Some(job) = summaries.fill(&mut summarized)? {
                return Err(Stop::Wants(job));
            }
            // Without its summary, the latest user message may be cut only if the caller says so.
            if options.cut_user_input || summarized.latest_input().is_none_or(|cut| cut.summary.is_some()) {
                return Ok(summarized);
            }
        }
        limits.may_cut_latest = options.cut_user_input;
        plan(&self.steps, limits)
    }

    /// At most how many items were made by calls that needed no cut. With passages that are smaller
    /// than their reserve, the replay cuts sooner than those calls did.
    fn sent_whole(&self) -> usize {
        let (outline, limit) = (&self.request.outline, self.budget.weight());
        let reserve = limit.share(self.request.options.policy.passage_reserve).tokens;
        let mut sent = outline.head_weight().tokens + self.passages.cost().weight.tokens.min(reserve);
        let was_sent = outline.items.iter().take_while(|item| {
            let fitted = sent <= limit.tokens;
            sent += item.weight.tokens;
            fitted
        });
        was_sent.count()
    }

    /// The history, the ranks of the passages in it, and its size.
    fn write(&self, plan: &mut Plan) -> Result<(History<'r>, Vec<usize>, Tally), Invalid> {
        let (outline, limit) = (&self.request.outline, self.budget.weight());
        let is_bound = outline.head.pricer.model.reasoning == Retention::BoundToPrefix;
        if is_bound && self.request.options.passages.is_some() {
            // The passages of earlier turns are not in this history, so their thinking is stale.
            plan.drop_reasoning(outline, self.steps.latest_request().unwrap_or(0));
            if plan.is_replayed {
                plan.drop_reasoning(outline, self.sent_whole());
            }
        }
        let mut history = History::write(self.request, plan)?;
        let mut bare = history.tally();
        if self.passages.len() == 0 {
            return Ok((history, Vec::new(), bare));
        }
        let mut ranks: Vec<usize> = (0..self.passages.len()).collect();
        let is_starved = self.request.options.policy.passage_reserve == 0.0 && plan.cuts_history();
        if is_starved
            || (self.may(Rung::Passages) && !(bare.weight + self.passages.cost().weight).fits(limit))
        {
            // Which passages fit changes from call to call, and so does the prefix behind them.
            if is_bound && plan.drop_reasoning(outline, outline.items.len()) {
                history = History::write(self.request, plan)?;
                bare = history.tally();
            }
            ranks = if is_starved { Vec::new() } else { self.passages.best_within(limit - bare.weight) };
        }
        loop {
            let mut with_passages = history.clone();
            with_passages.place_ahead_of_question(&self.passages.text(&ranks))?;
            let tally = with_passages.tally();
            if tally.weight.fits(limit) || !self.may(Rung::Passages) {
                let mut blocks = bare.blocks;
                blocks[Block::Passages] += tally.tokens().saturating_sub(bare.tokens());
                return Ok((with_passages, ranks, Tally { blocks, ..tally }));
            }
            if ranks.pop().is_none() {
                return Ok((history, ranks, bare));
            }
        }
    }

    fn report(&mut self, status: Status, after: &Tally, changes: Vec<Change>) -> Report {
        let head = &self.request.outline.head;
        let mut before = self.arrived.blocks;
        before[Block::Passages] += self.passages.cost().tokens;
        let before = if status == Status::Unchanged { after.blocks } else { before };
        let mut findings = std::mem::take(&mut self.findings);
        findings.extend(self.summaries.iter_mut().flat_map(|summaries| summaries.findings.drain(..)));
        Report {
            status,
            model: head.model_name.clone(),
            format: head.format,
            budget: self.budget.tokens,
            budget_from: self.budget.source,
            requested: before.total(),
            tokens: after.tokens(),
            at_most: after.weight.tokens,
            blocks: before.becoming(&after.blocks),
            changes,
            findings,
            used: None,
            retries: 0,
        }
    }

    fn report_uncut(&mut self, status: Status) -> Report {
        let mut whole = self.arrived;
        whole.add_passages(self.passages.cost());
        self.report(status, &whole, Vec::new())
    }

    fn refuse(mut self, needed: Weight) -> Error {
        let report = self.report_uncut(Status::Overflow);
        let Request { outline, options, .. } = self.request;
        let breakdown = breakdown::explain(outline, &self.steps, options, &report, needed, self.budget);
        Box::new(ContextOverflow { report, breakdown }).into()
    }
}
