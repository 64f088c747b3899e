//! Runs a property over seeds and formats.

use std::panic::{AssertUnwindSafe, catch_unwind};

use snugfit::{ChangeKind, Count, Error, Fitted, Format, Options};
use snugfit_testkit::check::{self, MayCut};
use snugfit_testkit::{Conversation, Generator, Profile, Rng, Wire, wire};

/// One seed in one format.
pub struct Case {
    pub seed: u64,
    pub rng: Rng,
    pub wire: &'static Wire,
    format: Format,
}

/// Runs `property` on `seeds` seeds, which take the formats in turn so that more formats cost no more
/// time. It returns whether the case put the property to the test, and at least a third must.
pub fn for_cases(seeds: u64, property: impl Fn(&mut Case) -> bool) {
    for_cases_in(Format::ALL, seeds, property);
}

pub fn for_cases_in(formats: &[Format], seeds: u64, property: impl Fn(&mut Case) -> bool) {
    let setting = |name| std::env::var(name).ok().map(|value| value.parse::<u64>().expect("a number"));
    let run = |seed: u64| {
        let format = formats[seed as usize % formats.len()];
        let mut case = Case { seed, rng: Rng::with_seed(!seed), wire: wire(format.name()), format };
        catch_unwind(AssertUnwindSafe(|| property(&mut case)))
            .unwrap_or_else(|_| panic!("failed in {format} with SNUGFIT_SEED={seed}"))
    };
    if let Some(seed) = setting("SNUGFIT_SEED") {
        run(seed);
        return;
    }
    let seeds = seeds.max(formats.len() as u64) * setting("SNUGFIT_CASES").unwrap_or(1);
    let tested = (0..seeds).filter(|&seed| run(seed)).count() as u64;
    assert!(tested * 3 >= seeds, "only {tested} of {seeds} cases put the property to the test");
}

impl Case {
    pub fn wild_conversation(&mut self) -> Conversation {
        Generator::new(self.seed, Profile::WILD).conversation(self.rng.u32(..20) as usize)
    }

    /// Compact or indented, so that a body that was parsed and written again would show.
    pub fn body(&mut self, conversation: &Conversation) -> String {
        let body = self.wire.body(conversation);
        if self.rng.bool() { body.to_string() } else { format!(" {body:#}\n") }
    }

    pub fn options(&self, budget: u64) -> Options {
        Options {
            format: Some(self.format),
            model: Some(self.wire.model.into()),
            ..Options::with_budget(budget)
        }
    }

    /// A budget from just under the body's size down to a small part of it.
    pub fn tight_options(&mut self, body: &str) -> Options {
        let size = self.count(body).at_most;
        let most = (size >> self.rng.u32(..3)).max(2);
        let budget = self.rng.u64(most / 2..most);
        Options { cut_user_input: self.rng.u32(..4) == 0, ..self.options(budget) }
    }

    pub fn count(&self, body: &str) -> Count {
        snugfit::count(body, &Options { budget: None, ..self.options(1) }).expect("a valid body")
    }

    /// Fits a valid body. `None` is an overflow.
    pub fn fit<'a>(&self, body: &'a str, options: &Options) -> Option<Fitted<'a>> {
        match snugfit::fit(body, options) {
            Ok(fitted) => Some(fitted),
            Err(Error::Overflow(_)) => None,
            Err(error) => panic!("a valid body was rejected: {error}"),
        }
    }

    /// Asserts the promise: the output obeys the rules, and is within budget when counted afresh.
    pub fn assert_sound(&self, body: &str, options: &Options, fitted: &Fitted) {
        let report = &fitted.report;
        let may_cut = match report.changes.iter().any(|change| change.kind == ChangeKind::ShortenUserInput) {
            false => MayCut::Nothing,
            true if options.cut_user_input => MayCut::TaskAndLatest,
            true => MayCut::Task,
        };
        if let Err(broken) = check::fitted(self.wire, body, &fitted.body, may_cut) {
            panic!("{broken}\n{report}");
        }
        let at_most = self.count(&fitted.body).at_most;
        assert!(Some(at_most) <= options.budget, "{at_most} tokens is over the budget\n{report}");
    }
}
