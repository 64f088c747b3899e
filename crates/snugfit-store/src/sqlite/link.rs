//! A connection that knows when SQLite's rules forbid its further use.

use std::path::{Path, PathBuf};

use rusqlite::Connection;
use rusqlite::config::DbConfig;

pub(super) struct Link {
    pub connection: Connection,
    path: PathBuf,
    origin: Origin,
}

/// A process, and the device and inode of the file that it opened.
type Origin = (u32, Option<(u64, u64)>);

impl Link {
    pub fn new(connection: Connection, path: PathBuf) -> Self {
        Self { connection, origin: origin(&path), path }
    }

    /// False after a fork, as the child holds none of the locks, and once the file is deleted or
    /// replaced, as nobody else would see what is written.
    pub fn is_usable(&self) -> bool {
        self.origin == origin(&self.path)
    }
}

impl Drop for Link {
    /// A usual close writes the log into the file and deletes it, which is not this connection's to do.
    fn drop(&mut self) {
        if !self.is_usable() {
            let _ = self.connection.set_db_config(DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, true);
        }
    }
}

#[cfg(unix)]
fn origin(path: &Path) -> Origin {
    use std::os::unix::fs::MetadataExt;
    (std::process::id(), path.metadata().ok().map(|file| (file.dev(), file.ino())))
}

/// Windows neither forks nor deletes an open database.
#[cfg(not(unix))]
fn origin(_: &Path) -> Origin {
    (0, None)
}

#[cfg(test)]
mod tests {
    #[test]
    fn an_inherited_connection_is_not_used_and_leaves_the_log_alone() {
        for is_inherited in [false, true] {
            let directory = tempfile::tempdir().unwrap();
            let mut link = crate::sqlite::file::connect(&directory.path().join("store")).unwrap();
            link.connection.execute("DELETE FROM entries", []).unwrap();
            link.origin.0 += u32::from(is_inherited);
            assert_eq!(link.is_usable(), !is_inherited);
            drop(link);
            assert_eq!(directory.path().join("store-wal").exists(), is_inherited);
        }
    }
}
