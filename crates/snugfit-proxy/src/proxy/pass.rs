//! Everything that is not a call to a model, streamed both ways.

use std::sync::Arc;
use std::time::Duration;

use http_body_util::BodyExt;
use hyper::body::{Body as _, Incoming};
use hyper::header::{CONNECTION, HeaderMap, HeaderValue, TRANSFER_ENCODING, UPGRADE};
use hyper::upgrade::{self, OnUpgrade};
use hyper::{Request, Response, StatusCode, Version};
use hyper_util::rt::TokioIo;
use tokio_io_timeout::TimeoutStream;

use super::body::{Body, Watched};
use super::failure::Failure;
use super::server::Seat;
use super::{Proxy, headers};

pub(super) async fn through(
    proxy: &Proxy,
    mut request: Request<Incoming>,
    seat: Arc<Seat>,
) -> Result<Response<Body>, Failure> {
    // An upgrade to HTTP/2 would carry calls past the proxy unfitted, so only this one is passed on.
    let is_websocket =
        headers::items(request.headers(), UPGRADE).any(|to| to.eq_ignore_ascii_case("websocket"));
    let client_side = is_websocket.then(|| upgrade::on(&mut request));
    headers::strip_request(request.headers_mut());
    if is_websocket {
        mark_websocket(request.headers_mut());
    }
    // Unless it is told, hyper sends no body of unknown length with a GET.
    if request.body().size_hint().exact().is_none() {
        request.headers_mut().insert(TRANSFER_ENCODING, HeaderValue::from_static("chunked"));
    }
    *request.version_mut() = Version::HTTP_11;
    let patience = proxy.limits.client_timeout;
    let watch = |body| {
        Watched::new(body, patience).map_err(move |failure| match failure {
            Failure::SlowUpstream(_) => Failure::SlowClient(patience),
            _ => Failure::BrokenBody,
        })
    };
    let mut reply = proxy.send(request.map(|body| watch(body).boxed_unsync())).await?;
    headers::strip_hop(reply.headers_mut());
    *reply.version_mut() = Version::HTTP_11;
    let idle = proxy.limits.idle_timeout;
    if let Some(client_side) = client_side.filter(|_| reply.status() == StatusCode::SWITCHING_PROTOCOLS) {
        mark_websocket(reply.headers_mut());
        let tunnel = tunnel(client_side, upgrade::on(&mut reply), idle);
        tokio::spawn(async move { seat.occupy(tunnel).await });
    }
    Ok(reply.map(|body| Watched::new(body, idle).boxed_unsync()))
}

fn mark_websocket(headers: &mut HeaderMap) {
    headers.insert(CONNECTION, HeaderValue::from_static("upgrade"));
    headers.insert(UPGRADE, HeaderValue::from_static("websocket"));
}

async fn tunnel(client_side: OnUpgrade, upstream_side: OnUpgrade, idle: Duration) {
    let Ok((client, upstream)) = tokio::try_join!(client_side, upstream_side) else { return };
    let mut upstream = TimeoutStream::new(TokioIo::new(upstream));
    upstream.set_read_timeout(Some(idle));
    upstream.set_write_timeout(Some(idle));
    let _ = tokio::io::copy_bidirectional(&mut TokioIo::new(client), &mut Box::pin(upstream)).await;
}
