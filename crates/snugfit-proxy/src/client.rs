//! The HTTP client for everything that snugfit sends. It follows no redirect.

use std::error::Error;
use std::io;
use std::sync::{Arc, LazyLock};
use std::time::Duration;

use http_body_util::Full;
use hyper::Uri;
use hyper::body::{Body, Bytes};
use hyper::http::uri::{Authority, Scheme};
use hyper_rustls::{HttpsConnector, HttpsConnectorBuilder};
use hyper_util::client::legacy::{self, connect::HttpConnector};
use hyper_util::rt::{TokioExecutor, TokioTimer};
use rustls::{ClientConfig, RootCertStore};

use crate::EndpointError;
use crate::tunnel::Connector;

const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);
/// Keeps a connection known to routers on the way while a model thinks in silence.
const KEEPALIVE: Duration = Duration::from_secs(60);

/// Clones share their connections.
pub(crate) type Client<B = Full<Bytes>> = legacy::Client<HttpsConnector<Connector>, B>;

/// The system's roots cover private authorities, and Mozilla's cover containers that have none.
#[allow(deprecated, reason = "ring has no post-quantum key exchange, but it builds with only a C compiler")]
static TLS: LazyLock<ClientConfig> = LazyLock::new(|| {
    let mut roots = RootCertStore::empty();
    roots.add_parsable_certificates(rustls_native_certs::load_native_certs().certs);
    if roots.is_empty() {
        roots.extend(webpki_roots::TLS_SERVER_ROOTS.iter().cloned());
    }
    ClientConfig::builder_with_provider(Arc::new(rustls::crypto::ring::default_provider()))
        .with_safe_default_protocol_versions()
        .expect("ring supports the default versions")
        .with_root_certificates(roots)
        .with_no_client_auth()
});

pub(crate) fn client<B: Body<Data: Send> + Send>() -> Client<B> {
    let mut tcp = HttpConnector::new();
    tcp.enforce_http(false);
    tcp.set_nodelay(true);
    tcp.set_connect_timeout(Some(CONNECT_TIMEOUT));
    tcp.set_keepalive(Some(KEEPALIVE));
    let connector = HttpsConnectorBuilder::new()
        .with_tls_config(TLS.clone())
        .https_or_http()
        .enable_http1()
        .wrap_connector(Connector(tcp));
    legacy::Client::builder(TokioExecutor::new()).pool_timer(TokioTimer::new()).build(connector)
}

/// Checks a URL that the user configured.
pub(crate) fn base_url(url: &str) -> Result<(Scheme, Authority, Uri), EndpointError> {
    let base: Uri = url.parse().map_err(|_| EndpointError::Url)?;
    let scheme = base.scheme().filter(|&scheme| [Scheme::HTTP, Scheme::HTTPS].contains(scheme));
    let (scheme, authority) = scheme.zip(base.authority()).ok_or(EndpointError::Url)?;
    if authority.as_str().contains('@') {
        return Err(EndpointError::Credentials);
    }
    // A port that cannot be read would otherwise give way to the scheme's own.
    if authority.host().is_empty() || (authority.port().is_none() && authority.as_str() != authority.host()) {
        return Err(EndpointError::Url);
    }
    Ok((scheme.clone(), authority.clone(), base))
}

pub(crate) fn root<'e>(error: &'e (dyn Error + 'static)) -> &'e (dyn Error + 'static) {
    std::iter::successors(Some(error), |&error| error.source()).last().unwrap_or(error)
}

/// The root cause of a failed exchange. It comes from the network stack, so it holds no header or body.
pub(crate) fn cause(error: &(dyn Error + 'static)) -> String {
    let root = root(error);
    match root.downcast_ref::<io::Error>() {
        // The system's own wording differs from one machine to the next.
        Some(error) if error.raw_os_error().is_some() => error.kind().to_string(),
        _ => root.to_string(),
    }
}
