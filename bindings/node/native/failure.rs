//! The core's errors, as JavaScript exceptions.

use serde::de::DeserializeOwned;
use serde_json::json;
use snugfit::{Invalid, InvalidKind};

/// The second parameter becomes the exception's `code`.
pub(crate) type Result<T> = napi::Result<T, &'static str>;

/// The exception that `src/errors.ts` turns into `InvalidInput`.
pub(crate) fn invalid(invalid: Invalid) -> napi::Error<&'static str> {
    napi::Error::new("SNUGFIT_INVALID", json!(invalid).to_string())
}

pub(crate) fn bad_option(name: &str, why: impl ToString) -> napi::Error<&'static str> {
    invalid(Invalid::new(InvalidKind::Option, name, why.to_string()))
}

/// Reads an argument from JSON, because Node-API would turn -1, 1.5 or NaN into some whole number.
pub(crate) fn read<T: DeserializeOwned>(name: &str, json: &str) -> Result<T> {
    let value: serde_json::Value = serde_json::from_str(json).map_err(|error| bad_option(name, error))?;
    T::deserialize(value).map_err(|error| bad_option(name, error))
}
