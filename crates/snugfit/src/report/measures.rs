//! What follows from a report's fields, and the JSON that holds both.

use serde::ser::{Serialize, SerializeMap, Serializer};

use super::{ChangeKind, Report};
use crate::{Error, Fitted, Rung};

impl Report {
    /// The report of a fit, whether the request came back or was refused. An invalid request has none.
    pub fn of<'r>(outcome: &'r Result<Fitted<'_>, Error>) -> Option<&'r Self> {
        match outcome {
            Ok(fitted) => Some(&fitted.report),
            Err(Error::Overflow(overflow)) => Some(&overflow.report),
            Err(Error::Rejected(rejection)) => Some(&rejection.report),
            Err(Error::Invalid(_)) => None,
        }
    }

    /// `requested / budget`. It passes 1 when a request arrives too big, and is `None` when the
    /// budget is not known.
    pub fn demand(&self) -> Option<f64> {
        demand(self.requested, self.budget)
    }

    /// The rungs that cut something, in the ladder's order. A refusal has none.
    pub fn rungs(&self) -> Vec<Rung> {
        let has_cut = |rung: &Rung| self.changes.iter().any(|change| change.kind.rung() == *rung);
        Rung::ALL.iter().copied().filter(has_cut).collect()
    }
}

pub(crate) fn demand(tokens: u64, budget: u64) -> Option<f64> {
    (budget > 0).then(|| tokens as f64 / budget as f64)
}

impl ChangeKind {
    /// The rung that this kind of cut belongs to.
    pub const fn rung(self) -> Rung {
        match self {
            Self::CapToolResult => Rung::Cap,
            Self::DropPassage => Rung::Passages,
            Self::ClearToolResult
            | Self::DropMedia
            | Self::DropHistory
            | Self::SummarizeHistory
            | Self::DropReasoning
            | Self::DropCitations => Rung::History,
            Self::ShortenUserInput => Rung::UserInput,
        }
    }
}

impl Serialize for Report {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        // Naming every field makes the compiler point here when one is added.
        let Self {
            status,
            model,
            format,
            budget,
            budget_from,
            requested,
            tokens,
            at_most,
            blocks,
            changes,
            findings,
            used,
            retries,
        } = self;
        let mut map = serializer.serialize_map(None)?;
        map.serialize_entry("status", status)?;
        map.serialize_entry("model", model)?;
        map.serialize_entry("format", format)?;
        map.serialize_entry("budget", budget)?;
        map.serialize_entry("budget_from", budget_from)?;
        map.serialize_entry("requested", requested)?;
        map.serialize_entry("demand", &self.demand())?;
        map.serialize_entry("tokens", tokens)?;
        map.serialize_entry("at_most", at_most)?;
        map.serialize_entry("blocks", blocks)?;
        map.serialize_entry("rungs", &self.rungs())?;
        map.serialize_entry("changes", changes)?;
        map.serialize_entry("findings", findings)?;
        if let Some(used) = used {
            map.serialize_entry("used", used)?;
        }
        if *retries > 0 {
            map.serialize_entry("retries", retries)?;
        }
        map.end()
    }
}
