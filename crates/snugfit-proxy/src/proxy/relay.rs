//! A model's reply on its way to the client. The exchange sees each piece as it passes.

use std::pin::Pin;
use std::task::{Context, Poll, ready};
use std::time::Duration;

use http_body_util::BodyExt;
use hyper::body::{Body as HttpBody, Bytes, Frame, Incoming};
use hyper::header::CONTENT_TYPE;
use hyper::http::response::Parts;
use hyper::{Response, Version};
use snugfit::Verdict;
use tokio::time::{Instant, timeout_at};

use super::body::{Body, Watched};
use super::failure::Failure;
use super::headers;
use super::record::{Ending, Record};

/// The most of a reply that is kept back. An error is far smaller.
const MOST_HELD_BYTES: usize = 256 << 10;
/// How long a reply is kept back while it may yet turn out to be an overflow.
const UNDECIDED: Duration = Duration::from_secs(10);
/// How long a plain JSON reply is kept back so that its usage reaches the headers. Such a reply comes
/// all at once, unless the server pads it to keep the connection alive.
const LINGER: Duration = Duration::from_millis(100);

/// A reply that the client has not seen yet.
pub(super) struct Held {
    head: Parts,
    start: Vec<u8>,
    rest: Watched,
    /// False if the upstream compressed it, though it was asked not to.
    is_readable: bool,
    has_ended: bool,
}

impl Held {
    /// Reads until the exchange has decided. `None` means that the call is to be tried again.
    pub async fn judge(
        reply: Response<Incoming>,
        record: &mut Record,
        is_stream: bool,
    ) -> Result<Option<Self>, Failure> {
        let (head, body) = reply.into_parts();
        let is_json = head
            .headers
            .get(CONTENT_TYPE)
            .is_some_and(|kind| kind.as_bytes().starts_with(b"application/json"));
        let is_readable = headers::encodings(&head.headers).next().is_none();
        let mut held = Self {
            is_readable,
            head,
            start: Vec::new(),
            rest: Watched::new(body, record.proxy.limits.idle_timeout),
            has_ended: false,
        };
        if !held.is_readable {
            return Ok(Some(held));
        }
        let began = Instant::now();
        let mut verdict = record.exchange().handle_status(held.head.status.as_u16());
        loop {
            let patience = match verdict {
                Verdict::Retry => return Ok(None),
                _ if held.has_ended || held.start.len() >= MOST_HELD_BYTES => break,
                Verdict::Hold => UNDECIDED,
                Verdict::Deliver if is_json && !is_stream => LINGER,
                Verdict::Deliver => break,
            };
            let Ok(frame) = timeout_at(began + patience, held.rest.frame()).await else { break };
            let Some(frame) = frame else {
                (verdict, held.has_ended) = (record.exchange().handle_end(), true);
                continue;
            };
            if let Some(data) = frame?.data_ref() {
                held.start.extend_from_slice(data);
                verdict = record.exchange().handle_chunk(data);
            }
        }
        Ok(Some(held))
    }

    pub fn deliver(self, mut record: Record) -> Response<Body> {
        let Self { mut head, start, rest, is_readable, has_ended } = self;
        headers::strip_hop(&mut head.headers);
        headers::add_report(&mut head.headers, record.report());
        head.version = Version::HTTP_11;
        record.status = Some(head.status);
        if has_ended {
            record.ending = Ending::Delivered;
            return Response::from_parts(head, super::body::whole(start));
        }
        let mut relay = Relay { start: start.into(), rest, is_readable, record };
        if relay.rest.is_end_stream() {
            relay.end();
        }
        Response::from_parts(head, relay.boxed_unsync())
    }
}

struct Relay {
    start: Bytes,
    rest: Watched,
    is_readable: bool,
    record: Record,
}

impl Relay {
    fn end(&mut self) {
        if std::mem::replace(&mut self.record.ending, Ending::Delivered) != Ending::Delivered
            && self.is_readable
        {
            self.record.exchange().handle_end();
        }
    }
}

impl HttpBody for Relay {
    type Data = Bytes;
    type Error = Failure;

    fn poll_frame(
        self: Pin<&mut Self>,
        context: &mut Context<'_>,
    ) -> Poll<Option<Result<Frame<Bytes>, Failure>>> {
        let relay = self.get_mut();
        if !relay.start.is_empty() {
            return Poll::Ready(Some(Ok(Frame::data(std::mem::take(&mut relay.start)))));
        }
        let frame = ready!(Pin::new(&mut relay.rest).poll_frame(context));
        match &frame {
            Some(Ok(frame)) => {
                if let Some(data) = frame.data_ref().filter(|_| relay.is_readable) {
                    relay.record.exchange().handle_chunk(data);
                }
                // hyper does not poll past the last byte of a body whose length it knows.
                if relay.rest.is_end_stream() {
                    relay.end();
                }
            }
            Some(Err(failure)) => relay.record.fail(failure),
            None => relay.end(),
        }
        Poll::Ready(frame)
    }
}
