//! Percentiles of demand over many calls, and what fills the worst of them.

mod display;
mod distribution;
mod line;

use std::cmp::Reverse;
use std::collections::BTreeMap;

use serde::Serialize;

pub use self::distribution::{Distribution, Growth, Percentiles};
use self::line::Call;
use crate::report::demand;
use crate::{Block, Blocks, FindingKind, Invalid, Report, Rung, Status};

/// Statistics over any number of reports, in bounded memory. Record refusals too: they are the worst calls.
///
/// ```
/// # let body = r#"{"model": "gpt-4o", "messages": [{"role": "user", "content": "Hello!"}]}"#;
/// let mut stats = snugfit::Stats::default();
/// let fitted = snugfit::fit(body, &snugfit::Options::with_budget(100));
/// if let Some(report) = snugfit::Report::of(&fitted) {
///     stats.record(report);
/// }
/// assert!(stats.summary().all.demand.is_some_and(|demand| demand.p99 < 0.9));
/// ```
#[derive(Clone, Debug, Default)]
pub struct Stats {
    models: BTreeMap<String, Group>,
    invalid: u64,
    unknown_status: u64,
}

#[derive(Clone, Debug, Default)]
struct Group {
    demands: Distribution,
    totals: Totals,
}

/// What [`Stats`] has seen. It prints readably, and serialises to the documented JSON.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct StatsSummary {
    /// All models together.
    #[serde(flatten)]
    pub all: Totals,
    /// Reports of invalid requests. They have no sizes, and are not among the calls.
    pub invalid: u64,
    /// Calls with no status, or one that this version does not know. They are in every figure but `statuses`.
    pub unknown_status: u64,
    /// Each model, the one with the most calls first.
    pub models: Vec<ModelSummary>,
}

/// The calls to one model.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct ModelSummary {
    /// Its name in the reports, `(unnamed)`, or `(other)` for those past [`Stats::MOST_MODELS`].
    pub model: String,
    /// Its figures.
    #[serde(flatten)]
    pub totals: Totals,
}

/// The figures for a set of calls.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Totals {
    /// How many there were, refusals included.
    pub calls: u64,
    /// How many had no known budget, and so no demand.
    pub unknown_budget: u64,
    /// `None` if no call had a demand.
    pub demand: Option<Percentiles>,
    /// Calls by what became of them.
    pub statuses: BTreeMap<Status, u64>,
    /// The calls in which each rung cut something.
    pub rungs: BTreeMap<Rung, u64>,
    /// The calls with each kind of finding.
    pub findings: BTreeMap<FindingKind, u64>,
    /// What sets the worst calls apart. `None` if no call had a demand.
    pub growth: Option<Growth>,
}

/// What a log line said, for a host that follows the trend with a [`Distribution`] for each period.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Recorded<'a> {
    /// `None` if the request was invalid or its budget unknown.
    pub demand: Option<f64>,
    /// The line's `time` member, as it was written, less any quotes.
    pub time: Option<&'a str>,
    shares: Blocks<f64>,
}

impl Stats {
    /// Models that first appear after this many others are counted together.
    pub const MOST_MODELS: usize = 100;
    /// So are those whose names have more bytes than this.
    const LONGEST_NAME: usize = 256;

    /// Adds one call.
    pub fn record(&mut self, report: &Report) {
        self.add(Call::of(report));
    }

    /// Adds one call from its report's JSON, such as a line of a log. Unknown fields and kinds are ignored.
    ///
    /// # Errors
    /// If `json` is no report. Nothing is recorded then.
    pub fn record_json<'a>(
        &mut self,
        json: &'a (impl AsRef<[u8]> + ?Sized),
    ) -> Result<Recorded<'a>, Invalid> {
        let call = Call::from_json(json.as_ref())?;
        self.invalid += u64::from(call.is_none());
        Ok(call.map(|call| self.add(call)).unwrap_or_default())
    }

    /// The figures so far.
    pub fn summary(&self) -> StatsSummary {
        let mut all = Group { demands: self.distribution(), ..Group::default() };
        let mut models = Vec::new();
        for (model, group) in &self.models {
            all.totals.add_counts(&group.totals);
            models.push(ModelSummary { model: model.clone(), totals: group.summary() });
        }
        models.sort_by_key(|model| Reverse(model.totals.calls));
        StatsSummary {
            all: all.summary(),
            invalid: self.invalid,
            unknown_status: self.unknown_status,
            models,
        }
    }

    /// The demands of all models together.
    pub fn distribution(&self) -> Distribution {
        let mut all = Distribution::default();
        self.models.values().for_each(|group| all.merge(&group.demands));
        all
    }

    fn add<'a>(&mut self, call: Call<'a>) -> Recorded<'a> {
        let mut shares = Blocks::default();
        for &block in Block::ALL {
            shares[block] = demand(call.blocks[block].before, call.budget).unwrap_or_default();
        }
        let recorded = Recorded { demand: demand(call.requested, call.budget), time: call.time, shares };
        let name = call.model.as_deref().unwrap_or("(unnamed)");
        let Group { demands, totals } = match self.models.get_mut(name) {
            Some(group) => group,
            None => {
                let has_room = self.models.len() < Self::MOST_MODELS && name.len() <= Self::LONGEST_NAME;
                self.models.entry(if has_room { name } else { "(other)" }.into()).or_default()
            }
        };
        demands.record(&recorded);
        self.unknown_status += u64::from(call.status.is_none());
        totals.calls += 1;
        totals.unknown_budget += u64::from(recorded.demand.is_none());
        count_once(&mut totals.statuses, Status::ALL, call.status.as_slice());
        count_once(&mut totals.rungs, Rung::ALL, &call.rungs);
        count_once(&mut totals.findings, FindingKind::ALL, &call.findings);
        recorded
    }
}

fn count_once<K: Copy + Ord>(counts: &mut BTreeMap<K, u64>, kinds: &[K], seen: &[K]) {
    kinds.iter().filter(|kind| seen.contains(kind)).for_each(|&kind| *counts.entry(kind).or_default() += 1);
}

impl Group {
    fn summary(&self) -> Totals {
        Totals { demand: self.demands.percentiles(), growth: self.demands.growth(), ..self.totals.clone() }
    }
}

impl Totals {
    fn add_counts(&mut self, other: &Self) {
        fn add<K: Copy + Ord>(sums: &mut BTreeMap<K, u64>, counts: &BTreeMap<K, u64>) {
            counts.iter().for_each(|(&kind, count)| *sums.entry(kind).or_default() += count);
        }

        self.calls += other.calls;
        self.unknown_budget += other.unknown_budget;
        add(&mut self.statuses, &other.statuses);
        add(&mut self.rungs, &other.rungs);
        add(&mut self.findings, &other.findings);
    }

    /// How often each rung fired, then how often the request was refused.
    pub fn ladder(&self) -> impl Iterator<Item = (&'static str, u64)> {
        let rungs = Rung::ALL.iter().map(|rung| (rung.name(), self.rungs.get(rung).copied().unwrap_or(0)));
        let refusals = self.statuses.iter().filter(|(status, _)| status.is_refusal());
        rungs.chain([("refused", refusals.map(|(_, calls)| calls).sum())])
    }
}
