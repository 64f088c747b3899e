//! The two measures of content: what a provider will count, and what is held to its limits.

use std::iter::Sum;
use std::ops::{Add, AddAssign, Sub};

/// Tokens: the best estimate, and an upper bound.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Size {
    pub tokens: u64,
    pub at_most: u64,
}

impl Size {
    pub const fn exact(tokens: u64) -> Self {
        Self { tokens, at_most: tokens }
    }

    pub const fn between(tokens: u64, at_most: u64) -> Self {
        Self { tokens, at_most }
    }

    pub fn max(self, other: Self) -> Self {
        Self { tokens: self.tokens.max(other.tokens), at_most: self.at_most.max(other.at_most) }
    }
}

impl Add for Size {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self { tokens: self.tokens + other.tokens, at_most: self.at_most + other.at_most }
    }
}

/// What content takes of each limit that a provider sets. Arithmetic works on each by itself.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Weight {
    /// The upper bound, never the estimate.
    pub tokens: u64,
    pub bytes: u64,
    pub images: u64,
}

impl Weight {
    /// Beyond any request, yet small enough to multiply.
    pub const ENDLESS: u64 = 1 << 44;

    /// Room for text of this many tokens, which few texts fill with sixteen bytes each.
    pub const fn text(tokens: u64) -> Self {
        Self { tokens, bytes: 16 * tokens, images: 0 }
    }

    pub fn fits(self, limit: Self) -> bool {
        self.tokens <= limit.tokens && self.bytes <= limit.bytes && self.images <= limit.images
    }

    pub fn share(self, share: f64) -> Self {
        self.zip(self, |figure, _| (figure as f64 * share) as u64)
    }

    pub fn min(self, other: Self) -> Self {
        self.zip(other, u64::min)
    }

    pub fn max(self, other: Self) -> Self {
        self.zip(other, u64::max)
    }

    fn zip(self, other: Self, join: impl Fn(u64, u64) -> u64) -> Self {
        Self {
            tokens: join(self.tokens, other.tokens),
            bytes: join(self.bytes, other.bytes),
            images: join(self.images, other.images),
        }
    }

    /// The highest ceiling under which all of `wants` fit in this room. Small ones stay whole.
    pub fn ceiling(self, wants: &[Self]) -> Self {
        let level = |of: fn(&Self) -> u64| ceiling(of(&self), wants.iter().map(of).collect());
        Self { tokens: level(|w| w.tokens), bytes: level(|w| w.bytes), images: level(|w| w.images) }
    }
}

/// The highest level such that `wants`, each held to it, add up to no more than `room`.
pub(crate) fn ceiling(mut room: u64, mut wants: Vec<u64>) -> u64 {
    wants.sort_unstable();
    for (served, &want) in wants.iter().enumerate() {
        let share = room / (wants.len() - served) as u64;
        if want > share {
            return share;
        }
        room -= want;
    }
    Weight::ENDLESS
}

impl Add for Weight {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        self.zip(other, u64::add)
    }
}

/// Stops at zero.
impl Sub for Weight {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        self.zip(other, u64::saturating_sub)
    }
}

macro_rules! summable {
    ($($measure:ty),+) => {$(
        impl AddAssign for $measure {
            fn add_assign(&mut self, other: Self) {
                *self = *self + other;
            }
        }

        impl Sum for $measure {
            fn sum<I: Iterator<Item = Self>>(measures: I) -> Self {
                measures.fold(Self::default(), Add::add)
            }
        }
    )+};
}
summable!(Size, Weight, Cost);

/// Both measures of one piece of content.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Cost {
    /// The best estimate.
    pub tokens: u64,
    pub weight: Weight,
}

impl Cost {
    pub fn new(size: Size, bytes: usize) -> Self {
        Self { tokens: size.tokens, weight: Weight { tokens: size.at_most, bytes: bytes as u64, images: 0 } }
    }

    pub fn is_zero(&self) -> bool {
        *self == Self::default()
    }
}

impl Add for Cost {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self { tokens: self.tokens + other.tokens, weight: self.weight + other.weight }
    }
}

/// Stops at zero.
impl Sub for Cost {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        Self { tokens: self.tokens.saturating_sub(other.tokens), weight: self.weight - other.weight }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn small_wants_stay_whole_and_large_ones_share_the_rest() {
        assert_eq!(ceiling(100, vec![500, 10, 70]), 45);
        assert_eq!(ceiling(100, vec![30, 70]), Weight::ENDLESS);
    }
}
