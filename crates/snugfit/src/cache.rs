//! What has been worked out before, by content, so that a conversation's next turn pays only for
//! what is new. Nothing here changes a result.

use std::collections::HashMap;
use std::hash::{BuildHasher, BuildHasherDefault, Hash, Hasher, RandomState};
use std::sync::{Arc, LazyLock};

use quick_cache::Weighter;
use quick_cache::sync::{Cache, DefaultLifecycle};
use twox_hash::XxHash3_128;

use crate::json::Extent;
use crate::outline::{Head, Item};
use crate::write::Rewritten;

const MIB: u64 = 1 << 20;

/// Token counts of long texts, which outlive changes to the message around them.
pub(crate) static TEXTS: LazyLock<Memo<u64>> = LazyLock::new(|| Memo::new(4 * MIB));
/// Where values of a request end, by how they begin.
pub(crate) static EXTENTS: LazyLock<Memo<Extent>> = LazyLock::new(|| Memo::new(24 * MIB));
/// Everything outside the history.
pub(crate) static HEADS: LazyLock<Memo<Arc<Head>>> = LazyLock::new(|| Memo::new(4 * MIB));
/// Entries of the history.
pub(crate) static ITEMS: LazyLock<Memo<Arc<Item>>> = LazyLock::new(|| Memo::new(96 * MIB));
/// Edited entries, with their text.
pub(crate) static REWRITES: LazyLock<Memo<Arc<Rewritten>>> = LazyLock::new(|| Memo::new(64 * MIB));

/// Forgets every cached count and edit. Results do not depend on the cache, only their speed.
pub fn clear_cache() {
    TEXTS.0.clear();
    EXTENTS.0.clear();
    HEADS.0.clear();
    ITEMS.0.clear();
    REWRITES.0.clear();
}

/// A digest of content. It is keyed anew in each process, so that no one can prepare two messages
/// that share one.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
// Aligned to 16 bytes, it would pad every record that holds one.
#[repr(Rust, packed(8))]
pub(crate) struct Key(u128);

static SECRET: LazyLock<Vec<u8>> = LazyLock::new(|| {
    let random = RandomState::new();
    (0..24_u64).flat_map(|word| random.hash_one(word).to_le_bytes()).collect()
});

impl Key {
    pub fn of(bytes: &[u8]) -> Self {
        Self(XxHash3_128::oneshot_with_secret(&SECRET, bytes).expect("the secret is long enough"))
    }

    /// The digest of a small value.
    pub fn of_value(value: &impl Hash) -> Self {
        let mut recorder = Recorder(Vec::with_capacity(128));
        value.hash(&mut recorder);
        Self::of(&recorder.0)
    }

    /// The digest of this content when it is read in some context.
    pub fn within(self, context: Self) -> Self {
        Self(self.0.wrapping_add(context.0.rotate_left(1)))
    }
}

impl Hash for Key {
    fn hash<H: Hasher>(&self, state: &mut H) {
        state.write_u128(self.0);
    }
}

struct Recorder(Vec<u8>);

impl Hasher for Recorder {
    fn write(&mut self, bytes: &[u8]) {
        self.0.extend_from_slice(bytes);
    }

    fn finish(&self) -> u64 {
        Key::of(&self.0).0 as u64
    }
}

pub(crate) type KeyMap<V> = HashMap<Key, V, BuildHasherDefault<Prehashed>>;

/// A key is a hash already, so tables use its bits as they are.
#[derive(Clone, Default)]
pub(crate) struct Prehashed(u64);

impl Hasher for Prehashed {
    fn write(&mut self, bytes: &[u8]) {
        self.0 = Key::of(bytes).0 as u64;
    }

    fn write_u128(&mut self, key: u128) {
        self.0 = key as u64;
    }

    fn finish(&self) -> u64 {
        self.0
    }
}

/// A value that knows about how much memory it holds.
pub(crate) trait Footprint {
    fn footprint(&self) -> usize;
}

impl Footprint for u64 {
    fn footprint(&self) -> usize {
        0
    }
}

impl<T: Footprint> Footprint for Arc<T> {
    fn footprint(&self) -> usize {
        size_of::<T>() + T::footprint(self)
    }
}

#[derive(Clone)]
struct ByFootprint;

impl<V: Footprint> Weighter<Key, V> for ByFootprint {
    fn weight(&self, _: &Key, value: &V) -> u64 {
        const SLOT: usize = 64;
        (SLOT + value.footprint()) as u64
    }
}

/// A thread-safe table that is bounded in bytes.
pub(crate) struct Memo<V>(Cache<Key, V, ByFootprint, BuildHasherDefault<Prehashed>>);

impl<V: Clone + Footprint> Memo<V> {
    pub fn new(bytes: u64) -> Self {
        // Few shards, since each has its own share of the bound and one rewrite can be megabytes.
        let options = quick_cache::OptionsBuilder::new()
            .shards(8)
            .estimated_items_capacity(4096)
            .weight_capacity(bytes)
            .build()
            .expect("both capacities are given");
        Self(Cache::with_options(
            options,
            ByFootprint,
            BuildHasherDefault::default(),
            DefaultLifecycle::default(),
        ))
    }

    pub fn get(&self, key: Key) -> Option<V> {
        self.0.get(&key)
    }

    pub fn insert(&self, key: Key, value: V) {
        self.0.insert(key, value);
    }

    pub fn get_or_try<E>(&self, key: Key, make: impl FnOnce() -> Result<V, E>) -> Result<V, E> {
        if let Some(value) = self.get(key) {
            return Ok(value);
        }
        let value = make()?;
        self.insert(key, value.clone());
        Ok(value)
    }

    pub fn get_or(&self, key: Key, make: impl FnOnce() -> V) -> V {
        let Ok(value) = self.get_or_try(key, || Ok::<_, std::convert::Infallible>(make()));
        value
    }
}
