//! `snugfit stats`.

use std::path::PathBuf;

use anyhow::{Context, Result, bail};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use serde::Serialize;
use serde::de::IgnoredAny;
use snugfit::{Invalid, InvalidKind, MAX_BODY_BYTES, Stats, StatsSummary};

use crate::input::Input;
use crate::output::{Output, unless_failed};
use crate::trend::Trend;
use crate::{Exit, html};

#[derive(clap::Args)]
#[command(after_help = "Exit status: 0 done, 1 above --fail-above, 2 bad input or usage.")]
pub(crate) struct Args {
    /// Reports as JSON Lines, from `fit --report` or the proxy [default: standard input]
    #[arg(value_name = "LOG", default_value = "-", hide_default_value = true)]
    logs: Vec<PathBuf>,
    /// Exit with 1 if the 99th percentile of requested / budget is above this, as in 0.9
    #[arg(long, value_name = "X", value_parser = ratio)]
    fail_above: Option<f64>,
    /// Print the figures as one JSON object
    #[arg(long)]
    json: bool,
    /// Also write a page with the distribution and its trend
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,
}

/// Takes `90%` too. A bare `90` is refused, since a check against it would hardly ever fail.
fn ratio(text: &str) -> Result<f64, &'static str> {
    let ratio = match text.strip_suffix('%') {
        Some(percent) => percent.parse().ok().map(|percent: f64| percent / 100.0),
        None => text.parse().ok().filter(|&ratio| ratio <= 10.0),
    };
    let ratio = ratio.filter(|ratio| ratio.is_finite() && *ratio >= 0.0);
    ratio.ok_or("expected a ratio from 0 to 10, such as 0.9, or a percentage, such as 90%")
}

#[derive(Serialize)]
struct Figures<'a> {
    #[serde(flatten)]
    summary: &'a StatsSummary,
    torn_lines: u64,
}

pub(crate) fn run(args: Args) -> Result<Exit> {
    let mut reading = Reading {
        stats: Stats::default(),
        trend: args.html.is_some().then(Trend::default),
        progress: progress_bar(&args.logs)?,
        notices: Vec::new(),
        torn_lines: 0,
    };
    for path in &args.logs {
        let input = Input::open(Some(path).filter(|path| *path != "-").map(PathBuf::as_path))?;
        html::check_target(args.html.as_deref(), &input)?;
        reading.read(input)?;
    }
    let Reading { stats, trend, progress, notices, torn_lines } = reading;
    progress.finish_and_clear();

    let (summary, mut output) = (stats.summary(), Output::new());
    if let Some((path, trend)) = args.html.as_ref().zip(trend) {
        html::write(path, html::stats::page(&summary, &stats.distribution(), &trend, &notices))?;
    }
    let written = if args.json {
        output.json_line(&Figures { summary: &summary, torn_lines })
    } else {
        output.line(&summary)
    };
    let written = written.and_then(|()| output.flush());
    notices.iter().for_each(|notice| output.say(format_args!("snugfit: {notice}")));
    let exit = match (args.fail_above, summary.all.demand) {
        (Some(_), None) => bail!("--fail-above has nothing to check: no report has a known budget"),
        (Some(limit), Some(demand)) if demand.p99 > limit => {
            output
                .say(format_args!("snugfit: the p99 of demand is {:.4}, which is above {limit}", demand.p99));
            Exit::DoesNotFit
        }
        _ => Exit::Done,
    };
    unless_failed(written, exit)
}

/// It draws only if standard error is a terminal. Pipes have no length, so they get a count.
fn progress_bar(logs: &[PathBuf]) -> Result<ProgressBar> {
    let length = |path: &PathBuf| path.metadata().ok().filter(|file| file.is_file()).map(|file| file.len());
    let (bar, template) = match logs.iter().map(length).sum() {
        Some(bytes) => (ProgressBar::new(bytes), "[{bar:30}] {bytes} of {total_bytes}, {eta} left"),
        None => (ProgressBar::no_length(), "{bytes} read"),
    };
    let style = ProgressStyle::with_template(template)?.progress_chars("#>-");
    Ok(bar.with_style(style).with_finish(ProgressFinish::AndClear))
}

struct Reading {
    stats: Stats,
    trend: Option<Trend>,
    progress: ProgressBar,
    notices: Vec<String>,
    torn_lines: u64,
}

impl Reading {
    fn read(&mut self, mut input: Input) -> Result<()> {
        /// The bar reads the clock at each step, which is too slow for every line.
        const BYTES_PER_STEP: u64 = 1 << 18;

        let name = input.name().to_owned();
        let place = |number| format!("{name}, line {number}");
        let (mut buffer, mut unshown, mut reports) = (Vec::new(), 0, 0_u64);
        let mut torn: Option<(u64, Invalid)> = None;
        for number in 1_u64.. {
            let Some(line) = input.read_line(&mut buffer)? else { break };
            unshown += line.len() as u64 + 1;
            if unshown >= BYTES_PER_STEP {
                self.progress.inc(std::mem::take(&mut unshown));
            }
            if line.len() > MAX_BODY_BYTES {
                bail!("{}: longer than {} MiB", place(number), MAX_BODY_BYTES >> 20);
            }
            if line.trim_ascii().is_empty() {
                continue;
            }
            if let Some((number, invalid)) = torn {
                bail!("{}: {invalid}; a log has one whole report on each line", place(number));
            }
            match self.stats.record_json(line) {
                Ok(call) => {
                    self.trend
                        .iter_mut()
                        .try_for_each(|trend| trend.record(&call))
                        .with_context(|| place(number))?;
                    reports += 1;
                }
                Err(invalid) if is_torn(line, &invalid) => torn = Some((number, invalid)),
                Err(invalid) => bail!("{}: {invalid}", place(number)),
            }
        }
        self.progress.inc(unshown);
        if let Some((number, _)) = torn {
            self.torn_lines += 1;
            self.notices.push(format!("{}: the last line is torn, and is left out", place(number)));
        }
        if reports == 0 {
            self.notices.push(format!("{name} has no reports"));
        }
        Ok(())
    }
}

/// Whether `line` could be the start of a report, as a writer that is killed or still busy leaves it.
fn is_torn(line: &[u8], invalid: &Invalid) -> bool {
    // A cut inside a number, as in `0.`, is a fault in the last byte and not an early end.
    let stops_short = |json| serde_json::from_slice::<IgnoredAny>(json).is_err_and(|error| error.is_eof());
    invalid.kind == InvalidKind::Syntax
        && line.starts_with(b"{")
        && (stops_short(line) || stops_short(&[line, b"0"].concat()))
}
