//! What replies have taught about one model, at one upstream, for one credential.

use std::time::{Duration, SystemTime};

use serde::{Deserialize, Serialize};

use crate::cache::{Footprint, Key, Memo};

/// What replies have taught. It holds only figures and digests, and serialises for sharing.
///
/// Every figure moves in coarse steps, since each change of budget moves the cuts.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Lesson {
    /// The window that a refusal stated, or at which usage levelled off.
    pub(crate) window: Option<u64>,
    /// A budget below a size that was refused without figures.
    pub(crate) ceiling: Option<u64>,
    /// The provider counts more than snugfit, so only this percentage of a budget is safe.
    pub(crate) percent: Option<u64>,
    /// Whether a request overflowed although it asked the provider to manage its context.
    pub(crate) overflows_when_managed: bool,
    /// Digests of the newest thinking in histories that were refused as stale.
    pub(crate) stale_thinking: Vec<u64>,
    /// Whether the server refuses the `block_binding` setting.
    pub(crate) lacks_binding: bool,
    /// The most input that the server is known to have read.
    most_used: u64,
    /// Tokens sent and tokens used, in recent calls that used far less than they sent.
    shortfalls: Vec<(u64, u64)>,
}

impl Lesson {
    /// How long to keep a lesson. Servers are reconfigured, and relearning costs one refused call.
    pub const LIFETIME: Duration = Duration::from_secs(6 * 60 * 60);
    const MOST_STALE: usize = 64;
    const MOST_SHORTFALLS: usize = 8;
    /// Smaller figures are usage that leaves out a cached prefix, not a window.
    const LEAST_WINDOW: u64 = 1024;

    /// This lesson with the limits of one that a call beside it learned.
    fn merged(mut self, other: Self) -> Self {
        let lower = |one: Option<u64>, other: Option<u64>| one.into_iter().chain(other).min();
        self.window = lower(self.window, other.window);
        self.ceiling = lower(self.ceiling, other.ceiling);
        self.percent = lower(self.percent, other.percent);
        self.overflows_when_managed |= other.overflows_when_managed;
        self.lacks_binding |= other.lacks_binding;
        self.most_used = self.most_used.max(other.most_used);
        let missing =
            other.stale_thinking.into_iter().filter(|thinking| !self.stale_thinking.contains(thinking));
        let mut stale: Vec<u64> = missing.collect();
        stale.append(&mut self.stale_thinking);
        self.stale_thinking = stale.split_off(stale.len().saturating_sub(Self::MOST_STALE));
        self
    }

    /// The provider counted `used` where snugfit's upper bound was `at_most`.
    pub(super) fn counted_more(&mut self, at_most: u64, used: u64) {
        const STEP: u64 = 5;
        let percent = (at_most * 100 / used.max(1) / STEP * STEP).max(25);
        if percent < self.percent.unwrap_or(100) {
            self.percent = Some(percent);
        }
    }

    pub(super) fn lower_ceiling(&mut self, tokens: u64) {
        self.ceiling = Some(coarse(tokens).min(self.ceiling.unwrap_or(u64::MAX)));
    }

    pub(super) fn found_stale(&mut self, thinking: u64) {
        remember(&mut self.stale_thinking, thinking, Self::MOST_STALE);
    }

    pub(super) fn saw_usage(&mut self, used: u64) {
        self.most_used = self.most_used.max(coarse(used));
    }

    /// Low usage has innocent causes. It shows a window only when three requests of clearly different
    /// sizes stop at one level, and none has been read beyond it.
    pub(super) fn saw_shortfall(&mut self, sent: u64, used: u64) {
        remember(&mut self.shortfalls, (sent, used), Self::MOST_SHORTFALLS);
        let is_level = |other: u64| other.abs_diff(used) <= used / 8;
        let mut level: Vec<_> = self.shortfalls.iter().filter(|&&(_, other)| is_level(other)).collect();
        level.sort_unstable();
        level.dedup_by(|larger, smaller| larger.0 < smaller.0 + smaller.0 / 8);
        let differs_widely =
            level.first().zip(level.last()).is_some_and(|(least, most)| most.0 >= least.0 * 3 / 2);
        if level.len() >= 3
            && differs_widely
            && used >= Self::LEAST_WINDOW
            && self.most_used <= used + used / 8
        {
            self.window = Some(coarse(used));
            self.shortfalls.clear();
        }
    }
}

fn remember<T>(recent: &mut Vec<T>, newest: T, most: usize) {
    recent.drain(..(recent.len() + 1).saturating_sub(most));
    recent.push(newest);
}

/// Rounds down to one of four steps between two powers of two.
fn coarse(tokens: u64) -> u64 {
    let spare_bits = tokens.checked_ilog2().unwrap_or(0).saturating_sub(2);
    tokens >> spare_bits << spare_bits
}

/// The lessons of one process, by [`Exchange::lesson_key`](crate::Exchange::lesson_key). It is bounded and thread-safe.
pub struct Lessons(Memo<(Lesson, SystemTime)>);

impl Footprint for (Lesson, SystemTime) {
    fn footprint(&self) -> usize {
        size_of::<Self>() + size_of_val(&*self.0.stale_thinking) + size_of_val(&*self.0.shortfalls)
    }
}

impl Default for Lessons {
    fn default() -> Self {
        Self(Memo::new(8 << 20))
    }
}

impl Lessons {
    /// The lesson under `key`, unless it has expired by `now`.
    pub fn get(&self, key: &str, now: SystemTime) -> Option<Lesson> {
        let (lesson, learned) = self.0.get(Key::of(key.as_bytes()))?;
        (now < learned + Lesson::LIFETIME).then_some(lesson)
    }

    /// Keeps `lesson` for [`Lesson::LIFETIME`] from `now`, with any lower limit that was learned meanwhile.
    pub fn put(&self, key: &str, lesson: Lesson, now: SystemTime) {
        let lesson = lesson.merged(self.get(key, now).unwrap_or_default());
        self.0.insert(Key::of(key.as_bytes()), (lesson, now));
    }
}
