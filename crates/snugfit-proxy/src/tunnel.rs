//! Connections to `https://` servers by way of the forward proxy in `HTTPS_PROXY`.

use std::error::Error;
use std::pin::Pin;
use std::sync::LazyLock;
use std::task::{Context, Poll};

use hyper::Uri;
use hyper::http::uri::Scheme;
use hyper_util::client::legacy::connect::{HttpConnector, proxy::Tunnel};
use hyper_util::client::proxy::matcher::Matcher;
use tower_service::Service;

static PROXIES: LazyLock<Matcher> = LazyLock::new(Matcher::from_env);

type Failure = Box<dyn Error + Send + Sync>;

/// Plain HTTP always goes direct: it is for local servers, and a forward proxy could read its keys.
#[derive(Clone)]
pub(crate) struct Connector(pub HttpConnector);

impl Service<Uri> for Connector {
    type Response = <HttpConnector as Service<Uri>>::Response;
    type Error = Failure;
    type Future = Pin<Box<dyn Future<Output = Result<Self::Response, Failure>> + Send>>;

    fn poll_ready(&mut self, context: &mut Context<'_>) -> Poll<Result<(), Failure>> {
        self.0.poll_ready(context).map_err(Into::into)
    }

    fn call(&mut self, server: Uri) -> Self::Future {
        let mut tcp = self.0.clone();
        Box::pin(async move {
            let proxy = PROXIES.intercept(&server).filter(|_| server.scheme() == Some(&Scheme::HTTPS));
            let Some(proxy) = proxy else { return Ok(tcp.call(server).await?) };
            if proxy.uri().scheme() != Some(&Scheme::HTTP) {
                return Err("HTTPS_PROXY or ALL_PROXY must be an http:// URL".into());
            }
            let tunnel = Tunnel::new(proxy.uri().clone(), tcp);
            let mut tunnel = proxy.basic_auth().cloned().into_iter().fold(tunnel, Tunnel::with_auth);
            let opened = tunnel.call(server).await;
            opened.map_err(|error| format!("HTTPS_PROXY: {}", crate::client::cause(&error)).into())
        })
    }
}
