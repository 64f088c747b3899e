//! `snugfit proxy`.

mod lines;
mod log;
mod reports;
mod telemetry;

use std::io;
use std::net::SocketAddr;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use snugfit::Options;
use snugfit_proxy::{Config, Proxy, Upstream};
use snugfit_store::NamedStore;

use self::log::say;
use self::telemetry::TelemetryFlags;
use crate::Exit;
use crate::flags::{BudgetFlags, FindingFlags, OverrideFlags, read_tokenizer};
use crate::input::Input;
use crate::policy::PolicyFlags;
use crate::store_flags::{StoreFlags, checked};
use crate::summarizer::SummarizerFlags;

/// Files that are open for other things than calls: the log, the store, probes and the runtime's own.
const SPARE_FILES: u64 = 64;
/// How long writes to the store get once the last call has ended.
const LAST_WRITES: Duration = Duration::from_secs(1);

#[derive(clap::Args)]
#[command(mut_arg("forget_summaries", |flag| flag.hide(true).conflicts_with_all(["store", "store_file"])))]
pub(crate) struct Args {
    /// The provider or server to send requests to, as in https://api.openai.com
    #[arg(long, value_name = "URL", required_unless_present = "config")]
    upstream: Option<String>,
    /// A TOML file, for several upstreams, options by model, and limits
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
    /// The IP address and port to listen on [default: 127.0.0.1:7684]
    #[arg(long, value_name = "ADDR")]
    listen: Option<SocketAddr>,
    /// Measure, and change nothing
    #[arg(long)]
    observe: bool,
    /// Do not ask the upstream which window it gives a model
    #[arg(long)]
    no_probe: bool,
    #[command(flatten)]
    budget: BudgetFlags,
    #[command(flatten)]
    overrides: OverrideFlags,
    #[command(flatten)]
    findings: FindingFlags,
    #[command(flatten)]
    telemetry: TelemetryFlags,
    /// Keep learned limits, summaries and the results that are cut, in this file or at this redis:// URL if one is given
    #[arg(long, value_name = "STORE")]
    store: Option<Option<PathBuf>>,
    #[command(flatten)]
    store_flags: StoreFlags,
    #[command(flatten)]
    policy: PolicyFlags,
    #[command(flatten)]
    summarizer: SummarizerFlags,
}

pub(crate) fn run(args: Args) -> Result<Exit> {
    let options = args.budget.added_to(args.findings.added_to(args.overrides.options()?));
    let options = Options { policy: args.policy.into(), ..options };
    let summarizer = args.summarizer.without_store(&options)?;
    let mut config = match &args.config {
        Some(path) => read_config(path, options)?,
        None => Config::new(options),
    };
    if let Some(url) = &args.upstream {
        let is_free = config.upstreams.iter().all(|upstream| !upstream.prefix.is_empty());
        ensure!(is_free, "--upstream: the file already has an upstream without a prefix");
        config.upstreams.push(Upstream::new(url, config.options.clone()).context("--upstream")?);
    }
    ensure!(!config.upstreams.is_empty(), "the file names no upstream; add an [[upstream]] with a url");
    for upstream in &mut config.upstreams {
        upstream.observe |= args.observe;
        upstream.probe &= !args.no_probe;
    }
    config.listen = args.listen.unwrap_or(config.listen);
    config.limits.connections = room_for(config.limits.connections);

    let mut proxy = Proxy::new(config.clone());
    if args.store.is_some() || config.store.is_some() || args.store_flags.names_file() {
        let store =
            checked(args.store_flags.store_or(args.store.flatten().or(config.store.take()).as_deref())?)?;
        proxy =
            proxy.with_store(Arc::new(store), |why| say(format_args!("cut results may not be kept: {why}")));
    }
    if let Some(summarizer) = summarizer {
        proxy = proxy.with_summarizer(summarizer);
    }
    proxy.warm();
    let runtime = tokio::runtime::Runtime::new()?;
    let (proxy, telemetry) = args.telemetry.attach(proxy, &config, &runtime)?;
    let served = runtime.block_on(serve(proxy, &config, telemetry.address));
    telemetry.finish(runtime, |runtime| runtime.shutdown_timeout(LAST_WRITES));
    served.map(|()| Exit::Done)
}

fn read_config(path: &Path, options: Options) -> Result<Config> {
    let place = || format!("--config {}", path.display());
    let text = String::from_utf8(Input::read_settings(path)?).with_context(place)?;
    let tokenizer = |name: &str| {
        read_tokenizer(&path.with_file_name("").join(name)).map_err(|error| format!("{error:#}"))
    };
    let mut config = Config::from_toml(&text, options, &tokenizer).with_context(place)?;
    let store = config.store.as_mut().filter(|name| !NamedStore::is_url(name));
    for file in store.into_iter().chain(&mut config.report) {
        *file = path.with_file_name("").join(&file);
    }
    Ok(config)
}

/// Raises the limit on open files, of which a call takes two. Returns how many connections it allows.
fn room_for(connections: usize) -> usize {
    let needed = 2 * connections as u64 + SPARE_FILES;
    let allowed = rlimit::increase_nofile_limit(needed).unwrap_or(needed);
    if allowed >= needed {
        return connections;
    }
    let room = (allowed.saturating_sub(SPARE_FILES) / 2).max(1);
    say(format_args!("the limit of {allowed} open files allows {room} connections; raise it with ulimit -n"));
    room as usize
}

async fn serve(proxy: Proxy, config: &Config, metrics: Option<SocketAddr>) -> Result<()> {
    let listener = snugfit_proxy::bind(config.listen).with_context(|| {
        format!("cannot listen on {}; choose another address with --listen", config.listen)
    })?;
    let mut signals = Signals::new()?;
    let address = listener.local_addr()?;
    for upstream in &config.upstreams {
        let mode = if upstream.observe { ", only observing" } else { "" };
        say(format_args!("listening on http://{address}{} for {}{mode}", upstream.prefix, upstream.url()));
    }
    if let Some(address) = metrics {
        say(format_args!("metrics are at http://{address}/metrics"));
    }
    if !address.ip().is_loopback() {
        say("whoever can reach this address can use the proxy, and it has no TLS of its own");
    }
    let (stop, stopped) = tokio::sync::oneshot::channel();
    let impatience = async {
        signals.next().await;
        say("stopping once the calls in flight have ended; signal again to stop now");
        let _ = stop.send(());
        signals.next().await;
    };
    tokio::select! {
        cut = proxy.serve(listener, async { stopped.await.unwrap_or_default() }) => if cut > 0 {
            say(format_args!("connections cut at the end of shutdown_timeout: {cut}"));
        },
        () = impatience => {}
    }
    Ok(())
}

/// The two ways in which a process is asked to stop.
#[cfg(unix)]
struct Signals(tokio::signal::unix::Signal, tokio::signal::unix::Signal);
#[cfg(windows)]
struct Signals(tokio::signal::windows::CtrlC, tokio::signal::windows::CtrlBreak);

impl Signals {
    #[cfg(unix)]
    fn new() -> io::Result<Self> {
        use tokio::signal::unix::{SignalKind, signal};
        Ok(Self(signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?))
    }

    #[cfg(windows)]
    fn new() -> io::Result<Self> {
        Ok(Self(tokio::signal::windows::ctrl_c()?, tokio::signal::windows::ctrl_break()?))
    }

    async fn next(&mut self) {
        tokio::select! {
            _ = self.0.recv() => {}
            _ = self.1.recv() => {}
        }
    }
}
