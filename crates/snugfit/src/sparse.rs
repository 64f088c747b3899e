//! Keeps what few messages have out of the records that every message has.

use std::ops::{Deref, DerefMut};

use crate::cache::Footprint;

/// A value that takes one word while it is blank. Writing to it allocates.
#[derive(Debug, Default)]
pub(crate) struct Sparse<T>(Option<Box<T>>);

/// A type whose default value can be shared.
pub(crate) trait Blank: Default + 'static {
    fn blank() -> &'static Self;
}

macro_rules! impl_blank {
    ($name:ty) => {
        impl crate::sparse::Blank for $name {
            fn blank() -> &'static Self {
                static BLANK: std::sync::LazyLock<$name> = std::sync::LazyLock::new(<$name>::default);
                &BLANK
            }
        }
    };
}
pub(crate) use impl_blank;

impl<T: Blank + PartialEq> From<T> for Sparse<T> {
    fn from(value: T) -> Self {
        Self((value != *T::blank()).then(|| Box::new(value)))
    }
}

impl<T: Blank> Deref for Sparse<T> {
    type Target = T;

    fn deref(&self) -> &T {
        self.0.as_deref().unwrap_or_else(|| T::blank())
    }
}

impl<T: Blank> DerefMut for Sparse<T> {
    fn deref_mut(&mut self) -> &mut T {
        self.0.get_or_insert_default()
    }
}

impl<T: Footprint> Footprint for Sparse<T> {
    fn footprint(&self) -> usize {
        self.0.as_ref().map_or(0, |value| size_of::<T>() + value.footprint())
    }
}
