//! A digest after each value. SQLite notices neither damage inside a value nor a key that leads to another's.

use snugfit::output::Handle;

use crate::Address;

pub(super) fn sealed(address: Address<'_>, value: &[u8]) -> Vec<u8> {
    [value, seal(address, value).as_bytes()].concat()
}

/// The value, unless it is damaged.
pub(super) fn unsealed(address: Address<'_>, mut stored: Vec<u8>) -> Option<Vec<u8>> {
    let found = stored.split_off(stored.len().checked_sub(seal(address, b"").len())?);
    (found == seal(address, &stored).as_bytes()).then_some(stored)
}

fn seal(Address { tenant, kind, key }: Address<'_>, value: &[u8]) -> String {
    let (kind, digest) = (kind.name(), Handle::of(value));
    Handle::of(format!("{digest}:{kind}:{}:{tenant}:{key}", tenant.len()).as_bytes()).to_string()
}
