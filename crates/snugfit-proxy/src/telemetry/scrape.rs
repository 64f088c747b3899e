//! The listener for Prometheus. It is not the proxy's, since the figures cover every tenant.

use std::sync::Arc;
use std::time::Duration;

use http_body_util::Full;
use hyper::body::{Bytes, Incoming};
use hyper::header::CONTENT_TYPE;
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper::{Method, Request, Response, StatusCode};
use hyper_util::rt::TokioIo;
use tokio::net::TcpListener;
use tokio::sync::Semaphore;
use tokio::time::{sleep, timeout};

use super::Metrics;

const MOST_SCRAPES: usize = 16;
/// As long as Prometheus waits by default.
const PATIENCE: Duration = Duration::from_secs(10);
/// Accepting fails while the process is out of files.
const ACCEPT_PAUSE: Duration = Duration::from_millis(50);
const OPEN_METRICS: &str = "application/openmetrics-text; version=1.0.0; charset=utf-8";

impl Metrics {
    /// Answers `GET /metrics` until the future is dropped.
    pub async fn serve(self: Arc<Self>, listener: TcpListener) {
        let turns = Arc::new(Semaphore::new(MOST_SCRAPES));
        while let Ok(turn) = turns.clone().acquire_owned().await {
            let Ok((stream, _)) = listener.accept().await else {
                sleep(ACCEPT_PAUSE).await;
                continue;
            };
            let metrics = self.clone();
            let service = service_fn(move |request| std::future::ready(metrics.answer(&request)));
            let scrape =
                http1::Builder::new().keep_alive(false).serve_connection(TokioIo::new(stream), service);
            tokio::spawn(async move {
                let _ = timeout(PATIENCE, scrape).await;
                drop(turn);
            });
        }
    }

    fn answer(&self, request: &Request<Incoming>) -> hyper::http::Result<Response<Full<Bytes>>> {
        if request.uri().path() == "/metrics" && [Method::GET, Method::HEAD].contains(request.method()) {
            return Response::builder().header(CONTENT_TYPE, OPEN_METRICS).body(self.to_string().into());
        }
        Response::builder().status(StatusCode::NOT_FOUND).body("snugfit: expected GET /metrics\n".into())
    }
}
