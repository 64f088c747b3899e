//! Flags for the ladder's settings.

use clap::builder::{PossibleValuesParser, TypedValueParser};
use snugfit::{Policy, Rung};

/// How far snugfit may go, and how it shares out the budget.
#[derive(clap::Args)]
#[command(next_help_heading = "Policy")]
pub(crate) struct PolicyFlags {
    /// The last rung to try before refusing
    #[arg(long, value_name = "RUNG", value_parser = rung_parser(), default_value_t = Policy::default().stop_after)]
    stop_after: Rung,
    /// The share of the room that one step's results may take
    #[arg(long, value_name = "S", value_parser = share, default_value_t = Policy::default().result_share)]
    result_share: f64,
    /// The share of the room that the history is cut down to
    #[arg(long, value_name = "S", value_parser = share, default_value_t = Policy::default().history_share)]
    history_share: f64,
    /// The share of the room for the user's earlier messages in the note
    #[arg(long, value_name = "S", value_parser = share, default_value_t = Policy::default().quote_share)]
    quote_share: f64,
    /// The share of the budget that a long history cannot take from passages
    #[arg(long, value_name = "S", value_parser = share, default_value_t = Policy::default().passage_reserve)]
    passage_reserve: f64,
    /// Tools whose results never become stubs, as in plan,notes
    #[arg(long, value_name = "TOOL", value_delimiter = ',')]
    never_clear: Vec<String>,
    /// Let a system message in mid-history go with its step
    #[arg(long)]
    drop_reminders: bool,
    /// The slot for a summary [default: a tenth of the budget, up to 2000]
    #[arg(long, value_name = "N")]
    summary_tokens: Option<u64>,
}

impl From<PolicyFlags> for Policy {
    fn from(flags: PolicyFlags) -> Self {
        Self {
            stop_after: flags.stop_after,
            result_share: flags.result_share,
            history_share: flags.history_share,
            quote_share: flags.quote_share,
            passage_reserve: flags.passage_reserve,
            never_clear: flags.never_clear,
            drop_reminders: flags.drop_reminders,
            summary_tokens: flags.summary_tokens,
        }
    }
}

fn rung_parser() -> impl TypedValueParser<Value = Rung> {
    PossibleValuesParser::new(Rung::ALL.iter().map(|rung| rung.name()))
        .try_map(|name| serde_json::from_value::<Rung>(name.into()))
}

fn share(text: &str) -> Result<f64, &'static str> {
    text.parse().ok().filter(|share| (0.0..=1.0).contains(share)).ok_or("expected a share from 0 to 1")
}
