//! Reading a request's body into memory, within a budget that all calls share.

use std::io::{self, Read};
use std::sync::Arc;
use std::time::Duration;

use flate2::read::{MultiGzDecoder, ZlibDecoder};
use http_body_util::BodyExt;
use hyper::body::{Body, Bytes, Incoming};
use hyper::{HeaderMap, Request};
use ruzstd::decoding::StreamingDecoder;
use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use tokio::time::timeout;

use super::failure::Failure;
use super::{Proxy, headers};

const INFLATE_STEP: usize = 64 << 10;

/// The budget, in bytes.
pub(super) struct Buffers {
    free: Arc<Semaphore>,
    largest: usize,
}

/// A body in memory. Its share of the budget returns when it is dropped.
pub(super) struct Buffered {
    /// As the client sent it.
    pub sent: Bytes,
    /// Without its compression.
    pub plain: Bytes,
    share: OwnedSemaphorePermit,
}

#[derive(Clone, Copy)]
enum Compression {
    Gzip,
    Deflate,
    Zstd,
}

impl Compression {
    fn of(headers: &HeaderMap) -> Result<Option<Self>, Failure> {
        let mut names = headers::encodings(headers);
        match (names.next().map(str::to_ascii_lowercase).as_deref(), names.next()) {
            (None, _) => Ok(None),
            (Some("gzip" | "x-gzip"), None) => Ok(Some(Self::Gzip)),
            (Some("deflate"), None) => Ok(Some(Self::Deflate)),
            (Some("zstd"), None) => Ok(Some(Self::Zstd)),
            _ => Err(Failure::Encoding),
        }
    }

    fn decoder(self, bytes: &[u8]) -> io::Result<Box<dyn Read + '_>> {
        Ok(match self {
            Self::Gzip => Box::new(MultiGzDecoder::new(bytes)),
            Self::Deflate => Box::new(ZlibDecoder::new(bytes)),
            Self::Zstd => Box::new(StreamingDecoder::new(bytes).map_err(io::Error::other)?),
        })
    }
}

impl Buffers {
    pub fn new(bytes: usize) -> Self {
        Self { free: Arc::new(Semaphore::new(bytes)), largest: bytes.min(snugfit::MAX_BODY_BYTES) }
    }

    /// Whether the head of a request gives no reason to refuse its body.
    pub fn can_read(&self, request: &Request<Incoming>) -> bool {
        Compression::of(request.headers()).is_ok() && self.stated_size(request.body()).is_ok()
    }

    fn stated_size(&self, body: &Incoming) -> Result<u32, Failure> {
        let size = u32::try_from(body.size_hint().lower()).ok();
        size.filter(|&size| size as usize <= self.largest).ok_or(Failure::TooLarge(self.largest))
    }

    /// A body of stated size waits its turn, unread.
    async fn read(&self, mut body: Incoming, patience: Duration) -> Result<Buffered, Failure> {
        let size = self.stated_size(&body)?;
        let share = timeout(patience, self.free.clone().acquire_many_owned(size)).await;
        let mut share = share.ok().and_then(Result::ok).ok_or(Failure::Busy)?;
        let mut bytes = Vec::with_capacity(size as usize);
        let reading = async {
            while let Some(frame) = body.frame().await {
                let frame = frame.map_err(|_| Failure::BrokenBody)?;
                let Ok(data) = frame.into_data() else { continue };
                self.grow(&mut share, 0, bytes.len() + data.len())?;
                bytes.extend_from_slice(&data);
            }
            Ok(())
        };
        timeout(patience, reading).await.unwrap_or(Err(Failure::SlowClient(patience)))?;
        let sent = Bytes::from(bytes.into_boxed_slice());
        Ok(Buffered { plain: sent.clone(), sent, share })
    }

    /// Widens a share to hold a body of `size` beside `other` bytes. It never waits, since bodies that
    /// each held a part of the budget could wait for each other.
    fn grow(&self, share: &mut OwnedSemaphorePermit, other: usize, size: usize) -> Result<(), Failure> {
        if other + size > self.largest {
            return Err(Failure::TooLarge(self.largest));
        }
        let more = (other + size).saturating_sub(share.num_permits()) as u32;
        share.merge(self.free.clone().try_acquire_many_owned(more).map_err(|_| Failure::Busy)?);
        Ok(())
    }

    fn inflate(&self, mut body: Buffered, compression: Compression) -> Result<Buffered, Failure> {
        let damaged =
            |_| Failure::BadRequest("the body is not compressed as its Content-Encoding says".into());
        let mut decoder = compression.decoder(&body.sent).map_err(damaged)?;
        let mut plain = Vec::new();
        while decoder.by_ref().take(INFLATE_STEP as u64).read_to_end(&mut plain).map_err(damaged)? > 0 {
            self.grow(&mut body.share, body.sent.len(), plain.len())?;
        }
        drop(decoder);
        Ok(Buffered { plain: plain.into_boxed_slice().into(), ..body })
    }
}

impl Proxy {
    pub(super) async fn read_body(
        self: &Arc<Self>,
        headers: &HeaderMap,
        body: Incoming,
    ) -> Result<Buffered, Failure> {
        let compression = Compression::of(headers)?;
        let body = self.buffers.read(body, self.limits.client_timeout).await?;
        let Some(compression) = compression else { return Ok(body) };
        let proxy = self.clone();
        self.compute(usize::MAX, move || proxy.buffers.inflate(body, compression)).await?
    }
}
