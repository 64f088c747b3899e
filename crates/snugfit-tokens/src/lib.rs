//! Offline token counts from embedded vocabularies.
//!
//! ```
//! assert_eq!(snugfit_tokens::Tokenizer::O200k.count("Hello, world!"), 4);
//! ```

mod chunks;
#[cfg(feature = "claude")]
mod claude;
mod file;
#[cfg(feature = "gemini")]
mod gemini;
#[cfg(any(feature = "claude", feature = "gemini"))]
mod pieces;
mod tokenizer;

pub use chunks::{MAX_UNBROKEN_BYTES, TWO_THREADS_FROM_BYTES};
pub use file::{TokenizerFile, TokenizerFileError};
pub use tokenizer::Tokenizer;
