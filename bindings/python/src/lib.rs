//! The native half of the Python package. It converts values, and leaves every decision to the core.

mod account;
mod encode;
mod exchange;
mod fit;
mod output;
mod request;
mod settings;
mod stats;
mod unlock;

use pyo3::prelude::*;

fn warn(py: Python<'_>, message: &str) -> PyResult<()> {
    py.import("snugfit._observe")?.getattr("logger")?.call_method1("warning", ("%s", message)).map(drop)
}

#[pymodule(name = "_native")]
mod native {
    use pyo3::prelude::*;

    #[pymodule_export]
    use crate::{
        account::Account,
        exchange::{Exchange, Lessons, is_model_call},
        fit::{Fitting, count, diagnose, truncate_context, window},
        output::{Store, cap, read_more, read_more_tool},
        settings::{Settings, Summarizer, SummaryRequest, Tokenizer},
        stats::Stats,
        unlock::{after_fork, before_fork},
    };

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");
    #[pymodule_export]
    const OUTPUT_BUDGET: u64 = snugfit::output::OutputBudget::DEFAULT_TOKENS;

    #[pyfunction]
    fn clear_cache() {
        snugfit::clear_cache();
    }

    #[pyfunction]
    fn run_command(py: Python<'_>, args: Vec<std::ffi::OsString>) -> u8 {
        py.detach(|| snugfit_cli::run(args))
    }
}
