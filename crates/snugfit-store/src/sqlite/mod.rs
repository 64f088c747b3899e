//! The store in one local file.

mod file;
mod link;

use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, SystemTime};

use rusqlite::{Connection, OptionalExtension, TransactionBehavior, params};

use self::link::Link;
use crate::seal::{sealed, unsealed};
use crate::{Address, NamedStore, Store, StoreError};

/// A store in an SQLite file, which any number of threads and processes may share.
///
/// The file is opened, and created if need be, on first use. Past its size bound, the entries that
/// were used longest ago go.
pub struct SqliteStore {
    path: PathBuf,
    max_bytes: u64,
    link: Mutex<Option<Link>>,
}

impl SqliteStore {
    /// The default size bound: thousands of large outputs, and little of a disk.
    pub const DEFAULT_MAX_BYTES: u64 = 1 << 30;

    /// The store in this file.
    pub fn at(path: impl Into<PathBuf>) -> Self {
        Self { path: path.into(), max_bytes: Self::DEFAULT_MAX_BYTES, link: Mutex::new(None) }
    }

    /// The user's own file: the one that `SNUGFIT_STORE` names, or else one in their cache directory.
    /// [`NamedStore::for_user`] takes a URL there too.
    pub fn for_user() -> Result<Self, StoreError> {
        match NamedStore::for_user()? {
            NamedStore::File(file) => Ok(file),
            #[cfg(feature = "redis")]
            NamedStore::Redis(_) => Err(StoreError::Unavailable {
                place: "in SNUGFIT_STORE".into(),
                why: "it is a URL, and only a file can be used here".into(),
            }),
        }
    }

    /// The same store with another size bound.
    pub fn with_max_bytes(self, max_bytes: u64) -> Self {
        Self { max_bytes, ..self }
    }

    /// The file.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Opens the file now, for a server that should fail at its start rather than later.
    pub fn check(&self) -> Result<(), StoreError> {
        self.connected(|_| Ok(()))
    }

    fn connected<T>(
        &self,
        work: impl FnOnce(&mut Connection) -> rusqlite::Result<T>,
    ) -> Result<T, StoreError> {
        let mut slot = self.link.lock().unwrap_or_else(PoisonError::into_inner);
        // A failure closes the file, so that nothing that SQLite read from a damaged one stays.
        let mut link = slot.take().filter(Link::is_usable).map_or_else(|| file::connect(&self.path), Ok)?;
        let value = work(&mut link.connection).map_err(|error| file::explain(&self.path, &error))?;
        *slot = Some(link);
        Ok(value)
    }

    fn make_room(&self, connection: &Connection, bytes: u64, now: i64) -> rusqlite::Result<()> {
        const IN_USE: &str = "SELECT (page_count - freelist_count) * page_size
                              FROM pragma_page_count, pragma_freelist_count, pragma_page_size";
        const EVICT: &str =
            "DELETE FROM entries WHERE id = (SELECT id FROM entries ORDER BY used, id LIMIT 1)";
        connection.execute("DELETE FROM entries WHERE expires <= ?", [now])?;
        let in_use = || {
            connection.query_row(IN_USE, [], |row| {
                let bytes: i64 = row.get(0)?;
                u64::try_from(bytes).map_err(|_| rusqlite::Error::IntegralValueOutOfRange(0, bytes))
            })
        };
        while in_use()? + bytes > self.max_bytes && connection.execute(EVICT, [])? > 0 {}
        Ok(())
    }
}

impl Store for SqliteStore {
    fn put(&self, address: Address<'_>, value: &[u8], lifetime: Duration) -> Result<(), StoreError> {
        if value.len() as u64 > self.max_bytes {
            return Err(StoreError::Full { place: self.path.display().to_string() });
        }
        let (Address { tenant, key, .. }, kind) = (address, address.kind.name());
        let value = sealed(address, value);
        self.connected(|connection| {
            let transaction = connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
            let now = now();
            transaction
                .execute("DELETE FROM entries WHERE (tenant, kind, key) = (?, ?, ?)", [tenant, kind, key])?;
            self.make_room(&transaction, value.len() as u64, now)?;
            transaction.execute(
                "INSERT INTO entries (tenant, kind, key, used, expires) VALUES (?, ?, ?, ?, ?)",
                params![tenant, kind, key, now, now.saturating_add(micros(lifetime))],
            )?;
            transaction.execute("INSERT INTO contents VALUES (last_insert_rowid(), ?)", [value])?;
            transaction.commit()
        })
    }

    fn get(&self, address: Address<'_>) -> Result<Option<Vec<u8>>, StoreError> {
        const SQL: &str = "SELECT value FROM entries JOIN contents USING (id)
                           WHERE (tenant, kind, key) = (?, ?, ?) AND expires > ?";
        let stored = self.connected(|connection| {
            let values = params![address.tenant, address.kind.name(), address.key, now()];
            connection.query_row(SQL, values, |row| row.get(0)).optional()
        })?;
        unsealed(self, address, stored)
    }

    fn touch(&self, address: Address<'_>, lifetime: Duration) -> Result<bool, StoreError> {
        Ok(self.touch_each(&[address], lifetime)? == [true])
    }

    fn touch_each(&self, addresses: &[Address<'_>], lifetime: Duration) -> Result<Vec<bool>, StoreError> {
        const SQL: &str = "UPDATE entries SET used = ?4, expires = ?5
                           WHERE (tenant, kind, key) = (?1, ?2, ?3) AND expires > ?4";
        self.connected(|connection| {
            let transaction = connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
            let (mut update, now) = (transaction.prepare(SQL)?, now());
            let expires = now.saturating_add(micros(lifetime));
            let touch = |at: &Address<'_>| {
                Ok(update.execute(params![at.tenant, at.kind.name(), at.key, now, expires])? > 0)
            };
            let found = addresses.iter().map(touch).collect::<rusqlite::Result<_>>()?;
            drop(update);
            transaction.commit().map(|()| found)
        })
    }

    fn largest_output(&self) -> u64 {
        self.max_bytes / 2
    }
}

fn now() -> i64 {
    micros(SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default())
}

fn micros(duration: Duration) -> i64 {
    duration.as_micros().try_into().unwrap_or(i64::MAX)
}
