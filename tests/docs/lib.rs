//! The README and each page of the manual, as a module whose Rust examples rustdoc runs.

#[cfg(doctest)]
include!(concat!(env!("OUT_DIR"), "/pages.rs"));
