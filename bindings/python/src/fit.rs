//! The calls on a whole request.

use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;
use snugfit::{Delta, FittedEntry, Progress, WindowLimit};

use crate::account::{Account, Content, raise};
use crate::request::Request;
use crate::settings::{Settings, SummaryRequest};
use crate::unlock::unlocked_if_large;
use crate::warn;

#[pyclass(module = "snugfit._native")]
pub struct Fitting {
    request: Request,
    settings: Py<Settings>,
    fitting: snugfit::Fitting,
    delta: Delta,
}

#[pymethods]
impl Fitting {
    #[new]
    fn new(request: &Bound<'_, PyAny>, settings: Py<Settings>) -> PyResult<Self> {
        let fitting = snugfit::Fitting::new(settings.get().summarizer.as_ref());
        Ok(Self { request: Request::new(request)?, settings, fitting, delta: Delta::Same })
    }

    /// A request for a summary, or the fitted request and its account.
    fn poll<'py>(&mut self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        let (json, settings) = (self.request.json(), self.settings.get());
        loop {
            let fitting = &mut self.fitting;
            let progress = unlocked_if_large(py, json.len(), || fitting.poll(json, &settings.options));
            let fitted = match progress.map_err(|error| raise(py, error))? {
                Progress::Summarize(request) => return SummaryRequest::from(request).into_bound_py_any(py),
                Progress::Done(fitted) => fitted,
            };
            if settings.keep(py, &fitted.outputs)? {
                let request = self.request.fitted(py, &fitted)?;
                self.delta = fitted.delta;
                return (request, Account(Content::Fit(fitted.report))).into_bound_py_any(py);
            }
            self.fitting.forgo_handles();
        }
    }

    fn handle_summary(&mut self, text: &str, has_failed: bool) {
        self.fitting.handle_summary(if has_failed { Err(text) } else { Ok(text) });
    }

    /// For each fitted message, its position in the input. `None` if the history was not edited.
    fn origins(&self) -> Option<Vec<Option<usize>>> {
        let Delta::History { entries, .. } = &self.delta else { return None };
        Some(entries.iter().map(FittedEntry::index).collect())
    }
}

#[pyfunction]
pub fn count(request: &Bound<'_, PyAny>, settings: &Settings) -> PyResult<Account> {
    let (py, request) = (request.py(), Request::new(request)?);
    let count =
        unlocked_if_large(py, request.json().len(), || snugfit::count(request.json(), &settings.options));
    count.map(|count| Account(Content::Count(count))).map_err(|invalid| raise(py, invalid))
}

#[pyfunction]
pub fn truncate_context<'py>(
    request: &Bound<'py, PyAny>,
    max_tokens: u64,
    settings: &Settings,
) -> PyResult<Bound<'py, PyAny>> {
    windowed(request, WindowLimit::MaxTokens(max_tokens), settings)
}

#[pyfunction]
pub fn window<'py>(
    request: &Bound<'py, PyAny>,
    keep: usize,
    settings: &Settings,
) -> PyResult<Bound<'py, PyAny>> {
    windowed(request, WindowLimit::Keep(keep), settings)
}

fn windowed<'py>(
    request: &Bound<'py, PyAny>,
    limit: WindowLimit,
    settings: &Settings,
) -> PyResult<Bound<'py, PyAny>> {
    let (py, request) = (request.py(), Request::new(request)?);
    let windowed = unlocked_if_large(py, request.json().len(), || {
        snugfit::window_json(request.json(), limit, &settings.options)
    });
    let windowed = windowed.map_err(|invalid| raise(py, invalid))?;
    if windowed.kept.len() < windowed.total {
        warn(py, &format!("The window keeps {} of {} messages", windowed.kept.len(), windowed.total))?;
    }
    request.windowed(py, &windowed.kept, &windowed.body)
}

#[pyfunction]
pub fn diagnose(body: &[u8], status: Option<u16>) -> Account {
    Account(Content::Diagnosis(snugfit::diagnose(status, &String::from_utf8_lossy(body))))
}
