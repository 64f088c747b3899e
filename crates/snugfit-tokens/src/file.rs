//! A user's own `tokenizer.json`.

use std::fmt;
use std::hash::{Hash, Hasher};
use std::sync::Arc;

use twox_hash::XxHash3_128;

use crate::chunks;

type Count = dyn Fn(&str) -> usize + Send + Sync;

/// A tokenizer in Hugging Face's `tokenizer.json` format. Clones share it, and two made from the same bytes
/// are equal.
#[derive(Clone)]
pub struct TokenizerFile {
    digest: u128,
    count: Arc<Count>,
}

/// Why a file cannot be used as a tokenizer.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum TokenizerFileError {
    /// It is binary, or text in another encoding.
    #[error("not UTF-8 text (at byte {0}); give the model's tokenizer.json, not a .model or .gguf file")]
    NotText(usize),
    /// It is not JSON, or not a tokenizer, or uses a component that is not supported.
    #[error("not a usable tokenizer.json: {0}")]
    Unusable(String),
    /// The cargo feature is off.
    #[error("this build cannot read a tokenizer.json; enable the cargo feature `tokenizer-json`")]
    NotBuilt,
}

impl TokenizerFile {
    /// Reads the contents of a `tokenizer.json`. That takes a while, so keep the result.
    ///
    /// # Errors
    /// If the bytes are not such a file, or the `tokenizer-json` feature is off.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, TokenizerFileError> {
        let json = str::from_utf8(bytes).map_err(|error| TokenizerFileError::NotText(error.valid_up_to()))?;
        let json = json.trim_start_matches('\u{feff}');
        Ok(Self { digest: XxHash3_128::oneshot(json.as_bytes()), count: load(json)? })
    }

    /// The number of tokens in `text`. Special tokens that are spelled out count as ordinary text, and the
    /// file's settings for padding, truncation and added start tokens are ignored.
    ///
    /// Text is counted in parts of at most [`MAX_UNBROKEN_BYTES`](crate::MAX_UNBROKEN_BYTES), and each cut
    /// can move the count by a few tokens.
    pub fn count(&self, text: &str) -> usize {
        chunks::sum(text, &*self.count)
    }
}

#[cfg(feature = "tokenizer-json")]
fn load(json: &str) -> Result<Arc<Count>, TokenizerFileError> {
    use tokenizers::{EncodeOptions, Override};

    let tokenizer =
        tokenizers::from_str(json).map_err(|error| TokenizerFileError::Unusable(error.to_string()))?;
    let mut options = EncodeOptions::no_specials().with_encode_special_tokens(true);
    (options.padding, options.truncation) = (Override::Off, Override::Off);
    Ok(Arc::new(move |text| match tokenizer.encode(text, &options).wait() {
        Ok(encodings) => encodings.iter().map(|encoding| encoding.ids().len()).sum(),
        // A vocabulary with no token for unknown text fails on it. A token a byte is the cautious figure.
        Err(_) => text.len(),
    }))
}

#[cfg(not(feature = "tokenizer-json"))]
fn load(_: &str) -> Result<Arc<Count>, TokenizerFileError> {
    Err(TokenizerFileError::NotBuilt)
}

impl PartialEq for TokenizerFile {
    fn eq(&self, other: &Self) -> bool {
        self.digest == other.digest
    }
}

impl Eq for TokenizerFile {}

impl Hash for TokenizerFile {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.digest.hash(state);
    }
}

impl fmt::Debug for TokenizerFile {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "TokenizerFile({:032x})", self.digest)
    }
}
