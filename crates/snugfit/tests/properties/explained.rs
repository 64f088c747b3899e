//! An explanation agrees with the fit that it explains.

use snugfit::{ChangeKind, Fate, explain};
use unicode_width::UnicodeWidthStr;

use crate::case::for_cases;

#[test]
fn an_explanation_accounts_for_every_entry() {
    for_cases(90, |case| {
        let conversation = case.wild_conversation();
        let body = case.body(&conversation);
        let options = case.tight_options(&body);
        let explanation = explain(&body, &options).unwrap();
        let entries = &explanation.entries;
        assert!(
            entries.iter().filter_map(|entry| entry.index).enumerate().all(|(place, index)| place == index)
        );
        assert_eq!(explanation.runs().iter().map(|run| run.0.len()).sum::<usize>(), entries.len());
        assert!(explanation.to_string().lines().all(|line| line.width() <= 80), "{explanation}");

        let Some(fitted) = case.fit(&body, &options) else {
            assert!(explanation.refusal.is_some() && entries.iter().all(|entry| entry.after.is_none()));
            return false;
        };
        let sent = explain(&*fitted.body, &options).unwrap().entries;
        assert!(
            entries.iter().flat_map(|entry| &entry.after).eq(sent.iter().flat_map(|entry| &entry.before))
        );
        for entry in entries {
            assert_eq!(entry.after.is_none(), entry.fate == Fate::Dropped, "{explanation:#}");
            let changes = fitted.report.changes.iter().filter(|change| {
                change
                    .at
                    .entries
                    .zip(entry.index)
                    .is_some_and(|((start, end), at)| (start..end).contains(&at))
            });
            let kinds: Vec<_> = changes.map(|change| change.kind).collect();
            assert_eq!(kinds.is_empty(), matches!(entry.fate, Fate::Kept | Fate::Added), "{explanation:#}");
            assert_eq!(kinds.contains(&ChangeKind::DropHistory), entry.fate == Fate::Dropped);
        }
        true
    });
}
