//! Fitting with a store attached.

use std::collections::HashSet;

use serde_json::json;
use snugfit::Options;
use snugfit::output::Handle;
use snugfit_testkit::Tool;

use crate::case::for_cases;

#[test]
fn the_outputs_to_keep_are_those_that_markers_name() {
    for_cases(60, |case| {
        let mut conversation = case.wild_conversation();
        let schema = json!({"type": "object"});
        conversation.tools.push(Tool {
            name: "mcp__a__read_more".into(),
            description: "Reads.".into(),
            schema,
        });
        let body = case.body(&conversation);
        let options = Options { has_store: true, ..case.tight_options(&body) };
        let Some(fitted) = case.fit(&body, &options) else { return false };
        case.assert_sound(&body, &options, &fitted);
        let named: HashSet<Handle> =
            fitted.body.split("handle out_").skip(1).map(|rest| rest[..20].parse().unwrap()).collect();
        let listed: HashSet<Handle> = fitted.outputs.iter().map(|output| output.handle).collect();
        assert!(named.is_subset(&listed));
        for output in &fitted.outputs {
            assert_eq!(Handle::of(output.text().unwrap().as_bytes()), output.handle);
        }
        let without = case.fit(&body, &Options { has_store: false, ..options });
        assert!(
            without.is_none_or(|fitted| !fitted.body.contains("handle out_") && fitted.outputs.is_empty())
        );
        !named.is_empty()
    });
}
