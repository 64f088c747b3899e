//! What a fit is configured with.

use napi_derive::napi;
use snugfit::{Options, Setting, TokenizerFile, resolve_model};

use crate::Store;
use crate::failure::{Result, bad_option, invalid, read};

/// A model's `tokenizer.json`.
#[napi]
pub struct Tokenizer(TokenizerFile);

#[napi]
impl Tokenizer {
    /// Reads the file's contents.
    #[napi(constructor, catch_unwind)]
    pub fn new(bytes: &[u8]) -> Result<Self> {
        TokenizerFile::from_bytes(bytes).map(Self).map_err(|error| bad_option("tokenizer", error))
    }
}

/// A model that writes summaries, and those that it has written.
#[napi]
pub struct Summarizer(snugfit::Summarizer);

#[napi]
impl Summarizer {
    /// `window` is JSON: a number, or null for the catalogue's.
    #[napi(constructor, catch_unwind)]
    pub fn new(model: String, window: String) -> Result<Self> {
        let known = resolve_model(&model, &Options::default());
        let window = read::<Option<u64>>("window", &window)?.or(known.window).or(known.input_cap);
        let window =
            window.ok_or_else(|| bad_option("window", "the catalogue lacks this model; give its window"))?;
        snugfit::Summarizer::new(&model, window).map(Self).map_err(invalid)
    }
}

/// The core's options, and the objects that JSON cannot carry.
#[napi]
#[derive(Default)]
pub struct Settings {
    pub(crate) setting: Setting,
    pub(crate) store: Option<Store>,
}

#[napi]
impl Settings {
    /// `options` is a JSON object.
    #[napi(constructor, catch_unwind)]
    pub fn new(
        options: String,
        tokenizer: Option<&Tokenizer>,
        summarizer: Option<&Summarizer>,
        store: Option<&Store>,
    ) -> Result<Self> {
        let tokenizer = tokenizer.map(|tokenizer| tokenizer.0.clone());
        let base = Options { tokenizer, has_store: store.is_some(), ..Options::default() };
        let options = base.overridden_by(&options).map_err(invalid)?;
        let summarizer = summarizer.map(|summarizer| summarizer.0.clone());
        Ok(Self { setting: Setting { options, summarizer, ..Setting::default() }, store: store.cloned() })
    }

    /// Empties settings that were made for one call. Node frees native objects only when its event loop
    /// turns, so a loop of calls would otherwise keep all their passages.
    pub(crate) fn take(&mut self) -> Self {
        std::mem::take(self)
    }
}
