//! An output in a store: pieces under their own digests, and a list of them under its handle.
//!
//! The list is written last, so a process that is killed leaves no handle to half an output. Its
//! pieces expire like anything else.

use std::borrow::Cow;
use std::collections::HashSet;
use std::ops::Range;

use snugfit::output::{Handle, Stored};

use crate::{Address, Kind, Outputs, StoreError};

/// Small enough that no writer holds up another, and that a page reads little more than it shows.
pub(crate) const PIECE_BYTES: usize = 1 << 20;

/// The pieces of one output. All but the last are full.
#[derive(Default)]
pub(crate) struct Pieces {
    /// The bytes in the pieces, and the bytes after them that were not kept.
    pub kept: u64,
    pub lost: u64,
    digests: Vec<Handle>,
}

/// Why a part of an output could not be read.
pub(crate) enum Unread {
    Gone,
    Failed(StoreError),
}

impl Pieces {
    /// Stores the next bytes, as far as the store takes one output. Only the last may end mid-piece.
    pub fn append(&mut self, outputs: &Outputs<'_>, bytes: &[u8]) -> Result<(), StoreError> {
        let room = outputs.store.largest_output().saturating_sub(self.kept).min(bytes.len() as u64);
        for piece in bytes[..room as usize].chunks(PIECE_BYTES) {
            let digest = Handle::of(piece);
            outputs.store.put(address(outputs, &piece_key(digest)), piece, outputs.lifetime)?;
            self.digests.push(digest);
        }
        self.kept += room;
        self.lost += bytes.len() as u64 - room;
        Ok(())
    }

    /// Fails if the store has dropped a piece to make room for the later ones.
    pub fn save(&self, outputs: &Outputs<'_>, handle: Handle) -> Result<(), StoreError> {
        let digests: String = self.digests.iter().map(|digest| format!(" {digest}")).collect();
        let list = format!("{} {}{digests}", self.kept, self.lost);
        outputs.store.put(address(outputs, &handle.to_string()), list.as_bytes(), outputs.lifetime)?;
        if self.renew(outputs, handle)? { Ok(()) } else { Err(StoreError::Crowded) }
    }

    pub fn find(outputs: &Outputs<'_>, handle: Handle) -> Result<Option<Self>, StoreError> {
        Ok(outputs.store.get(address(outputs, &handle.to_string()))?.as_deref().and_then(Self::parse))
    }

    /// Renews the output's life, and says whether all of it is there.
    pub fn renew(&self, outputs: &Outputs<'_>, handle: Handle) -> Result<bool, StoreError> {
        Ok(Self::renew_each(outputs, &[(handle, self)])? == [true])
    }

    /// Renews the outputs that are wholly there, in two calls to the store, and gives their handles.
    pub fn renew_found(outputs: &Outputs<'_>, handles: &[Handle]) -> Result<HashSet<Handle>, StoreError> {
        if handles.is_empty() {
            return Ok(HashSet::new());
        }
        let keys: Vec<String> = handles.iter().map(Handle::to_string).collect();
        let lists = outputs.store.get_each(&addresses(outputs, &keys))?;
        let lists: Vec<_> = lists.into_iter().map(|list| Self::parse(&list?)).collect();
        let found: Vec<_> =
            handles.iter().zip(&lists).filter_map(|(&handle, list)| Some((handle, list.as_ref()?))).collect();
        let are_whole = Self::renew_each(outputs, &found)?;
        Ok(found
            .iter()
            .zip(are_whole)
            .filter_map(|(&(handle, _), is_whole)| is_whole.then_some(handle))
            .collect())
    }

    fn renew_each(outputs: &Outputs<'_>, lists: &[(Handle, &Self)]) -> Result<Vec<bool>, StoreError> {
        let keys = lists.iter().flat_map(|(handle, list)| {
            list.digests.iter().copied().map(piece_key).chain([handle.to_string()])
        });
        let keys: Vec<String> = keys.collect();
        let mut found = outputs.store.touch_each(&addresses(outputs, &keys), outputs.lifetime)?.into_iter();
        let is_whole = |(_, list): &(Handle, &Self)| {
            found.by_ref().take(list.digests.len() + 1).filter(|is_there| !is_there).count() == 0
        };
        Ok(lists.iter().map(is_whole).collect())
    }

    fn parse(list: &[u8]) -> Option<Self> {
        let mut words = str::from_utf8(list).ok()?.split(' ');
        let (kept, lost): (u64, u64) = (words.next()?.parse().ok()?, words.next()?.parse().ok()?);
        let digests: Vec<Handle> = words.map(|word| word.parse().ok()).collect::<Option<_>>()?;
        (digests.len() as u64 == kept.div_ceil(PIECE_BYTES as u64)).then_some(Self { kept, lost, digests })
    }
}

/// Reads an output's pieces as they are wanted.
pub(crate) struct Reader<'a> {
    pub outputs: &'a Outputs<'a>,
    pub pieces: Pieces,
}

impl Stored for Reader<'_> {
    type Error = Unread;

    fn size(&self) -> u64 {
        self.pieces.kept
    }

    fn lost(&self) -> u64 {
        self.pieces.lost
    }

    fn read(&self, range: Range<u64>) -> Result<Cow<'_, [u8]>, Unread> {
        let mut bytes = Vec::with_capacity((range.end - range.start) as usize);
        for index in range.start / PIECE_BYTES as u64..range.end.div_ceil(PIECE_BYTES as u64) {
            let digest = self.pieces.digests[index as usize];
            let piece = self.outputs.store.get(address(self.outputs, &piece_key(digest)));
            let piece = piece.map_err(Unread::Failed)?;
            let start = index * PIECE_BYTES as u64;
            let wanted = range.start.saturating_sub(start)..(range.end - start).min(PIECE_BYTES as u64);
            let wanted =
                piece.as_ref().and_then(|piece| piece.get(wanted.start as usize..wanted.end as usize));
            bytes.extend_from_slice(wanted.ok_or(Unread::Gone)?);
        }
        Ok(Cow::Owned(bytes))
    }
}

fn piece_key(digest: Handle) -> String {
    format!("piece/{digest}")
}

fn address<'a>(outputs: &Outputs<'a>, key: &'a str) -> Address<'a> {
    Address { tenant: outputs.tenant, kind: Kind::Output, key }
}

fn addresses<'a>(outputs: &Outputs<'a>, keys: &'a [String]) -> Vec<Address<'a>> {
    keys.iter().map(|key| address(outputs, key)).collect()
}
