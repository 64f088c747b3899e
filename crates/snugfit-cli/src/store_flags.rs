//! Flags of the subcommands that keep or read tool outputs.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use snugfit::Invalid;
use snugfit::output::OutputBudget;
use snugfit_store::{NamedStore, SqliteStore, StoreError};

/// Where outputs are kept.
#[derive(clap::Args)]
pub(crate) struct StoreFlags {
    /// The store: a file or a redis:// URL [default: $SNUGFIT_STORE, or snugfit/store.sqlite in your cache directory]
    #[arg(long, visible_alias = "store-url", value_name = "STORE")]
    store_file: Option<PathBuf>,
    /// The file's size bound in MiB; past it, the outputs used longest ago go
    #[arg(long, value_name = "N", default_value_t = SqliteStore::DEFAULT_MAX_BYTES >> 20)]
    #[arg(value_parser = clap::value_parser!(u64).range(1..1 << 40))]
    store_mib: u64,
}

impl StoreFlags {
    pub fn names_file(&self) -> bool {
        self.store_file.is_some()
    }

    pub fn store(&self) -> Result<NamedStore, StoreError> {
        self.store_or(None)
    }

    /// The store that these flags name, or else `other`, or else the user's own.
    pub fn store_or(&self, other: Option<&Path>) -> Result<NamedStore, StoreError> {
        let store =
            self.store_file.as_deref().or(other).map_or_else(NamedStore::for_user, NamedStore::new)?;
        Ok(store.with_max_file_bytes(self.store_mib << 20))
    }
}

/// Tries `store` now. A file that fails is an error, but a server may come back, so that is only told.
pub(crate) fn checked(store: NamedStore) -> Result<NamedStore, StoreError> {
    match store.check() {
        Err(error) if matches!(store, NamedStore::File(_)) => return Err(error),
        Err(error) => drop(writeln!(io::stderr(), "snugfit: {error}; going on without it until it answers")),
        Ok(()) => {}
    }
    Ok(store)
}

/// How much of an output is shown at a time.
#[derive(clap::Args)]
pub(crate) struct OutputFlags {
    /// The most tokens to show, markers included
    #[arg(long, value_name = "N", default_value_t = OutputBudget::DEFAULT_TOKENS)]
    budget: u64,
    /// Count for this model [default: a count with a margin for any model]
    #[arg(long, value_name = "M")]
    model: Option<String>,
}

impl OutputFlags {
    pub fn budget(&self) -> Result<OutputBudget, Invalid> {
        OutputBudget::new(self.budget, self.model.as_deref())
    }
}
