//! The two main calls.

mod conditions;
mod delta;
mod fitting;
mod ladder;
mod outputs;

use std::borrow::Cow;

pub(crate) use self::conditions::{Conditions, Facts};
pub use self::delta::{Delta, FittedEntry};
pub use self::fitting::{Fitting, Progress, fit_with_summaries};
pub use self::outputs::NamedOutput;
use crate::findings::findings;
use crate::passages::Ranking;
use crate::plan::Steps;
use crate::request::Request;
use crate::{Count, Error, Invalid, Options, Report};

/// A request that is within its budget.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Fitted<'a> {
    /// The body to send. It borrows the caller's when nothing had to change.
    pub body: Cow<'a, str>,
    /// The same body, in terms of the one that arrived.
    pub delta: Delta,
    /// What changed, and what was noticed.
    pub report: Report,
    /// The outputs whose handles the body's markers name. Empty without [`Options::has_store`].
    pub outputs: Vec<NamedOutput<'a>>,
    /// Where each entry of a rewritten history stood before, which [`Delta::Other`] does not say.
    pub(crate) origins: Option<Vec<Option<usize>>>,
}

/// Brings a request within its token budget. `body` is a request in JSON, or a bare array of messages.
///
/// # Errors
/// [`Error::Overflow`] if what must stay is over the budget, [`Error::Rejected`] on a finding of a
/// kind in [`Options::fail_on`], and [`Error::Invalid`] if the body or the options cannot be used.
pub fn fit<'a>(body: &'a (impl AsRef<[u8]> + ?Sized), options: &Options) -> Result<Fitted<'a>, Error> {
    match Fitting::new(None).poll(body, options)? {
        Progress::Done(fitted) => Ok(fitted),
        Progress::Summarize(_) => unreachable!("only a summariser is asked for summaries"),
    }
}

/// Counts a request's tokens as its provider will. It needs no budget or window.
///
/// # Errors
/// If the body or the options cannot be used.
pub fn count(body: &(impl AsRef<[u8]> + ?Sized), options: &Options) -> Result<Count, Invalid> {
    let Request { outline, options, .. } = Request::read(body.as_ref(), options)?;
    let mut tally = outline.tally();
    tally.add_passages(
        Ranking::new(options.passages.as_deref().unwrap_or_default(), &outline.head.pricer).cost(),
    );
    Ok(Count {
        model: outline.head.model_name.clone(),
        format: outline.head.format,
        tokens: tally.tokens(),
        at_most: tally.weight.tokens,
        blocks: tally.blocks,
        findings: findings(&outline, &mut Steps::new(&outline, &Options::default()), &options),
    })
}
