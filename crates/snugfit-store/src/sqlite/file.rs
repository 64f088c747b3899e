//! Opens the database: private to the user, in a known format, and shared between processes.

use std::fs::{DirBuilder, OpenOptions};
use std::io;
use std::path::Path;
use std::time::{Duration, Instant};

use rusqlite::{Connection, Error, ErrorCode, OpenFlags, TransactionBehavior, ffi};

use super::link::Link;
use crate::StoreError;

/// "snug" in ASCII. It tells a store from any other database, which must be left alone.
const APPLICATION_ID: u32 = 0x736e_7567;
const FORMAT: u32 = 1;
/// How long to wait for other processes. None holds the lock for more than one value.
const PATIENCE: Duration = Duration::from_secs(10);

/// Values have their own table, so that touching an entry does not rewrite its value.
const SCHEMA: &str = "
    CREATE TABLE entries (
        id INTEGER PRIMARY KEY, tenant TEXT NOT NULL, kind TEXT NOT NULL, key TEXT NOT NULL,
        used INTEGER NOT NULL, expires INTEGER NOT NULL, UNIQUE (tenant, kind, key));
    CREATE INDEX by_use ON entries (used);
    CREATE INDEX by_expiry ON entries (expires);
    CREATE TABLE contents (id INTEGER PRIMARY KEY REFERENCES entries ON DELETE CASCADE, value BLOB NOT NULL);";

pub(super) fn connect(path: &Path) -> Result<Link, StoreError> {
    let place = || path.display().to_string();
    let path = &create_private(path).and_then(|()| std::path::absolute(path)).map_err(|error| match error
        .kind()
    {
        io::ErrorKind::StorageFull => StoreError::Full { place: place() },
        _ => StoreError::Unavailable { place: place(), why: error.to_string() },
    })?;
    let failed = |error| explain(path, &error);
    let flags = OpenFlags::SQLITE_OPEN_READ_WRITE | OpenFlags::SQLITE_OPEN_NO_MUTEX;
    let mut connection = Connection::open_with_flags(path, flags).map_err(failed)?;
    connection.busy_timeout(PATIENCE).map_err(failed)?;
    match identify(&mut connection).map_err(failed)? {
        (APPLICATION_ID, FORMAT) => {
            configure(&connection).map(|()| Link::new(connection, path.clone())).map_err(failed)
        }
        (APPLICATION_ID, found) if found > FORMAT => {
            Err(StoreError::Newer { place: place(), found, known: FORMAT })
        }
        _ => Err(StoreError::Corrupt { place: place() }),
    }
}

pub(super) fn explain(path: &Path, error: &Error) -> StoreError {
    let place = path.display().to_string();
    match error.sqlite_error_code() {
        Some(ErrorCode::DatabaseCorrupt | ErrorCode::NotADatabase) => StoreError::Corrupt { place },
        Some(ErrorCode::DiskFull) => StoreError::Full { place },
        // Even a reader needs room for the log's index.
        _ if error
            .sqlite_error()
            .is_some_and(|error| error.extended_code.get() == ffi::SQLITE_IOERR_SHMSIZE) =>
        {
            StoreError::Full { place }
        }
        // No value that the store writes could give these.
        _ if matches!(error, Error::InvalidColumnType(..) | Error::IntegralValueOutOfRange(..)) => {
            StoreError::Corrupt { place }
        }
        _ => StoreError::Unavailable { place, why: error.to_string() },
    }
}

/// SQLite gives its side files the permissions of this one.
fn create_private(path: &Path) -> io::Result<()> {
    let (mut directory, mut file) = (DirBuilder::new(), OpenOptions::new());
    #[cfg(unix)]
    {
        std::os::unix::fs::DirBuilderExt::mode(&mut directory, 0o700);
        std::os::unix::fs::OpenOptionsExt::mode(&mut file, 0o600);
    }
    directory.recursive(true).create(path.parent().unwrap_or(Path::new("")))?;
    // An existing file is not opened here: closing it would release this process's locks on it.
    match file.write(true).create_new(true).open(path) {
        Err(error) if error.kind() != io::ErrorKind::AlreadyExists => Err(error),
        _ => Ok(()),
    }
}

/// The file's application and format. An empty file becomes a store.
fn identify(connection: &mut Connection) -> rusqlite::Result<(u32, u32)> {
    let read = |connection: &Connection| {
        let sql = "SELECT application_id, user_version, (SELECT count(*) = 0 FROM sqlite_schema)
                   FROM pragma_application_id, pragma_user_version";
        connection.query_row(sql, [], |row| {
            Ok((row.get::<_, i32>(0)?.cast_unsigned(), row.get::<_, i32>(1)?.cast_unsigned(), row.get(2)?))
        })
    };
    if read(connection)? == (0, 0, true) {
        let transaction = connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
        // Another process may have come first.
        if read(&transaction)? == (0, 0, true) {
            transaction.execute_batch(SCHEMA)?;
            transaction.pragma_update(None, "application_id", APPLICATION_ID)?;
            transaction.pragma_update(None, "user_version", FORMAT)?;
        }
        transaction.commit()?;
    }
    read(connection).map(|(application, format, _)| (application, format))
}

fn configure(connection: &Connection) -> rusqlite::Result<()> {
    // With a write-ahead log, NORMAL can lose the last writes to a power cut but cannot corrupt.
    const SETTINGS: &str = "PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL;
                            PRAGMA foreign_keys = ON; PRAGMA journal_size_limit = 16777216;";
    let start = Instant::now();
    loop {
        match connection.execute_batch(SETTINGS) {
            // SQLite does not wait by itself when two processes change the journal mode at once.
            Err(error)
                if error.sqlite_error_code() == Some(ErrorCode::DatabaseBusy)
                    && start.elapsed() < PATIENCE =>
            {
                std::thread::sleep(Duration::from_millis(5));
            }
            outcome => return outcome,
        }
    }
}
