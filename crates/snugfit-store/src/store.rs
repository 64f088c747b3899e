//! What every store does.

use std::time::Duration;

/// How long an entry lives after its last use. A week lets a conversation resume after a weekend.
pub const DEFAULT_LIFETIME: Duration = Duration::from_secs(7 * 24 * 60 * 60);

/// Bytes that expire. Every call blocks, and is atomic for each entry. A full store may drop an entry early.
pub trait Store: Send + Sync {
    /// Keeps `value` for `lifetime`, in place of any other at this address.
    fn put(&self, address: Address<'_>, value: &[u8], lifetime: Duration) -> Result<(), StoreError>;

    /// The value as it was put, unless it is gone or damaged. Reading does not lengthen its life.
    fn get(&self, address: Address<'_>) -> Result<Option<Vec<u8>>, StoreError>;

    /// Lets an entry live for `lifetime` from now, and says whether it is there.
    fn touch(&self, address: Address<'_>, lifetime: Duration) -> Result<bool, StoreError>;

    /// [`get`](Self::get) for each address. A fit reads every output that it names, so a remote store
    /// should make this one round trip.
    fn get_each(&self, addresses: &[Address<'_>]) -> Result<Vec<Option<Vec<u8>>>, StoreError> {
        addresses.iter().map(|&address| self.get(address)).collect()
    }

    /// [`touch`](Self::touch) for each address, likewise.
    fn touch_each(&self, addresses: &[Address<'_>], lifetime: Duration) -> Result<Vec<bool>, StoreError> {
        addresses.iter().map(|&address| self.touch(address, lifetime)).collect()
    }

    /// The most bytes kept of one output, so that an endless one cannot push out all the others.
    fn largest_output(&self) -> u64 {
        64 << 20
    }
}

/// Where an entry is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Address<'a> {
    /// Whose it is. No tenant sees another's entries. Empty where there is only one user.
    pub tenant: &'a str,
    /// What it is.
    pub kind: Kind,
    /// Which it is, among those of its tenant and kind.
    pub key: &'a str,
}

/// The kinds of entry.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Kind {
    /// A tool's output, or a piece of one.
    Output,
    /// A summary that a model wrote.
    Summary,
    /// A limit that a provider's rejection revealed.
    Limit,
}

impl Kind {
    /// Its name in a store.
    pub fn name(self) -> &'static str {
        match self {
            Self::Output => "output",
            Self::Summary => "summary",
            Self::Limit => "limit",
        }
    }
}

/// Why a store could not be used. `place` is a path or a server's address, never a password.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[expect(missing_docs, reason = "the messages say what the fields are")]
pub enum StoreError {
    /// A later version of snugfit wrote it.
    #[error(
        "the store {place} has format {found}, and this snugfit reads up to {known}; upgrade snugfit, or \
         name another store"
    )]
    Newer { place: String, found: u32, known: u32 },
    /// It is damaged, or is some other file.
    #[error(
        "{place} is damaged or is not a snugfit store; delete it with any -wal and -shm files, or name another store"
    )]
    Corrupt { place: String },
    /// The disk is full, or one value is over the store's size bound.
    #[error("the store {place} has no room; free some disk space, or raise its size bound")]
    Full { place: String },
    /// It dropped one part of what has to be kept together, to make room for another.
    #[error(
        "the store is too small to hold all of this at once; raise its size bound, or the server's maxmemory"
    )]
    Crowded,
    /// Any other failure.
    #[error("cannot use the store {place}: {why}")]
    Unavailable { place: String, why: String },
}

/// Stands in for a store that could not be had, so that output is still capped and the failure told.
impl Store for StoreError {
    fn put(&self, _: Address<'_>, _: &[u8], _: Duration) -> Result<(), StoreError> {
        Err(self.clone())
    }

    fn get(&self, _: Address<'_>) -> Result<Option<Vec<u8>>, StoreError> {
        Err(self.clone())
    }

    fn touch(&self, _: Address<'_>, _: Duration) -> Result<bool, StoreError> {
        Err(self.clone())
    }
}
