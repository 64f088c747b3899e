//! Flags of the subcommands that keep or read tool outputs.

use std::path::PathBuf;

use snugfit::Invalid;
use snugfit::output::OutputBudget;
use snugfit_store::{SqliteStore, StoreError};

/// Where outputs are kept.
#[derive(clap::Args)]
pub(crate) struct StoreFlags {
    /// The store's file [default: $SNUGFIT_STORE, or snugfit/store.sqlite in your cache directory]
    #[arg(long, value_name = "FILE")]
    store_file: Option<PathBuf>,
    /// The store's size bound in MiB; past it, the outputs used longest ago go
    #[arg(long, value_name = "N", default_value_t = SqliteStore::DEFAULT_MAX_BYTES >> 20)]
    #[arg(value_parser = clap::value_parser!(u64).range(1..1 << 40))]
    store_mib: u64,
}

impl StoreFlags {
    pub fn names_file(&self) -> bool {
        self.store_file.is_some()
    }

    pub fn store(&self) -> Result<SqliteStore, StoreError> {
        let store =
            self.store_file.as_ref().map_or_else(SqliteStore::for_user, |path| Ok(SqliteStore::at(path)))?;
        Ok(store.with_max_bytes(self.store_mib << 20))
    }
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
