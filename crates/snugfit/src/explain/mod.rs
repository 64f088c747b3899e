//! What a fit did to each message. Unlike a report, an explanation quotes the messages.

mod display;
mod fate;
mod runs;
mod snapshot;

pub use self::fate::Fate;
use self::fate::Reasons;
pub use self::runs::{Run, RunPart};
pub use self::snapshot::Snapshot;
use crate::request::Request;
use crate::{Breakdown, Error, Fitted, Invalid, LargeItem, Options, Place, Report, breakdown, fit};

/// A fit or a refusal, message by message. It prints in 80 columns, and `{:#}` folds no messages into runs.
///
/// It holds excerpts of the messages, so keep it out of logs.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Explanation {
    /// The fit's report.
    pub report: Report,
    /// Why the request was refused, if it was.
    pub refusal: Option<Breakdown>,
    /// The largest items as they arrived, largest first.
    pub largest: Vec<LargeItem>,
    /// The history that arrived, with the entries that snugfit added in their places.
    pub entries: Vec<ExplainedEntry>,
}

/// What became of one entry of the history.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct ExplainedEntry {
    /// Its position in the history that arrived. `None` if snugfit added it.
    pub index: Option<usize>,
    /// `system`, `user`, `assistant` or `tool`, whatever the format calls them.
    pub role: &'static str,
    /// What was done to it.
    pub fate: Fate,
    /// Why, as a phrase.
    pub reason: &'static str,
    /// As it arrived. `None` if snugfit added it.
    pub before: Option<Snapshot>,
    /// As it leaves. `None` if it is not sent.
    pub after: Option<Snapshot>,
    /// Whether a reader looks for it even in a long history.
    is_landmark: bool,
}

/// Fits a request as [`fit`] does, and says what became of each message. A refusal is explained too.
///
/// ```
/// # let body = r#"{"model": "gpt-4o", "messages": [{"role": "user", "content": "Hello!"}]}"#;
/// let explanation = snugfit::explain(body, &snugfit::Options::with_budget(32_000))?;
/// assert_eq!(explanation.entries[0].fate, snugfit::Fate::Kept);
/// println!("{explanation}");
/// # Ok::<(), snugfit::Invalid>(())
/// ```
///
/// # Errors
/// If the body or the options cannot be used.
pub fn explain(body: &(impl AsRef<[u8]> + ?Sized), options: &Options) -> Result<Explanation, Invalid> {
    Explanation::of(body.as_ref(), options, fit(body, options))
}

impl Explanation {
    /// Explains the `outcome` of any kind of fit, given the `body` and `options` that went into it.
    ///
    /// # Errors
    /// If the outcome is that they cannot be used.
    pub fn of(body: &[u8], options: &Options, outcome: Result<Fitted<'_>, Error>) -> Result<Self, Invalid> {
        let (report, refusal, fitted) = match outcome {
            Ok(Fitted { report, body, origins, .. }) => (report, None, Some((body, origins))),
            Err(Error::Overflow(overflow)) => (overflow.report, Some(overflow.breakdown), None),
            Err(Error::Rejected(rejection)) => (rejection.report, None, None),
            Err(Error::Invalid(invalid)) => return Err(invalid),
        };
        let arrived = Request::read(body, options)?;
        let reasons = Reasons::new(&arrived, &report);
        let mut entries = (0..arrived.outline.items.len())
            .map(|index| Ok(reasons.entry(index, Snapshot::of(&arrived, index)?)))
            .collect::<Result<Vec<_>, Invalid>>()?;
        if let Some((body, origins)) = fitted {
            // What is left of a history may no longer show its format.
            let options = Options { format: Some(report.format), ..(*arrived.options).clone() };
            let origins = origins.unwrap_or_else(|| (0..entries.len()).map(Some).collect());
            entries = aligned(entries, &Request::read(body.as_bytes(), &options)?, &origins)?;
        }
        let largest = match &refusal {
            Some(refusal) => refusal.largest.clone(),
            None => breakdown::largest(&arrived.outline, None, |cost| cost.tokens),
        };
        // Among many items of one size, the largest are no landmarks.
        let stands_out = |item: &&LargeItem| item.tokens >= report.requested / 20;
        for entry in &mut entries {
            entry.is_landmark |= largest.iter().filter(stands_out).any(|item| entry.is_at(item.at));
        }
        Ok(Self { report, refusal, largest, entries })
    }

    /// The start of the message at `place` as it arrived, if that is a message.
    pub fn excerpt_at(&self, place: Place) -> Option<&str> {
        Some(&self.entries.iter().find(|entry| entry.is_at(place))?.before.as_ref()?.excerpt)
    }
}

impl ExplainedEntry {
    /// Its tokens as it arrived and as it leaves.
    pub fn tokens(&self) -> crate::BeforeAfter {
        let tokens = |snapshot: &Option<Snapshot>| snapshot.as_ref().map_or(0, |snapshot| snapshot.tokens);
        crate::BeforeAfter { before: tokens(&self.before), after: tokens(&self.after) }
    }

    fn is_at(&self, place: Place) -> bool {
        place.entries.is_some_and(|(start, _)| self.index == Some(start))
    }
}

/// Gives each entry that is sent its `after`, and puts the added ones between them.
fn aligned(
    arrived: Vec<ExplainedEntry>,
    sent: &Request<'_, '_>,
    origins: &[Option<usize>],
) -> Result<Vec<ExplainedEntry>, Invalid> {
    let mut entries = Vec::with_capacity(arrived.len());
    let mut arrived = arrived.into_iter().peekable();
    for (position, (&origin, item)) in origins.iter().zip(&sent.outline.items).enumerate() {
        // An added entry stands after the gap that it fills.
        let next_kept = origins[position..].iter().find_map(|&origin| origin).unwrap_or(usize::MAX);
        entries.extend(std::iter::from_fn(|| arrived.next_if(|entry| entry.index < Some(next_kept))));
        let mut entry = arrived.next_if(|entry| entry.index == origin).unwrap_or_else(|| fate::added(item));
        entry.after = Some(Snapshot::of(sent, position)?);
        fate::notice_additions(&mut entry, item);
        entries.push(entry);
    }
    entries.extend(arrived);
    Ok(entries)
}
