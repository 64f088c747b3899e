//! Calls as Prometheus counters and histograms.

use std::collections::HashMap;
use std::fmt;

use prometheus_client::encoding::text::encode;
use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::histogram::{Histogram, exponential_buckets};
use prometheus_client::registry::Registry;
use snugfit::{FindingKind, Report, Status};

use super::Losses;
use super::names::{Names, OTHER};
use crate::{FinishedCall, Observer, Upstream};

/// Quantiles are interpolated within a bucket, so these are narrowest where a call starts to be cut.
const DEMAND: &[f64] = &[
    0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.75, 0.8, 0.85, 0.875, 0.9, 0.92, 0.94, 0.95, 0.96, 0.97, 0.98,
    0.99, 1.0, 1.02, 1.05, 1.1, 1.25, 1.5, 2.0, 4.0, 10.0,
];

type Sign = fn(&Report) -> bool;
type Labels = Vec<(&'static str, String)>;
type Counters = Family<Labels, Counter>;
type Histograms = Family<Labels, Histogram, fn() -> Histogram>;

/// The ways in which a window lets a caller down, and how each shows in a report.
const INCIDENTS: [(&str, Sign); 4] = [
    ("overflow", |report| report.status == Status::Overflow),
    // A refusal that led to a retry did not reach the client.
    ("overflow_upstream", |report| {
        !report.status.is_refusal() && found(report, FindingKind::RefusedUpstream) > report.retries.into()
    }),
    ("truncated_upstream", |report| found(report, FindingKind::TruncatedUpstream) > 0),
    ("reply_cut_at_window", |report| found(report, FindingKind::ReplyCutAtWindow) > 0),
];

fn found(report: &Report, kind: FindingKind) -> usize {
    report.findings.iter().filter(|finding| finding.kind == kind).count()
}

/// An [`Observer`] that counts. It prints as OpenMetrics text, which it can also [`serve`](Self::serve).
pub struct Metrics {
    registry: Registry,
    names: HashMap<String, Names>,
    calls: Counters,
    demand: Histograms,
    sent: Histograms,
    blocks: Counters,
    rungs: Counters,
    findings: Counters,
    retries: Counters,
    incidents: Counters,
    fitting: Histograms,
    lost: Counters,
}

impl Metrics {
    /// The metrics of a proxy with these upstreams.
    pub fn new(upstreams: &[Upstream]) -> Self {
        let mut registry = Registry::with_prefix("snugfit");
        let mut histograms = |name: &str, help: &str, new: fn() -> Histogram| {
            let family = Histograms::new_with_constructor(new);
            registry.register(name, help, family.clone());
            family
        };
        let demand = histograms("demand_ratio", "Tokens requested, over the budget", || {
            Histogram::new(DEMAND.iter().copied())
        });
        let sent = histograms("sent_tokens", "Tokens in a request as it left", || {
            Histogram::new(exponential_buckets(256.0, 2.0, 14))
        });
        let fitting = histograms("fitting_seconds", "Time spent on fitting a call", || {
            Histogram::new(exponential_buckets(0.000_25, 4.0, 10))
        });
        let mut counters = |name: &str, help: &str| {
            let family = Counters::default();
            registry.register(name, help, family.clone());
            family
        };
        let mut metrics = Self {
            calls: counters("calls", "Calls to models that have ended"),
            blocks: counters("block_tokens", "Tokens by block, as requested and as sent"),
            rungs: counters("rungs", "Calls in which a rung cut something"),
            findings: counters("findings", "Calls with a finding of this kind"),
            retries: counters("retries", "Requests that were sent again after a refusal"),
            incidents: counters("incidents", "Calls that were refused or truncated for their size"),
            lost: counters("lost_records", "Lines and spans that were left out"),
            demand,
            sent,
            fitting,
            registry,
            names: HashMap::new(),
        };
        for upstream in upstreams {
            let url = upstream.url();
            metrics.names.entry(url.into()).or_default().upstreams.push(upstream.clone());
            // Prometheus sees no increase in a series that is born at 1, so these start at 0.
            INCIDENTS.iter().for_each(|(kind, _)| metrics.count_incidents(url, kind, 0));
        }
        metrics
    }

    /// The counter behind `snugfit_lost_records_total` for this `output`.
    pub fn losses(&self, output: &'static str) -> Losses {
        Losses(self.lost.get_or_create_owned(&vec![("output", output.into())]))
    }

    fn count_incidents(&self, upstream: &str, kind: &str, count: u64) {
        self.incidents
            .get_or_create(&vec![("upstream", upstream.into()), ("kind", kind.into())])
            .inc_by(count);
    }
}

impl Observer for Metrics {
    fn finished(&self, call: &FinishedCall<'_>) {
        let model = call.report.and_then(|report| report.model.as_deref()).zip(self.names.get(call.upstream));
        let model = model.map_or_else(|| OTHER.into(), |(model, names)| names.label(model));
        let labels: Labels = vec![("upstream", call.upstream.into()), ("model", model)];
        let add = |family: &Counters, more: &[(&'static str, &str)], count: u64| {
            let more = more.iter().map(|&(name, value)| (name, value.into()));
            family.get_or_create(&labels.iter().cloned().chain(more).collect()).inc_by(count);
        };
        let status = call.report.map_or("unread", |report| report.status.name());
        add(&self.calls, &[("status", status), ("ending", call.ending.name())], 1);
        let Some(report) = call.report else { return };

        if let Some(demand) = report.demand() {
            self.demand.get_or_create(&labels).observe(demand);
        }
        let was_sent = !report.status.is_refusal();
        if was_sent {
            self.sent.get_or_create(&labels).observe(report.tokens as f64);
        }
        for (block, size) in report.blocks.iter() {
            add(&self.blocks, &[("block", block.name()), ("stage", "requested")], size.before);
            if was_sent {
                add(&self.blocks, &[("block", block.name()), ("stage", "sent")], size.after);
            }
        }
        for rung in report.rungs() {
            add(&self.rungs, &[("rung", rung.name())], 1);
        }
        for kind in FindingKind::ALL.iter().filter(|&&kind| found(report, kind) > 0) {
            add(&self.findings, &[("kind", kind.name())], 1);
        }
        add(&self.retries, &[], report.retries.into());
        for (kind, _) in INCIDENTS.iter().filter(|(_, shows_in)| shows_in(report)) {
            self.count_incidents(call.upstream, kind, 1);
        }
        self.fitting.get_or_create(&labels[..1].to_vec()).observe(call.fitting.as_secs_f64());
    }
}

impl fmt::Display for Metrics {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        encode(f, &self.registry)
    }
}
