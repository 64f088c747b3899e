//! What holds for every request, tried on seeded conversations in every format.
//!
//! `SNUGFIT_CASES=50` runs fifty times as many seeds. A failure names its seed, and `SNUGFIT_SEED=7`
//! runs that one alone.

mod case;
mod explained;
mod growing;
mod handles;
mod ladder;
mod mangled;
mod single;
