//! What a call is given besides its request.

use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::PyDict;
use snugfit::{Invalid, InvalidKind, NamedOutput, Options, TokenizerFile};

use crate::account::raise;
use crate::encode::Encoded;
use crate::output::Store;
use crate::unlock::unlocked;
use crate::warn;

#[pyclass(frozen, module = "snugfit._native")]
pub struct Settings {
    pub options: Options,
    pub summarizer: Option<snugfit::Summarizer>,
    store: Option<Py<Store>>,
}

#[pymethods]
impl Settings {
    #[new]
    #[pyo3(signature = (options, tokenizer=None, summarizer=None, store=None))]
    fn new(
        options: &Bound<'_, PyDict>,
        tokenizer: Option<&Tokenizer>,
        summarizer: Option<&Summarizer>,
        store: Option<Py<Store>>,
    ) -> PyResult<Self> {
        let tokenizer = tokenizer.map(|tokenizer| tokenizer.0.clone());
        let base = Options { tokenizer, has_store: store.is_some(), ..Options::default() };
        let json = Encoded::new(options, "options")?.into_text();
        let options = base.overridden_by(&json).map_err(|invalid| raise(options.py(), invalid))?;
        Ok(Self { options, summarizer: summarizer.map(|summarizer| summarizer.0.clone()), store })
    }
}

impl Settings {
    /// Keeps the outputs that a fitted request names, and says whether that worked. If not, it logs why.
    pub fn keep(&self, py: Python<'_>, outputs: &[NamedOutput<'_>]) -> PyResult<bool> {
        let Some(store) = self.store.as_ref().filter(|_| !outputs.is_empty()) else { return Ok(true) };
        match unlocked(py, || store.get().outputs().keep_named(outputs)) {
            Ok(()) => Ok(true),
            Err(error) => warn(py, &format!("markers name no handles: {error}")).map(|()| false),
        }
    }
}

/// A vocabulary of your own, from the bytes of a `tokenizer.json`.
#[pyclass(frozen, module = "snugfit")]
pub struct Tokenizer(TokenizerFile);

#[pymethods]
impl Tokenizer {
    #[new]
    fn new(py: Python<'_>, json: &[u8]) -> PyResult<Self> {
        let file = unlocked(py, || TokenizerFile::from_bytes(json));
        file.map(Self).map_err(|error| PyValueError::new_err(error.to_string()))
    }
}

#[pyclass(frozen, module = "snugfit._native")]
pub struct Summarizer(snugfit::Summarizer);

#[pymethods]
impl Summarizer {
    #[new]
    fn new(py: Python<'_>, model: &str, window: Option<u64>) -> PyResult<Self> {
        let known = snugfit::resolve_model(model, &Options::default());
        let window = window.or(known.input_cap).or(known.window).ok_or_else(|| {
            Invalid::new(InvalidKind::UnknownWindow, "window", format!("that of {model} is unknown; give it"))
        });
        let summarizer = window.and_then(|window| snugfit::Summarizer::new(model, window));
        summarizer.map(Self).map_err(|invalid| raise(py, invalid))
    }
}

/// One call to a summariser.
#[pyclass(frozen, get_all, module = "snugfit")]
pub struct SummaryRequest {
    key: String,
    instructions: String,
    text: String,
    max_tokens: u64,
}

impl From<snugfit::SummaryRequest> for SummaryRequest {
    fn from(
        snugfit::SummaryRequest { key, instructions, text, max_tokens, .. }: snugfit::SummaryRequest,
    ) -> Self {
        Self { key, instructions, text, max_tokens }
    }
}
