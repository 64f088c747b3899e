//! A request as the caller holds it, and the fitted one in the same form.

use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyDict, PyList, PyString, PyTuple};
use snugfit::{Delta, Fitted, FittedEntry};

use crate::encode::{Encoded, helper};

pub struct Request {
    form: Form,
    encoded: Encoded,
}

/// Objects are shallow copies, since another thread or task may add to a history while it is fitted.
enum Form {
    Bytes,
    Text,
    Object(Py<PyDict>),
    Array(Py<PyList>),
    Other,
}

impl Request {
    pub fn new(request: &Bound<'_, PyAny>) -> PyResult<Self> {
        let given = |form, json: &[u8]| Ok(Self { form, encoded: Encoded::given(json) });
        if let Ok(bytes) = request.cast::<PyBytes>() {
            return given(Form::Bytes, bytes.as_bytes());
        }
        if let Ok(text) = request.cast::<PyString>() {
            return given(Form::Text, helper(text.py(), "utf8")?.call1((text,))?.extract()?);
        }
        let (form, copy) = if let Ok(fields) = request.cast::<PyDict>() {
            let copy = PyDict::new(request.py());
            for (name, value) in fields {
                copy.set_item(name, copy_of_list(&value).map_or(value, Bound::into_any))?;
            }
            (Form::Object(copy.clone().unbind()), copy.into_any())
        } else if let Some(copy) = copy_of_list(request) {
            (Form::Array(copy.clone().unbind()), copy.into_any())
        } else {
            (Form::Other, request.clone())
        };
        Ok(Self { form, encoded: Encoded::new(&copy, "request")? })
    }

    pub fn json(&self) -> &[u8] {
        &self.encoded.json
    }

    /// The fitted request. Messages that are unchanged are the caller's own objects.
    pub fn fitted<'py>(&self, py: Python<'py>, fitted: &Fitted<'_>) -> PyResult<Bound<'py, PyAny>> {
        match (&self.form, &fitted.delta) {
            (Form::Object(fields), Delta::Same) => Ok(without_options(fields.bind(py))?.into_any()),
            (Form::Object(fields), Delta::History { field: Some(field), entries }) => {
                let fields = without_options(fields.bind(py))?;
                let Ok(history) = fields.as_any().get_item(field)?.cast_into() else {
                    return self.parse(py, &fitted.body);
                };
                fields.set_item(field, self.history(&history, entries)?)?;
                Ok(fields.into_any())
            }
            (Form::Object(fields), Delta::Field(field)) => {
                let fields = without_options(fields.bind(py))?;
                fields.set_item(field, self.parse(py, &fitted.body)?.get_item(field)?)?;
                Ok(fields.into_any())
            }
            (Form::Array(history), Delta::Same) => Ok(history.bind(py).clone().into_any()),
            (Form::Array(history), Delta::History { entries, .. }) => self.history(history.bind(py), entries),
            _ => self.like(py, &fitted.body),
        }
    }

    /// The request with only the messages at `kept`, whose JSON is `body`.
    pub fn windowed<'py>(&self, py: Python<'py>, kept: &[usize], body: &str) -> PyResult<Bound<'py, PyAny>> {
        let Form::Array(history) = &self.form else { return self.like(py, body) };
        let kept = kept.iter().map(|&index| history.bind(py).get_item(index));
        Ok(PyList::new(py, kept.collect::<PyResult<Vec<_>>>()?)?.into_any())
    }

    fn like<'py>(&self, py: Python<'py>, body: &str) -> PyResult<Bound<'py, PyAny>> {
        match self.form {
            Form::Bytes => Ok(PyBytes::new(py, body.as_bytes()).into_any()),
            Form::Text => Ok(PyString::new(py, body).into_any()),
            _ => self.parse(py, body),
        }
    }

    fn history<'py>(&self, old: &Bound<'py, PyList>, entries: &[FittedEntry]) -> PyResult<Bound<'py, PyAny>> {
        // One call parses all the new entries, as each call has a fixed cost.
        let texts: Vec<&str> = entries.iter().filter_map(FittedEntry::json).collect();
        let mut parsed = self.parse(old.py(), &format!("[{}]", texts.join(",")))?.try_iter()?;
        let entries = entries.iter().map(|entry| match (entry.index(), entry.json()) {
            (Some(index), None) => old.get_item(index),
            _ => parsed.next().expect("each new entry was parsed"),
        });
        Ok(PyList::new(old.py(), entries.collect::<PyResult<Vec<_>>>()?)?.into_any())
    }

    fn parse<'py>(&self, py: Python<'py>, json: &str) -> PyResult<Bound<'py, PyAny>> {
        helper(py, "parse")?.call1((json, &self.encoded.blobs))
    }
}

fn copy_of_list<'py>(value: &Bound<'py, PyAny>) -> Option<Bound<'py, PyList>> {
    match value.cast::<PyList>() {
        Ok(list) => Some(list.get_slice(0, list.len())),
        Err(_) => value.cast::<PyTuple>().ok().map(|tuple| tuple.to_list()),
    }
}

fn without_options<'py>(fields: &Bound<'py, PyDict>) -> PyResult<Bound<'py, PyDict>> {
    let fields = fields.copy()?;
    if fields.contains("snugfit")? {
        fields.del_item("snugfit")?;
    }
    Ok(fields)
}
