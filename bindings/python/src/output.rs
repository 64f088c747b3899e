//! Tool output: `cap`, `read_more` and the store behind them.

use std::borrow::Cow;
use std::path::PathBuf;

use pyo3::exceptions::PyOSError;
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyString};
use snugfit::output::{Capped, OutputBudget, ToolCall, tool_definition};
use snugfit_store::{NamedStore, Outputs, SqliteStore};

use crate::account::{Account, Content, raise};
use crate::encode::Encoded;
use crate::unlock::{unlocked, unlocked_if_large};
use crate::warn;

/// Full tool outputs for `read_more`, in an SQLite file or at a Redis URL. The default is the user's
/// own store, which the `snugfit` command uses too. No tenant sees another's outputs.
#[pyclass(frozen, module = "snugfit")]
pub struct Store {
    store: NamedStore,
    tenant: String,
}

#[pymethods]
impl Store {
    #[new]
    #[pyo3(signature = (path=None, *, tenant=String::new(), max_bytes=SqliteStore::DEFAULT_MAX_BYTES))]
    fn new(py: Python<'_>, path: Option<PathBuf>, tenant: String, max_bytes: u64) -> PyResult<Self> {
        let store = unlocked(py, || {
            let store = path.map_or_else(NamedStore::for_user, |path| NamedStore::new(&path))?;
            let store = store.with_max_file_bytes(max_bytes);
            store.check().map(|()| store)
        });
        Ok(Self { store: store.map_err(|error| PyOSError::new_err(error.to_string()))?, tenant })
    }
}

impl Store {
    pub fn outputs(&self) -> Outputs<'_> {
        Outputs { tenant: &self.tenant, ..Outputs::new(&self.store) }
    }
}

/// Text as it is, and any other value as JSON.
fn text_of<'a>(value: &'a Bound<'_, PyAny>, name: &str) -> PyResult<Cow<'a, str>> {
    match (value.cast::<PyString>(), value.cast::<PyBytes>()) {
        (Ok(text), _) => Ok(text.to_string_lossy()),
        (_, Ok(bytes)) => Ok(String::from_utf8_lossy(bytes.as_bytes())),
        _ => Ok(Encoded::output(value, name)?.into_text().into()),
    }
}

/// The capped text, or `None` if the output fits.
#[pyfunction]
pub fn cap(
    output: &Bound<'_, PyAny>,
    budget: u64,
    model: Option<&str>,
    call: Option<&Bound<'_, PyAny>>,
    expected_total: Option<u64>,
    store: Option<&Store>,
) -> PyResult<(Option<String>, Account)> {
    let (py, text) = (output.py(), text_of(output, "output")?);
    let budget = OutputBudget::new(budget, model).map_err(|invalid| raise(py, invalid))?;
    let arguments = call.map(|call| text_of(call, "call")).transpose()?;
    let call = ToolCall { arguments: arguments.as_deref(), expected_total };
    let (output, report) = if let Some(store) = store {
        let saved = unlocked(py, || store.outputs().cap(&text, &budget, call));
        if let Some(error) = saved.store_error {
            warn(py, &format!("the rest of an output was not kept: {error}"))?;
        }
        if saved.lost_bytes > 0 {
            warn(py, &format!("the last {} bytes of an output were not kept", saved.lost_bytes))?;
        }
        (saved.output, saved.report)
    } else {
        let Capped { output, report, .. } =
            unlocked_if_large(py, text.len(), || snugfit::output::cap(&text, &budget, call, |_| false));
        (output, report)
    };
    Ok((report.capped.then(|| output.into_owned()), Account(Content::Cap(report))))
}

#[pyfunction]
pub fn read_more(
    arguments: &Bound<'_, PyAny>,
    store: &Store,
    budget: u64,
    model: Option<&str>,
) -> PyResult<String> {
    let (py, arguments) = (arguments.py(), text_of(arguments, "arguments")?);
    let budget = OutputBudget::new(budget, model).map_err(|invalid| raise(py, invalid))?;
    Ok(unlocked(py, || store.outputs().read_more(&arguments, &budget).to_string()))
}

#[pyfunction]
pub fn read_more_tool(py: Python<'_>, format: &str) -> PyResult<String> {
    let format = format.parse().map_err(|invalid: snugfit::Invalid| raise(py, invalid))?;
    Ok(tool_definition(format).to_string())
}
