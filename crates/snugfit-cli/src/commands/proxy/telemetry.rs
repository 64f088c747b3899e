//! Everything that hears of the proxy's calls: logs, metrics and traces.

use std::env;
use std::net::SocketAddr;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result};
use snugfit_proxy::{Collector, Config, Exporter, Losses, Metrics, Proxy, Traces};
use tokio::runtime::Runtime;

use super::lines::Writer;
use super::log::{Log, say};
use super::reports::ReportLog;

const HEADERS: &str = "OTEL_EXPORTER_OTLP_HEADERS";
/// How long the collector gets to take the last spans.
const LAST_SPANS: Duration = Duration::from_secs(3);

#[derive(clap::Args)]
pub(super) struct TelemetryFlags {
    /// Append each call's report to this file, as a line of JSON
    #[arg(long, value_name = "FILE")]
    report: Option<PathBuf>,
    /// Print no line for each call
    #[arg(long, short)]
    quiet: bool,
    /// Serve /metrics for Prometheus on this IP address and port, as in 127.0.0.1:7685
    #[arg(long, value_name = "ADDR")]
    metrics: Option<SocketAddr>,
    /// Send a span for each call to this OTLP/HTTP collector, as in http://127.0.0.1:4318
    #[arg(long, value_name = "URL")]
    otlp: Option<String>,
}

#[derive(Default)]
pub(super) struct Telemetry {
    log: Option<Writer>,
    reports: Option<Writer>,
    traces: Option<(Exporter, Losses)>,
    /// Where the metrics are served.
    pub address: Option<SocketAddr>,
}

impl TelemetryFlags {
    pub fn attach(self, mut proxy: Proxy, config: &Config, runtime: &Runtime) -> Result<(Proxy, Telemetry)> {
        let _inside = runtime.enter();
        let (metrics, mut telemetry) = (Arc::new(Metrics::new(&config.upstreams)), Telemetry::default());
        if let Some(address) = self.metrics.or(config.metrics) {
            let listener = snugfit_proxy::bind(address);
            let listener = listener.with_context(|| format!("cannot listen on {address} for metrics"))?;
            telemetry.address = Some(listener.local_addr()?);
            runtime.spawn(metrics.clone().serve(listener));
            proxy = proxy.with_observer(metrics.clone());
        }
        if let Some(url) = self.otlp.as_ref().or(config.otlp.as_ref()) {
            let lost = metrics.losses("spans");
            let warn = |why| say(format_args!("spans are being lost, since the collector fails: {why}"));
            let (traces, exporter) = Traces::start(collector(url)?, lost.clone(), warn);
            (proxy, telemetry.traces) = (proxy.with_observer(Arc::new(traces)), Some((exporter, lost)));
        }
        if let Some(path) = self.report.as_ref().or(config.report.as_ref()) {
            let (reports, writer) = ReportLog::start(path, metrics.losses("reports"))?;
            (proxy, telemetry.reports) = (proxy.with_observer(Arc::new(reports)), Some(writer));
        }
        if !self.quiet {
            let (log, writer) = Log::start(metrics.losses("stderr"));
            (proxy, telemetry.log) = (proxy.with_observer(Arc::new(log)), Some(writer));
        }
        Ok((proxy, telemetry))
    }
}

fn collector(url: &str) -> Result<Collector> {
    let setting = |name| env::var_os(name).unwrap_or_default().to_string_lossy().into_owned();
    let mut collector =
        Collector::new(url).context("--otlp")?.with_headers(&setting(HEADERS)).context(HEADERS)?;
    if let Some(service) = Some(setting("OTEL_SERVICE_NAME")).filter(|name| !name.is_empty()) {
        collector.service = service;
    }
    Ok(collector)
}

impl Telemetry {
    /// Sends the last spans, lets `stop` end the runtime, and then writes the last lines.
    pub fn finish(self, runtime: Runtime, stop: impl FnOnce(Runtime)) {
        let spans = self.traces.map_or(0, |(exporter, lost)| {
            runtime.block_on(exporter.finish(LAST_SPANS));
            lost.count()
        });
        stop(runtime);
        let reports = self.reports.map_or(0, Writer::finish);
        self.log.map(Writer::finish);
        for (what, count) in [("spans", spans), ("reports", reports)] {
            if count > 0 {
                say(format_args!("{what} lost in all: {count}"));
            }
        }
    }
}
