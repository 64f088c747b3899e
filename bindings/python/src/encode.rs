//! Python objects to JSON, in one pass and with no Python code on the common path.

use base64::prelude::{BASE64_STANDARD, Engine};
use json_escape_simd::escape_into;
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use pyo3::types::{PyBool, PyBytes, PyDict, PyFloat, PyInt, PyList, PyString, PyTuple};
use snugfit::{Invalid, InvalidKind, MAX_BODY_BYTES, MAX_NESTING};

use crate::account::raise;

/// A value as JSON.
#[derive(Default)]
pub struct Encoded {
    pub json: Vec<u8>,
    /// The `bytes` that were written as base64, each with its key.
    pub blobs: Vec<(Py<PyAny>, Py<PyAny>)>,
    /// Whether it is a tool's output, in which a value with no JSON form stands as its text.
    is_output: bool,
}

enum Fault {
    /// A value with no JSON form: its path, and what it is.
    Foreign(String, String),
    Limit(String),
    Raised(PyErr),
}

impl From<PyErr> for Fault {
    fn from(error: PyErr) -> Self {
        Self::Raised(error)
    }
}

impl Fault {
    fn within(self, outer: impl std::fmt::Display) -> Self {
        match self {
            Self::Foreign(at, what) => Self::Foreign(format!("{outer}{at}"), what),
            other => other,
        }
    }
}

impl Encoded {
    /// `name` is what the caller calls the value, for errors.
    pub fn new(value: &Bound<'_, PyAny>, name: &str) -> PyResult<Self> {
        Self::default().write(value, name)
    }

    pub fn given(json: &[u8]) -> Self {
        Self { json: json.into(), ..Self::default() }
    }

    /// The tool has had its effect by now, so an odd value in its output is no reason to fail.
    pub fn output(value: &Bound<'_, PyAny>, name: &str) -> PyResult<Self> {
        Self { is_output: true, ..Self::default() }.write(value, name)
    }

    fn write(mut self, value: &Bound<'_, PyAny>, name: &str) -> PyResult<Self> {
        match self.value(value, 0) {
            Ok(()) => Ok(self),
            Err(Fault::Raised(error)) => Err(error),
            Err(Fault::Foreign(at, what)) => {
                Err(PyTypeError::new_err(format!("{name}{at}: {what} has no form in JSON")))
            }
            Err(Fault::Limit(why)) => Err(raise(value.py(), Invalid::new(InvalidKind::Limit, name, why))),
        }
    }

    pub fn into_text(self) -> String {
        String::from_utf8(self.json).expect("only UTF-8 was written")
    }

    fn value(&mut self, value: &Bound<'_, PyAny>, depth: usize) -> Result<(), Fault> {
        if depth > MAX_NESTING {
            return Err(Fault::Limit(format!(
                "nested more than {MAX_NESTING} levels deep, or inside itself"
            )));
        }
        // Exact types come first: under the stable ABI, a test for a subclass is a call.
        if let Ok(text) = value.cast_exact::<PyString>() {
            self.string(text)?;
        } else if let Ok(dict) = value.cast_exact::<PyDict>() {
            self.object(dict, depth + 1)?;
        } else if let Ok(list) = value.cast::<PyList>() {
            self.array(list.iter(), depth + 1)?;
        } else if value.is_none() {
            self.json.extend_from_slice(b"null");
        } else {
            self.rare(value, depth)?;
        }
        // Checked as it grows, since a small graph of shared lists can stand for any amount.
        if self.json.len() > MAX_BODY_BYTES {
            return Err(Fault::Limit(format!("over the limit of {} MiB", MAX_BODY_BYTES >> 20)));
        }
        Ok(())
    }

    fn rare(&mut self, value: &Bound<'_, PyAny>, depth: usize) -> Result<(), Fault> {
        if let Ok(flag) = value.cast::<PyBool>() {
            self.json.extend_from_slice(if flag.is_true() { b"true" } else { b"false" });
        } else if value.is_exact_instance_of::<PyInt>() {
            self.json.extend_from_slice(value.repr()?.to_str()?.as_bytes());
        } else if let Ok(number) = value.cast_exact::<PyFloat>() {
            if !number.value().is_finite() {
                return self.foreign(value, number.to_string());
            }
            self.json.extend_from_slice(value.repr()?.to_str()?.as_bytes());
        } else if let Ok(text) = value.cast::<PyString>() {
            self.string(text)?;
        } else if let Ok(tuple) = value.cast::<PyTuple>() {
            self.array(tuple.iter(), depth + 1)?;
        } else if let Ok(bytes) = value.cast::<PyBytes>() {
            escape_into(BASE64_STANDARD.encode(bytes.as_bytes()), &mut self.json);
        } else {
            let step = if self.is_output { "plain_output" } else { "plain" };
            let plain = helper(value.py(), step)?.call1((value,))?;
            if plain.is(value) {
                return self.foreign(value, format!("a value of type {}", value.get_type().name()?));
            }
            self.value(&plain, depth + 1)?;
        }
        Ok(())
    }

    fn foreign(&mut self, value: &Bound<'_, PyAny>, what: String) -> Result<(), Fault> {
        if self.is_output {
            Ok(self.string(&value.str()?)?)
        } else {
            Err(Fault::Foreign(String::new(), what))
        }
    }

    fn string(&mut self, text: &Bound<'_, PyString>) -> PyResult<()> {
        match text.to_str() {
            Ok(text) => escape_into(text, &mut self.json),
            // It has a lone surrogate, which only an escape can carry.
            Err(_) => {
                let escaped = text.py().import("json")?.call_method1("dumps", (text,))?;
                self.json.extend_from_slice(escaped.extract::<&str>()?.as_bytes());
            }
        }
        Ok(())
    }

    fn array<'py>(
        &mut self,
        elements: impl Iterator<Item = Bound<'py, PyAny>>,
        depth: usize,
    ) -> Result<(), Fault> {
        self.json.push(b'[');
        for (index, element) in elements.enumerate() {
            if index > 0 {
                self.json.push(b',');
            }
            self.value(&element, depth).map_err(|fault| fault.within(format_args!("[{index}]")))?;
        }
        self.json.push(b']');
        Ok(())
    }

    fn object(&mut self, dict: &Bound<'_, PyDict>, depth: usize) -> Result<(), Fault> {
        self.json.push(b'{');
        for (index, (key, value)) in dict.iter().enumerate() {
            if index > 0 {
                self.json.push(b',');
            }
            match key.cast::<PyString>() {
                Ok(key) => self.string(key)?,
                // `logit_bias` has numbers for keys.
                Err(_) if key.is_exact_instance_of::<PyInt>() => self.string(&key.repr()?)?,
                Err(_) => self.foreign(&key, format!("a key of type {}", key.get_type().name()?))?,
            }
            self.json.push(b':');
            self.value(&value, depth).map_err(|fault| fault.within(format_args!("[{key:?}]")))?;
            if value.is_exact_instance_of::<PyBytes>() {
                self.blobs.push((key.unbind(), value.unbind()));
            }
        }
        self.json.push(b'}');
        Ok(())
    }
}

/// A function of `snugfit._values`, which has the conversions that are easier said in Python.
pub fn helper<'py>(py: Python<'py>, name: &str) -> PyResult<Bound<'py, PyAny>> {
    static VALUES: pyo3::sync::PyOnceLock<Py<PyModule>> = pyo3::sync::PyOnceLock::new();
    VALUES.get_or_try_init(py, || py.import("snugfit._values").map(Bound::unbind))?.bind(py).getattr(name)
}
