//! The two charts of the statistics page, as SVG.

use jiff::{SignedDuration, Timestamp};
use maud::{Html, html};
use snugfit::readable::{Counted, Percent, Thousands};
use snugfit::{Distribution, Percentiles};

use crate::trend::{Period, Trend};

const LEFT: f64 = 44.0;
const RIGHT: f64 = 444.0;
const TOP: f64 = 22.0;
const BOTTOM: f64 = 196.0;
/// The demand from which on calls share the last bar.
const LAST_BAR: f64 = 1.25;
const BARS: usize = 51;

fn x(share: f64) -> f64 {
    (10.0 * (LEFT + share * (RIGHT - LEFT))).round() / 10.0
}

fn y(share: f64) -> f64 {
    (10.0 * (BOTTOM - share * (BOTTOM - TOP))).round() / 10.0
}

fn chart(description: &str, content: Html) -> Html {
    html! { svg viewBox="0 0 480 220" role="img" aria-label=(description) { (content) } }
}

fn grid_line(share: f64, label: &str) -> Html {
    html! {
        line.grid x1=(LEFT) x2=(RIGHT) y1=(y(share)) y2=(y(share)) {}
        text x=(LEFT - 6.0) y=(y(share) + 4.0) text-anchor="end" { (label) }
    }
}

fn tick(share: f64, label: &str) -> Html {
    html! { text x=(x(share)) y=(BOTTOM + 17.0) text-anchor="middle" { (label) } }
}

/// Heights are logarithmic, since the few calls in the tail are the ones that matter.
pub(super) fn histogram(distribution: &Distribution, demand: Percentiles) -> Html {
    let step = LAST_BAR / (BARS - 1) as f64;
    let mut bars = [0_u64; BARS];
    for (demand, calls) in distribution.buckets() {
        // A call that exactly fills its budget belongs to the bar below it.
        bars[((demand / step).ceil() as usize).clamp(1, BARS) - 1] += calls;
    }
    let decades = bars.iter().max().and_then(|most| most.checked_ilog10()).unwrap_or(0) + 1;
    // A single call still needs a height.
    let height = |calls: u64| ((calls as f64).log10() + 0.3) / (f64::from(decades) + 0.3);
    let across = |demand: f64| (demand / step).min(BARS as f64 - 0.5) / BARS as f64;
    let content = html! {
        @for decade in 0..=decades {
            @let suffix = ["", "k", "M", "G"].get(decade as usize / 3).unwrap_or(&"T");
            (grid_line(height(10_u64.pow(decade)), &format!("{}{suffix}", 10_u64.pow(decade % 3))))
        }
        @for (index, &calls) in bars.iter().enumerate().filter(|(_, calls)| **calls > 0) {
            @let from = index as f64 * step;
            @let top = y(height(calls));
            rect.near[from > 0.799].over[from > 0.999] x=(x(across(from))) y=(top) width="6.8" height=(format!("{:.1}", BOTTOM - top)) {
                title {
                    (Counted(calls, "call")) " above " (Percent(from))
                    @if index + 1 < BARS { ", up to " (Percent(from + step)) }
                }
            }
        }
        @for percent in [0, 25, 50, 75, 100] { (tick(across(f64::from(percent) / 100.0), &format!("{percent}%"))) }
        (tick(across(f64::INFINITY), &format!(">{}%", 100.0 * LAST_BAR)))
        @for (name, demand, side) in [("p50\u{a0}", demand.p50, "end"), ("\u{a0}p99", demand.p99, "start")] {
            line.mark x1=(x(across(demand))) x2=(x(across(demand))) y1=(TOP - 14.0) y2=(BOTTOM) {}
            text.strong x=(x(across(demand))) y=(TOP - 6.0) text-anchor=(side) { (name) }
        }
    };
    html! {
        (chart("Calls by their demand", content))
        p.muted { "Calls by demand, on a logarithmic scale." }
    }
}

pub(super) fn trend(trend: &Trend) -> Html {
    let (length, periods) = trend.periods();
    let (Some(first), Some(last)) = (periods.first(), periods.last()) else { return html! {} };
    let highest = periods.iter().map(|period| period.demand.p99).fold(1.0, f64::max);
    // Five steps reach the top, and each is a quarter of the budget times a power of two.
    let step = (highest / 1.25).log2().ceil().exp2() / 4.0;
    let top = 5.0 * step;
    let across = |start: i64| match last.start - first.start {
        0 => 0.5,
        span => (start - first.start) as f64 / span as f64,
    };
    let label = |start: i64| match Timestamp::from_second(start) {
        Ok(time) if trend.is_by_time() => {
            let format = match length {
                ..60 => "%H:%M:%S",
                60..86_400 => "%b %-d %H:%M",
                _ => "%Y-%m-%d",
            };
            time.strftime(format).to_string()
        }
        _ => Thousands(start.max(0) as u64 + 1).to_string(),
    };
    let line = |name: &str, of: fn(&Percentiles) -> f64| {
        let point = |period: &Period| (x(across(period.start)), y(of(&period.demand) / top));
        // A period with no calls breaks the line.
        let stretches = periods.chunk_by(|a, b| b.start - a.start == length);
        html! { g class=(name) {
            @for stretch in stretches {
                polyline points=(stretch.iter().map(point).map(|(x, y)| format!("{x},{y} ")).collect::<String>()) {}
            }
            @for period in &periods {
                circle cx=(point(period).0) cy=(point(period).1) r="2" {
                    title { (name) " from " (label(period.start)) ": " (Percent(of(&period.demand))) }
                }
            }
        } }
    };
    let middle = first.start + (last.start - first.start) / length / 2 * length;
    let content = html! {
        @for index in 0..=5 {
            (grid_line(f64::from(index) / 5.0, &format!("{}%", Thousands((100.0 * step * f64::from(index)) as u64))))
        }
        line.mark x1=(LEFT) x2=(RIGHT) y1=(y(1.0 / top)) y2=(y(1.0 / top)) {}
        text.strong x=(LEFT + 4.0) y=(y(1.0 / top) - 5.0) { "budget" }
        @for start in std::collections::BTreeSet::from([first.start, middle, last.start]) { (tick(across(start), &label(start))) }
        (line("p50", |demand| demand.p50)) (line("p95", |demand| demand.p95)) (line("p99", |demand| demand.p99))
    };
    html! {
        (chart("Percentiles of demand through the log", content))
        p.muted.legend {
            @for name in ["p50", "p95", "p99"] { i class=(name) {} (name) }
            @if trend.is_by_time() {
                ", for every " (format!("{:#}", SignedDuration::from_secs(length))) ". Times are UTC."
            } @else {
                ", for every " (Counted(length as u64, "call")) ", by position in the log."
            }
        }
    }
}
