//! Fits a request to a language model into its token budget.
