//! The subcommands, one to a file.

mod cap;
mod completions;
mod count;
mod diagnose;
mod explain;
mod fit;
mod mcp;
mod models;
mod page;
mod proxy;
mod stats;
mod window;

use crate::Exit;

#[derive(clap::Subcommand)]
pub(crate) enum Command {
    /// Fit a request into its token budget, or say what is too big
    Fit(Box<fit::Args>),
    /// Show what fills a request, and what fitting does to each message
    Explain(Box<explain::Args>),
    /// Show how near to their budgets the calls in logs of reports come, and which block grows
    Stats(stats::Args),
    /// Count the tokens in a request
    Count(count::Args),
    /// Keep the system message and the newest messages: a plain sliding window
    Window(window::Args),
    /// Tell a provider's overflow reply from its look-alikes, and read the limit in it
    Diagnose(diagnose::Args),
    /// Pass a command's output on within a token budget, and keep all of it for `page`
    Cap(cap::Args),
    /// Read or search an output that was capped
    Page(page::Args),
    /// Show a model's limits and where they come from, or list the models that are known
    Models(models::Args),
    /// Fit every call to a provider, for any client: change only its base URL
    Proxy(Box<proxy::Args>),
    /// Wrap a stdio MCP server: cap its tool results, and offer read_more for the rest
    Mcp(mcp::Args),
    /// Print the script that completes snugfit's commands and flags in a shell
    Completions(completions::Args),
}

impl Command {
    pub fn run(self) -> anyhow::Result<Exit> {
        match self {
            Self::Fit(args) => fit::run(*args),
            Self::Explain(args) => explain::run(*args),
            Self::Stats(args) => stats::run(args),
            Self::Completions(args) => completions::run(args),
            Self::Count(args) => count::run(args),
            Self::Window(args) => window::run(args),
            Self::Diagnose(args) => diagnose::run(args),
            Self::Cap(args) => cap::run(args),
            Self::Page(args) => page::run(args),
            Self::Proxy(args) => proxy::run(*args),
            Self::Models(args) => models::run(args),
            Self::Mcp(args) => mcp::run(args),
        }
    }
}
