//! A digest after each value. A database notices neither damage inside a value nor a key that leads to another's.

use std::time::Duration;

use snugfit::output::Handle;

use crate::{Address, Store, StoreError};

pub(crate) fn sealed(address: Address<'_>, value: &[u8]) -> Vec<u8> {
    [value, seal(address, value).as_bytes()].concat()
}

/// The value in what `store` gave for this address, unless it is damaged.
pub(crate) fn unsealed(
    store: &dyn Store,
    address: Address<'_>,
    stored: Option<Vec<u8>>,
) -> Result<Option<Vec<u8>>, StoreError> {
    let Some(mut value) = stored else { return Ok(None) };
    let found = value.split_off(value.len().saturating_sub(seal(address, b"").len()));
    if found == seal(address, &value).as_bytes() {
        return Ok(Some(value));
    }
    // Or else it would be renewed for ever, and never written again.
    store.touch(address, Duration::ZERO).map(|_| None)
}

fn seal(Address { tenant, kind, key }: Address<'_>, value: &[u8]) -> String {
    let (kind, digest) = (kind.name(), Handle::of(value));
    Handle::of(format!("{digest}:{kind}:{}:{tenant}:{key}", tenant.len()).as_bytes()).to_string()
}
