//! Demand through a log, in a bounded number of periods that widen as the log goes on.

use std::collections::BTreeMap;

use anyhow::{Context, Result};
use jiff::Timestamp;
use snugfit::{Distribution, Percentiles, Recorded};

const MOST_PERIODS: i64 = 60;
/// Round lengths of time in seconds, each a multiple of the one before. After these, lengths double.
const ROUND_SECONDS: &[i64] = &[5, 10, 30, 60, 300, 600, 1_800, 3_600, 10_800, 21_600, 43_200, 86_400];
const ROUND_CALLS: &[i64] = &[5, 10, 50, 100, 500, 1_000];

/// It goes by time if every call has one, and otherwise by position.
pub(crate) struct Trend {
    by_time: Option<Periods>,
    by_position: Periods,
    calls: i64,
}

/// The calls from `start` on, which is a Unix time or a position.
pub(crate) struct Period {
    pub start: i64,
    pub demand: Percentiles,
}

impl Default for Trend {
    fn default() -> Self {
        Self { by_time: Some(Periods::new(ROUND_SECONDS)), by_position: Periods::new(ROUND_CALLS), calls: 0 }
    }
}

impl Trend {
    pub fn record(&mut self, call: &Recorded<'_>) -> Result<()> {
        if call.demand.is_none() {
            return Ok(());
        }
        match (call.time, &mut self.by_time) {
            (Some(time), Some(periods)) => {
                periods.record(timestamp(time)?.as_second(), call);
            }
            _ => self.by_time = None,
        }
        self.by_position.record(self.calls, call);
        self.calls += 1;
        Ok(())
    }

    pub fn is_by_time(&self) -> bool {
        self.by_time.is_some()
    }

    /// The length of a period, and those that have calls, in order.
    pub fn periods(&self) -> (i64, Vec<Period>) {
        let Periods { length, demands, .. } = self.by_time.as_ref().unwrap_or(&self.by_position);
        let period =
            |(&start, calls): (_, &Distribution)| Some(Period { start, demand: calls.percentiles()? });
        (*length, demands.iter().filter_map(period).collect())
    }
}

fn timestamp(time: &str) -> Result<Timestamp> {
    let time = time.parse().map_or_else(|_| time.parse(), Timestamp::from_second);
    time.ok().context("`time` is neither RFC 3339, as in 2026-03-01T12:00:00Z, nor whole Unix seconds")
}

struct Periods {
    length: i64,
    round_lengths: &'static [i64],
    demands: BTreeMap<i64, Distribution>,
}

impl Periods {
    fn new(round_lengths: &'static [i64]) -> Self {
        Self { length: 1, round_lengths, demands: BTreeMap::new() }
    }

    fn record(&mut self, at: i64, call: &Recorded<'_>) {
        self.period_at(at).record(call);
        while self.span() >= MOST_PERIODS * self.length {
            let next = self.round_lengths.iter().copied().find(|&length| length > self.length);
            self.length = next.unwrap_or(2 * self.length);
            for (start, calls) in std::mem::take(&mut self.demands) {
                self.period_at(start).merge(&calls);
            }
        }
    }

    fn period_at(&mut self, at: i64) -> &mut Distribution {
        self.demands.entry(at - at.rem_euclid(self.length)).or_default()
    }

    fn span(&self) -> i64 {
        let ends = self.demands.first_key_value().zip(self.demands.last_key_value());
        ends.map_or(0, |((first, _), (last, _))| last - first)
    }
}
