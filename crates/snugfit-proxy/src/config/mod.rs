//! What the proxy is set to do.

mod file;
mod upstream;

use std::net::{Ipv4Addr, SocketAddr};
use std::path::PathBuf;
use std::time::Duration;

use snugfit::Options;

pub use self::file::ConfigError;
pub use self::upstream::Upstream;

/// The proxy's settings.
#[derive(Clone)]
#[non_exhaustive]
pub struct Config {
    /// Where to listen. The default is loopback, as the proxy authenticates nobody.
    pub listen: SocketAddr,
    /// The store that the host is to open: a path, or a URL that may hold a password.
    pub store: Option<PathBuf>,
    /// Where the host is to serve metrics.
    pub metrics: Option<SocketAddr>,
    /// The URL of the collector that the host is to send spans to.
    pub otlp: Option<String>,
    /// The file that the host is to append reports to.
    pub report: Option<PathBuf>,
    /// The only servers that requests are sent to.
    pub upstreams: Vec<Upstream>,
    /// The options that the upstreams' own were put on top of, for one that is added.
    pub options: Options,
    /// Bounds on memory and time.
    pub limits: Limits,
}

/// Leaves out the store, whose URL may hold a password.
impl std::fmt::Debug for Config {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Config")
            .field("listen", &self.listen)
            .field("upstreams", &self.upstreams)
            .finish_non_exhaustive()
    }
}

impl Config {
    /// The defaults, with no upstream yet.
    pub fn new(options: Options) -> Self {
        Self {
            listen: (Ipv4Addr::LOCALHOST, 7684).into(),
            store: None,
            metrics: None,
            otlp: None,
            report: None,
            upstreams: Vec::new(),
            options,
            limits: Limits::default(),
        }
    }
}

/// Bounds on memory and time.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Limits {
    /// The request bytes held at once, over all calls.
    pub buffer_bytes: usize,
    /// The clients connected at once. More wait to be accepted.
    pub connections: usize,
    /// How long a client may take to send a request, or go without reading its reply.
    pub client_timeout: Duration,
    /// How long an upstream may take to begin its reply.
    pub upstream_timeout: Duration,
    /// How long a reply that has begun may be silent.
    pub idle_timeout: Duration,
    /// How long calls in flight get to finish at shutdown.
    pub shutdown_timeout: Duration,
    /// How long a call waits for the store.
    pub store_timeout: Duration,
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            // A thousand requests of 120,000 tokens.
            buffer_bytes: 512 << 20,
            connections: 4096,
            // Longer than load balancers keep an idle connection, so that they close it first.
            client_timeout: Duration::from_secs(75),
            // As long as the official SDKs wait.
            upstream_timeout: Duration::from_secs(600),
            idle_timeout: Duration::from_secs(600),
            // Kubernetes kills a process after 30 seconds.
            shutdown_timeout: Duration::from_secs(25),
            store_timeout: Duration::from_millis(250),
        }
    }
}
