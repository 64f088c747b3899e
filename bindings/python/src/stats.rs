//! Percentiles over the reports of one process.

use std::sync::{Mutex, MutexGuard, PoisonError};

use pyo3::prelude::*;

use crate::account::{Account, Content, raise};

#[pyclass(frozen, module = "snugfit._native")]
#[derive(Default)]
pub struct Stats(Mutex<snugfit::Stats>);

#[pymethods]
impl Stats {
    #[new]
    fn new() -> Self {
        Self::default()
    }

    fn record(&self, py: Python<'_>, json: &str) -> PyResult<()> {
        let recorded = self.lock().record_json(json).map(drop);
        recorded.map_err(|invalid| raise(py, invalid))
    }

    fn summary(&self) -> Account {
        Account(Content::Stats(self.lock().summary()))
    }
}

impl Stats {
    fn lock(&self) -> MutexGuard<'_, snugfit::Stats> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
