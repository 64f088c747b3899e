//! A histogram of demand whose buckets also know what filled their calls.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;

use serde::Serialize;

use crate::{Block, Blocks};

/// A bucket is a float's exponent and the first 8 of its 52 other bits. So it is at most 1/256 of
/// its values wide at any magnitude, and a ratio of two `u64` can reach only 32,770 buckets.
const IGNORED_BITS: u32 = 52 - 8;

/// The demands of any number of calls, in bounded memory.
#[derive(Clone, Debug, Default)]
pub struct Distribution {
    buckets: BTreeMap<u64, Bucket>,
    calls: u64,
}

#[derive(Clone, Copy, Debug, Default)]
struct Bucket {
    calls: u64,
    highest: f64,
    /// The sum of each block's share of the budget.
    shares: Blocks<f64>,
}

/// Percentiles of demand, by nearest rank. Each is never under the exact one, and at most 0.4% over it.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Percentiles {
    /// The median.
    pub p50: f64,
    /// The 95th percentile.
    pub p95: f64,
    /// The 99th percentile.
    pub p99: f64,
    /// The maximum, which is exact.
    pub max: f64,
}

/// Each block's mean share of the budget, in the typical calls and in the worst.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Growth {
    /// The block whose share rises most from the typical calls to the worst, if any rises by 1% of the budget.
    pub block: Option<Block>,
    /// In the calls from the 25th percentile of demand to the 75th.
    pub typical: Blocks<f64>,
    /// In the calls from the 99th percentile up.
    pub worst: Blocks<f64>,
}

impl Distribution {
    /// Adds a call that [`Stats::record_json`](super::Stats::record_json) read.
    pub fn record(&mut self, call: &super::Recorded<'_>) {
        if let Some(demand) = call.demand {
            self.add(&Bucket { calls: 1, highest: demand, shares: call.shares });
        }
    }

    /// Adds all the calls in `other`.
    pub fn merge(&mut self, other: &Self) {
        other.buckets.values().for_each(|bucket| self.add(bucket));
    }

    fn add(&mut self, more: &Bucket) {
        let bucket = self.buckets.entry(more.highest.to_bits() >> IGNORED_BITS).or_default();
        bucket.calls += more.calls;
        bucket.highest = bucket.highest.max(more.highest);
        Block::ALL.iter().for_each(|&block| bucket.shares[block] += more.shares[block]);
        self.calls += more.calls;
    }

    /// The highest demand in each bucket and its number of calls, in rising order.
    pub fn buckets(&self) -> impl Iterator<Item = (f64, u64)> {
        self.buckets.values().map(|bucket| (bucket.highest, bucket.calls))
    }

    /// `None` with no calls.
    pub fn percentiles(&self) -> Option<Percentiles> {
        let at = |percent| self.percentile(percent);
        Some(Percentiles { p50: at(50)?, p95: at(95)?, p99: at(99)?, max: at(100)? })
    }

    /// `None` with no calls.
    pub fn growth(&self) -> Option<Growth> {
        const NOTABLE: f64 = 0.01;

        let (typical, worst) = (self.mean_shares(25..=75)?, self.mean_shares(99..=100)?);
        let rises = Block::ALL.iter().map(|&block| (block, worst[block] - typical[block]));
        let most = rises.filter(|(_, rise)| *rise >= NOTABLE).max_by(|a, b| a.1.total_cmp(&b.1));
        Some(Growth { block: most.map(|(block, _)| block), typical, worst })
    }

    fn rank(&self, percent: u64) -> u64 {
        (self.calls * percent).div_ceil(100)
    }

    fn percentile(&self, percent: u64) -> Option<f64> {
        let mut seen = 0;
        self.buckets().find_map(|(highest, calls)| {
            seen += calls;
            (seen >= self.rank(percent)).then_some(highest)
        })
    }

    /// A bucket that straddles an end of the range counts only for its calls inside it. Otherwise a
    /// mass of equal calls at the 99th percentile would drown the few above it.
    fn mean_shares(&self, percents: RangeInclusive<u64>) -> Option<Blocks<f64>> {
        let (start, end) = (self.rank(*percents.start()).checked_sub(1)?, self.rank(*percents.end()));
        let (mut means, mut seen) = (Blocks::<f64>::default(), 0);
        for bucket in self.buckets.values() {
            let inside = (seen + bucket.calls).min(end).saturating_sub(seen.max(start));
            let weight = inside as f64 / bucket.calls as f64 / (end - start) as f64;
            Block::ALL.iter().for_each(|&block| means[block] += weight * bucket.shares[block]);
            seen += bucket.calls;
        }
        Some(means)
    }
}
