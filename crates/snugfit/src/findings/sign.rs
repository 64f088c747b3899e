//! The kinds of evidence, and their wording. They hold figures only, so none can quote a message.

use std::fmt;

use crate::marker::{Counted, Thousands};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Sign {
    Truncated,
    TooLarge,
    MoreFollows,
    /// A member such as `has_more`, under its usual name.
    Flag(&'static str),
    NextPage,
    Unfinished,
    Pages {
        last: u64,
        of: u64,
    },
    BelowTotal {
        rows: u64,
        total: u64,
    },
    BelowExpected {
        rows: u64,
        total: u64,
    },
    AtLimit(u64),
    RoundRows(u64),
    RoundSize(u64, &'static str),
}

impl Sign {
    /// Whether fetching the next page makes up for it.
    pub fn is_paging(self) -> bool {
        !matches!(self, Self::Unfinished | Self::RoundSize(..) | Self::BelowExpected { .. })
    }
}

impl fmt::Display for Sign {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let counted = |rows| Counted(rows, "row");
        match *self {
            Self::Truncated => f.write_str("it has a notice that output was cut"),
            Self::TooLarge => f.write_str("it has a notice that the output was too large to return"),
            Self::MoreFollows => f.write_str("it has a notice that there is more than it shows"),
            Self::Flag(name) => write!(f, "{name} is true"),
            Self::NextPage => f.write_str("it points to a next page"),
            Self::Unfinished => f.write_str("it stops in the middle of a value"),
            Self::Pages { last, of } => {
                write!(f, "it stops at page {} of {}", Thousands(last), Thousands(of))
            }
            Self::BelowTotal { rows, total } => {
                write!(f, "it has {} of a stated {}", counted(rows), Thousands(total))
            }
            Self::BelowExpected { rows, total } => {
                write!(f, "it has {} of an expected {}", counted(rows), Thousands(total))
            }
            Self::AtLimit(rows) => write!(f, "it has {}, exactly the limit in its call", counted(rows)),
            Self::RoundRows(rows) => write!(f, "it has exactly {}, a common cap", counted(rows)),
            Self::RoundSize(size, unit) => write!(f, "it breaks off at exactly {}", Counted(size, unit)),
        }
    }
}
