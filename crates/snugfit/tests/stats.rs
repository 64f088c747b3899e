//! Demand, attributes and statistics, as a library's user sees them.

use serde_json::json;
use snugfit::{Attribute, Block, Options, Report, Rung, Stats, fit};
use snugfit_testkit::Rng;

fn report(budget: u64) -> Report {
    let turn = |role| json!({"role": role, "content": "word ".repeat(100)});
    let messages: Vec<_> = ["user", "assistant"].into_iter().cycle().take(21).map(turn).collect();
    let body = json!({"model": "gpt-4o", "messages": messages}).to_string();
    Report::of(&fit(&body, &Options::with_budget(budget))).unwrap().clone()
}

#[test]
fn a_report_gives_its_demand_rungs_and_attributes() {
    let mut report = report(1_000);
    assert_eq!(report.demand(), Some(report.requested as f64 / 1_000.0));
    assert_eq!(report.rungs(), [Rung::History]);
    let attribute = |report: &Report, name: &str| {
        report.attributes().into_iter().find(|(key, _)| key == name).map(|(_, value)| value)
    };
    assert_eq!(attribute(&report, "snugfit.changes"), Some(Attribute::Names(vec!["drop_history"])));
    let history = Attribute::Integer(report.blocks[Block::History].after as i64);
    assert_eq!(attribute(&report, "snugfit.blocks.history.after"), Some(history));
    report.budget = 0;
    assert_eq!((report.demand(), attribute(&report, "snugfit.demand")), (None, None));
}

#[test]
fn a_report_and_its_json_are_recorded_alike() {
    let (mut direct, mut logged) = (Stats::default(), Stats::default());
    for report in [10, 1_000, 10_000].map(report) {
        direct.record(&report);
        logged.record_json(&serde_json::to_string(&report).unwrap()).unwrap();
    }
    assert_eq!(direct.summary(), logged.summary());
    assert_eq!(direct.summary().all.statuses.len(), 3);
}

#[test]
fn percentiles_are_never_under_and_barely_over_at_any_magnitude() {
    for seed in 0..60 {
        let (mut rng, mut stats) = (Rng::with_seed(seed), Stats::default());
        let (budget, most) = (u64::MAX >> rng.u32(..64), u64::MAX >> rng.u32(..64));
        let mut sizes: Vec<u64> = (0..rng.usize(1..600)).map(|_| rng.u64(..=most)).collect();
        for requested in &sizes {
            stats.record_json(&json!({"budget": budget, "requested": requested}).to_string()).unwrap();
        }
        sizes.sort_unstable();
        let demand = stats.summary().all.demand.unwrap();
        for (percent, given) in [(50, demand.p50), (95, demand.p95), (99, demand.p99), (100, demand.max)] {
            let exact = sizes[(sizes.len() * percent).div_ceil(100) - 1] as f64 / budget as f64;
            assert!(
                (exact..=exact * 1.004).contains(&given),
                "seed {seed}: p{percent} is {given}, not {exact}"
            );
        }
    }
}

#[test]
fn models_are_bounded_and_later_kinds_are_ignored() {
    let mut stats = Stats::default();
    for model in 0..1_000 {
        let line = json!({
            "status": "new", "model": format!("\u{1b}[2J{model}"), "budget": 10, "requested": 5,
            "blocks": {"new": {"before": 5, "after": 5}}, "changes": [{"kind": "new"}], "findings": [{"kind": "new"}],
        });
        stats.record_json(&line.to_string()).unwrap();
    }
    let summary = stats.summary();
    assert_eq!((summary.all.calls, summary.models.len()), (1_000, Stats::MOST_MODELS + 1));
    assert_eq!((&*summary.models[0].model, summary.models[0].totals.calls), ("(other)", 900));
    assert_eq!(summary.all.growth.unwrap().block, None);
    assert!(!summary.to_string().contains('\u{1b}'));
}

#[test]
fn every_refusal_is_counted_and_an_unknown_status_is_mentioned() {
    let mut stats = Stats::default();
    for status in ["fitted", "overflow", "rejected", "overflown"] {
        stats.record_json(&json!({"status": status, "budget": 10, "requested": 5}).to_string()).unwrap();
    }
    let summary = stats.summary();
    assert_eq!((summary.all.calls, summary.all.ladder().last()), (4, Some(("refused", 2))));
    assert!(summary.to_string().ends_with("leaves out 1 call with no known status."), "{summary}");
}
