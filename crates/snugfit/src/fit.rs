//! The pipeline: read, plan, write, and check the result against the budget.

use std::borrow::Cow;

use crate::budget::Budget;
use crate::outline::{Outline, Tally};
use crate::plan::{Steps, plan};
use crate::request::Request;
use crate::write::{self, History};
use crate::{
    ContextOverflow, Count, Error, Finding, FindingKind, Invalid, InvalidKind, Options, Place, Report,
    Status, breakdown,
};

/// A request that is within its budget.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Fitted<'a> {
    /// The body to send. It borrows the caller's when nothing had to change.
    pub body: Cow<'a, str>,
    /// What changed, and what was noticed.
    pub report: Report,
}

/// Brings a request within its token budget. `body` is a request in JSON, or a bare array of messages.
///
/// # Errors
/// [`Error::Overflow`] if what must stay is over the budget, and [`Error::Invalid`] if the body or
/// the options cannot be used.
pub fn fit<'a>(body: &'a (impl AsRef<[u8]> + ?Sized), options: &Options) -> Result<Fitted<'a>, Error> {
    fit_request(&Request::read(body.as_ref(), options)?)
}

/// Counts a request's tokens as its provider will. It needs no budget or window.
///
/// # Errors
/// If the body or the options cannot be used.
pub fn count(body: &(impl AsRef<[u8]> + ?Sized), options: &Options) -> Result<Count, Invalid> {
    let Request { outline, .. } = Request::read(body.as_ref(), options)?;
    let tally = outline.tally();
    Ok(Count {
        model: outline.head.model_name.clone(),
        format: outline.head.format,
        tokens: tally.tokens(),
        at_most: tally.weight.tokens,
        blocks: tally.blocks,
        findings: findings(&outline, &mut Steps::new(&outline, &[])),
    })
}

fn fit_request<'a>(request: &Request<'a, '_>) -> Result<Fitted<'a>, Error> {
    let (outline, options) = (&request.outline, &*request.options);
    let budget = Budget::new(&outline.head, options)?;
    check_pins(outline, &options.pin)?;
    let mut steps = Steps::new(outline, &options.pin);
    let findings = findings(outline, &mut steps);
    let before = outline.tally();
    let report = |status, after: &Tally, changes| Report {
        status,
        model: outline.head.model_name.clone(),
        format: outline.head.format,
        budget: budget.tokens,
        budget_from: budget.source,
        requested: before.tokens(),
        tokens: after.tokens(),
        at_most: after.weight.tokens,
        blocks: before.blocks.becoming(&after.blocks),
        changes,
        findings,
    };
    if before.weight.fits(budget.weight()) {
        return Ok(Fitted {
            body: write::unchanged(&request.body),
            report: report(Status::Unchanged, &before, Vec::new()),
        });
    }

    let mut needed = before.weight;
    let mut allowed = budget.weight();
    // The planner sizes snugfit's own text by upper bounds, so its first plan holds. Should a seam
    // ever count for more, it plans again with that much less.
    for _ in 0..if options.strict { 0 } else { 4 } {
        let plan = match plan(outline, &steps, allowed, options) {
            Ok(plan) => plan,
            Err(refusal) => {
                needed = refusal.needed + (budget.weight() - allowed);
                break;
            }
        };
        let history = History::write(request, &plan)?;
        let after = history.tally();
        if after.weight.fits(budget.weight()) {
            let report = report(Status::Fitted, &after, write::changes(&history, &plan));
            return Ok(Fitted { body: Cow::Owned(history.into_body()), report });
        }
        needed = after.weight;
        allowed = allowed - (after.weight - budget.weight()).percent(200);
    }
    let report = report(Status::Overflow, &before, Vec::new());
    let breakdown = breakdown::explain(outline, options, &report, needed, budget);
    Err(Box::new(ContextOverflow { report, breakdown }).into())
}

fn check_pins(outline: &Outline, pins: &[usize]) -> Result<(), Invalid> {
    let count = outline.items.len();
    pins.iter().find(|&&pin| pin >= count).map_or(Ok(()), |pin| {
        let why = format!("there is no position {pin} in a history of {count}; positions count from 0");
        Err(Invalid::new(InvalidKind::Option, "pin", why))
    })
}

fn findings(outline: &Outline, steps: &mut Steps) -> Vec<Finding> {
    let unmeasured = |at, why: &str| Finding { kind: FindingKind::UnmeasuredContent, at, why: why.into() };
    let fields = outline.head.elsewhere.iter();
    let mut findings: Vec<Finding> = fields
        .map(|field| unmeasured(Place::field(field), "the provider adds content that is not counted"))
        .collect();
    for (index, _) in outline.items.iter().enumerate().filter(|(_, item)| item.has_unmeasured) {
        findings.push(unmeasured(
            outline.place(index),
            "content given by URL or id is estimated without being read",
        ));
    }
    findings.append(&mut steps.findings);
    findings
}
