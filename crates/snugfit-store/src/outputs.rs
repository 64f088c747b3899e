//! `cap` and `read_more`, backed by a store.

use std::borrow::Cow;
use std::io::{self, Read, Write};
use std::time::Duration;

use snugfit::output::{
    Answer, CapReport, Capped, Handle, Intake, LARGEST_WHOLE, OutputBudget, ReadMore, Stored, ToolCall, cap,
};

use snugfit::{Error, Fitted, NamedOutput, Options};

use crate::pieces::{PIECE_BYTES, Pieces, Reader, Unread};
use crate::{DEFAULT_LIFETIME, Store, StoreError};

/// One tenant's tool outputs in a store.
#[derive(Clone, Copy)]
pub struct Outputs<'a> {
    /// Where they are kept.
    pub store: &'a dyn Store,
    /// Whose they are.
    pub tenant: &'a str,
    /// How long each lives after its last use.
    pub lifetime: Duration,
}

/// An output within its budget, and what became of the rest.
#[derive(Debug)]
#[non_exhaustive]
pub struct Saved<T> {
    /// What to give the model. An output that fits is unchanged.
    pub output: T,
    /// What was done, and what was noticed.
    pub report: CapReport,
    /// Why the marker names no handle. Tell the user.
    pub store_error: Option<StoreError>,
    /// The bytes at the end that were past [`Store::largest_output`], and cannot be read back.
    pub lost_bytes: u64,
}

impl<T> Saved<T> {
    fn new(capped: Capped<T>, stored: Result<u64, StoreError>) -> Self {
        let Capped { output, report, .. } = capped;
        Self { output, report, lost_bytes: *stored.as_ref().unwrap_or(&0), store_error: stored.err() }
    }
}

impl<'a> Outputs<'a> {
    /// The outputs of a store's only user.
    pub fn new(store: &'a dyn Store) -> Self {
        Self { store, tenant: "", lifetime: DEFAULT_LIFETIME }
    }

    /// Brings `output` within `budget`, and keeps all of it if that takes a cut. Output that fits does
    /// not touch the store. If the store fails, the output is still capped, without a handle.
    pub fn cap<'t>(&self, output: &'t str, budget: &OutputBudget, call: ToolCall<'_>) -> Saved<Cow<'t, str>> {
        let mut stored = Ok(0);
        let capped = cap(output, budget, call, |handle| {
            stored = self.keep(handle, output.as_bytes());
            stored.is_ok()
        });
        Saved::new(capped, stored)
    }

    /// Like [`Self::cap`] for any bytes, of any length, in bounded memory.
    ///
    /// # Errors
    /// If `input` cannot be read.
    pub fn cap_stream(
        &self,
        mut input: impl Read,
        budget: &OutputBudget,
        call: ToolCall<'_>,
    ) -> io::Result<Saved<Vec<u8>>> {
        let mut intake = Intake::default();
        let mut piece = Vec::with_capacity(PIECE_BYTES);
        // Nothing is stored until the output proves too large to hold.
        let mut spilled: Option<Result<Pieces, StoreError>> = None;
        while input.by_ref().take(PIECE_BYTES as u64).read_to_end(&mut piece)? > 0 {
            intake.push(&piece);
            if intake.size() > LARGEST_WHOLE as u64 {
                let so_far = spilled.unwrap_or_else(|| self.extend(Pieces::default(), intake.head()));
                spilled = Some(so_far.and_then(|pieces| self.extend(pieces, &piece)));
            }
            if piece.len() < PIECE_BYTES {
                break;
            }
            piece.clear();
        }
        let mut stored = Ok(0);
        let capped = intake.cap(budget, call, |handle| {
            stored = match spilled {
                Some(pieces) => pieces.and_then(|pieces| pieces.save(self, handle).map(|()| pieces.lost)),
                None => self.keep(handle, intake.head()),
            };
            stored.is_ok()
        });
        Ok(Saved::new(capped, stored))
    }

    /// Like [`snugfit::fit`], with handles in the markers if the request offers `read_more`. If the store
    /// fails, the request is fitted without handles, and the failure is returned beside it.
    pub fn fit<'b>(
        &self,
        body: &'b (impl AsRef<[u8]> + ?Sized),
        options: &Options,
    ) -> Result<(Fitted<'b>, Option<StoreError>), Error> {
        self.fit_by(options, |options| snugfit::fit(body, options))
    }

    /// Like [`fit`](Self::fit), around another way to fit, such as one with summaries.
    pub fn fit_by<'b>(
        &self,
        options: &Options,
        fit: impl Fn(&Options) -> Result<Fitted<'b>, Error>,
    ) -> Result<(Fitted<'b>, Option<StoreError>), Error> {
        let fit = |has_store| fit(&Options { has_store, ..options.clone() });
        let fitted = fit(true)?;
        match self.keep_named(&fitted.outputs) {
            Ok(()) => Ok((fitted, None)),
            Err(error) => Ok((fit(false)?, Some(error))),
        }
    }

    /// Keeps the outputs that a fitted request names. Those that are there already are only renewed.
    pub fn keep_named(&self, outputs: &[NamedOutput<'_>]) -> Result<(), StoreError> {
        let handles: Vec<Handle> = outputs.iter().map(|output| output.handle).collect();
        let mut kept = Pieces::renew_found(self, &handles)?;
        let renewed = kept.len();
        for output in outputs {
            if !kept.contains(&output.handle)
                && let Some(text) = output.text()
            {
                self.keep(output.handle, text.as_bytes())?;
                kept.insert(output.handle);
            }
        }
        // A later output may have pushed out an earlier one.
        if kept.len() > renewed && !kept.is_subset(&Pieces::renew_found(self, &handles)?) {
            return Err(StoreError::Crowded);
        }
        Ok(())
    }

    /// Answers a model's call of `read_more`, whose `arguments` are a JSON object. Whatever goes wrong,
    /// the answer says so in words for the model.
    pub fn read_more(&self, arguments: &str, budget: &OutputBudget) -> Answer {
        match ReadMore::parse(arguments) {
            Ok(query) => self.answer(&query, budget).unwrap_or_else(Answer::failure),
            Err(invalid) => invalid.into(),
        }
    }

    /// Like [`Self::read_more`], with the store's failure kept apart from the answer.
    pub fn answer(&self, query: &ReadMore, budget: &OutputBudget) -> Result<Answer, StoreError> {
        let answer = self.reading(query.handle, |reader| query.answer(reader, budget))?;
        Ok(answer.unwrap_or_else(|| Answer::gone(query.handle)))
    }

    /// Writes out the exact bytes of an output. Returns how many more were not kept, or `None` if it is
    /// gone. A failure of the store is an error that wraps a [`StoreError`].
    pub fn copy(&self, handle: Handle, mut writer: impl Write) -> io::Result<Option<u64>> {
        let copied = self.reading(handle, |reader| {
            for start in (0..reader.size()).step_by(PIECE_BYTES) {
                let piece = reader.read(start..reader.size().min(start + PIECE_BYTES as u64))?;
                if let Err(error) = writer.write_all(&piece) {
                    return Ok(Err(error));
                }
            }
            Ok(Ok(reader.lost()))
        });
        copied.map_err(io::Error::other)?.transpose()
    }

    fn reading<T>(
        &self,
        handle: Handle,
        read: impl FnOnce(&Reader<'_>) -> Result<T, Unread>,
    ) -> Result<Option<T>, StoreError> {
        let Some(pieces) = Pieces::find(self, handle)? else { return Ok(None) };
        // Renewing is a write. A store that refuses those, as on a full disk, can still be read.
        if pieces.renew(self, handle) == Ok(false) {
            return Ok(None);
        }
        match read(&Reader { outputs: self, pieces }) {
            Ok(value) => Ok(Some(value)),
            Err(Unread::Gone) => Ok(None),
            Err(Unread::Failed(error)) => Err(error),
        }
    }

    /// Returns the bytes that were not kept. It always writes, which mends a damaged copy.
    fn keep(&self, handle: Handle, output: &[u8]) -> Result<u64, StoreError> {
        let pieces = self.extend(Pieces::default(), output)?;
        pieces.save(self, handle).map(|()| pieces.lost)
    }

    fn extend(&self, mut pieces: Pieces, bytes: &[u8]) -> Result<Pieces, StoreError> {
        pieces.append(self, bytes).map(|()| pieces)
    }
}
