//! Accepting connections, and letting them finish.

use std::convert::Infallible;
use std::io;
use std::net::SocketAddr;
use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper_util::rt::{TokioIo, TokioTimer};
use snugfit::Options;
use tokio::net::{TcpListener, TcpSocket, TcpStream};
use tokio::sync::{OwnedSemaphorePermit, Semaphore, watch};
use tokio_io_timeout::TimeoutStream;

use super::Proxy;

/// The most that a connection buffers each way, and so the largest head of a request.
const BUFFER_BYTES: usize = 128 << 10;
/// Accepting fails when the process is out of files, and then succeeds once a connection has closed.
const ACCEPT_PAUSE: Duration = Duration::from_millis(50);

/// Listens with a queue that is long enough for a burst of clients. Call it on a Tokio runtime.
///
/// # Errors
/// If the address is taken, or is not this machine's.
pub fn bind(address: SocketAddr) -> io::Result<TcpListener> {
    let socket = if address.is_ipv4() { TcpSocket::new_v4() } else { TcpSocket::new_v6() }?;
    // On Windows this option would let another process take the port.
    socket.set_reuseaddr(cfg!(unix))?;
    socket.bind(address)?;
    socket.listen(4096)
}

#[derive(Clone, Copy, PartialEq)]
enum Phase {
    Serving,
    Draining,
    Stopped,
}

/// A client's place among the connections. Shutdown waits until all have been given up.
pub(super) struct Seat {
    phase: watch::Receiver<Phase>,
    _permit: OwnedSemaphorePermit,
}

impl Seat {
    /// Runs `work`, unless the time for shutting down runs out first.
    pub async fn occupy(&self, work: impl Future) {
        let mut phase = self.phase.clone();
        tokio::select! {
            _ = work => {}
            _ = phase.wait_for(|&phase| phase == Phase::Stopped) => {}
        }
    }

    async fn draining(&self) {
        let _ = self.phase.clone().wait_for(|&phase| phase != Phase::Serving).await;
    }
}

impl Proxy {
    /// Loads the usual vocabularies and those of the configured models, so that no call waits for one.
    pub fn warm(&self) {
        let count = |model: &str, options: &Options| {
            let body =
                serde_json::json!({"model": model, "messages": [{"role": "user", "content": "Hello"}]});
            let _ = snugfit::count(&body.to_string(), options);
        };
        for upstream in &self.upstreams {
            ["gpt-4o", "claude-sonnet-4-5", "local"].iter().for_each(|model| count(model, &upstream.options));
            upstream.models.iter().for_each(|(model, options)| count(model.trim_end_matches('*'), options));
        }
    }

    /// Serves until `shutdown` is ready, then lets calls finish. Returns how many connections it had to cut.
    pub async fn serve(self, listener: TcpListener, shutdown: impl Future<Output = ()>) -> usize {
        let proxy = Arc::new(self);
        let seats = Arc::new(Semaphore::new(proxy.limits.connections));
        let phase = watch::Sender::new(Phase::Serving);
        let accepting = async {
            while let Ok(permit) = seats.clone().acquire_owned().await {
                let Ok((stream, _)) = listener.accept().await else {
                    tokio::time::sleep(ACCEPT_PAUSE).await;
                    continue;
                };
                let seat = Arc::new(Seat { phase: phase.subscribe(), _permit: permit });
                tokio::spawn(proxy.clone().converse(stream, seat));
            }
        };
        tokio::select! {
            () = accepting => {}
            () = shutdown => {}
        }
        drop(listener);
        phase.send_replace(Phase::Draining);
        let _ = tokio::time::timeout(proxy.limits.shutdown_timeout, phase.closed()).await;
        let cut = proxy.limits.connections - seats.available_permits();
        phase.send_replace(Phase::Stopped);
        phase.closed().await;
        cut
    }

    async fn converse(self: Arc<Self>, stream: TcpStream, seat: Arc<Seat>) {
        let _ = stream.set_nodelay(true);
        let mut stream = TimeoutStream::new(stream);
        stream.set_write_timeout(Some(self.limits.client_timeout));
        let service = service_fn(|request| {
            // Boxed, so that a connection holds this state only until its reply begins.
            let reply = Box::pin(self.clone().answer(request, seat.clone()));
            async { Ok::<_, Infallible>(reply.await) }
        });
        let connection = http1::Builder::new()
            .timer(TokioTimer::new())
            .header_read_timeout(self.limits.client_timeout)
            .max_buf_size(BUFFER_BYTES)
            .serve_connection(TokioIo::new(Box::pin(stream)), service)
            .with_upgrades();
        let mut connection = pin!(connection);
        seat.occupy(async {
            tokio::select! {
                _ = connection.as_mut() => return,
                () = seat.draining() => connection.as_mut().graceful_shutdown(),
            }
            let _ = connection.await;
        })
        .await;
    }
}
