//! Bodies on their way through.

use std::pin::Pin;
use std::task::{Context, Poll, ready};
use std::time::Duration;

use http_body_util::combinators::UnsyncBoxBody;
use http_body_util::{BodyExt, Full};
use hyper::body::{Body as HttpBody, Bytes, Frame, Incoming, SizeHint};
use hyper::header::{CONTENT_TYPE, HeaderValue};
use hyper::{Response, StatusCode};
use tokio::time::{Instant, Sleep, sleep};

use super::failure::Failure;
use crate::client::cause;

/// An error in a body makes hyper close the connection without the mark that ends a message.
pub(super) type Body = UnsyncBoxBody<Bytes, Failure>;

pub(super) fn whole(bytes: impl Into<Bytes>) -> Body {
    Full::new(bytes.into()).map_err(|never| match never {}).boxed_unsync()
}

pub(super) fn json_reply(status: StatusCode, json: impl Into<Bytes>) -> Response<Body> {
    let mut reply = Response::new(whole(json));
    *reply.status_mut() = status;
    reply.headers_mut().insert(CONTENT_TYPE, HeaderValue::from_static("application/json"));
    reply
}

/// A body that fails if its sender falls silent.
pub(super) struct Watched {
    body: Incoming,
    patience: Duration,
    timer: Pin<Box<Sleep>>,
    is_waiting: bool,
    failure: Option<Failure>,
}

impl Watched {
    pub fn new(body: Incoming, patience: Duration) -> Self {
        Self { body, patience, timer: Box::pin(sleep(patience)), is_waiting: false, failure: None }
    }
}

impl HttpBody for Watched {
    type Data = Bytes;
    type Error = Failure;

    fn poll_frame(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
    ) -> Poll<Option<Result<Frame<Bytes>, Failure>>> {
        if let Some(failure) = self.failure.take() {
            return Poll::Ready(Some(Err(failure)));
        }
        match Pin::new(&mut self.body).poll_frame(context) {
            Poll::Ready(Some(Err(error))) => {
                // hyper discards what it has not yet written when a body fails, so it gets a turn first.
                self.failure = Some(Failure::Upstream(cause(&error)));
                context.waker().wake_by_ref();
                Poll::Pending
            }
            Poll::Ready(frame) => {
                self.is_waiting = false;
                Poll::Ready(frame.and_then(Result::ok).map(Ok))
            }
            Poll::Pending => {
                // Time that the receiver takes between frames is not the sender's silence.
                if !std::mem::replace(&mut self.is_waiting, true) {
                    let deadline = Instant::now() + self.patience;
                    self.timer.as_mut().reset(deadline);
                }
                ready!(self.timer.as_mut().poll(context));
                Poll::Ready(Some(Err(Failure::SlowUpstream(self.patience))))
            }
        }
    }

    fn is_end_stream(&self) -> bool {
        self.failure.is_none() && self.body.is_end_stream()
    }

    fn size_hint(&self) -> SizeHint {
        self.body.size_hint()
    }
}
