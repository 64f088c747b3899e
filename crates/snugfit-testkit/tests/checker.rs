//! The checker accepts what is valid and catches each kind of damage.

use snugfit_testkit::check::{self, MayCut};
use snugfit_testkit::{Conversation, Generator, Message, Part, Profile, Role, ToolResult, WIRES};

#[test]
fn generated_requests_are_valid_in_every_format() {
    for seed in 0..20 {
        let conversation = Generator::new(seed, Profile::WILD).conversation(8);
        for wire in WIRES {
            let body = wire.body(&conversation).to_string();
            assert_eq!(check::fitted(wire, &body, &body, MayCut::Nothing), Ok(()), "{} {seed}", wire.name);
        }
    }
}

fn last_result(conversation: &mut Conversation) -> &mut ToolResult {
    match conversation.messages.last_mut().map(|message| &mut message.parts[0]) {
        Some(Part::Result(result)) => result,
        other => panic!("expected a result, found {other:?}"),
    }
}

#[test]
fn damage_is_caught_in_every_format() {
    type Damage = fn(&mut Conversation);
    let damages: [(&str, Damage); 11] = [
        ("same role", |c| c.messages.insert(0, c.messages[0].clone())),
        ("answers", |c| last_result(c).id.push('x')),
        ("without a note", |c| drop(c.messages.drain(1..3))),
        ("newest exchange", |c| c.messages.truncate(5)),
        ("out of order", |c| c.messages[1..5].rotate_left(2)),
        ("changed", |c| c.system = None),
        ("blank", |c| c.messages[0] = Message::new(Role::User, vec![Part::Text(" ".into())])),
        ("task was cut", |c| c.messages[0].parts = vec![Part::Text("[snugfit: cut]".into())]),
        ("without a marker", |c| last_result(c).text = "one two".into()),
        ("altered", |c| last_result(c).text = "one [snugfit: cut] five".into()),
        ("altered", |c| last_result(c).text = "two [snugfit: cut] four".into()),
    ];
    let mut original = Generator::new(1, Profile { tool_use: 100, ..Profile::AGENT }).conversation(3);
    last_result(&mut original).text = "one two three four".into();
    for wire in WIRES {
        let verdict = |damage: Damage| {
            let mut damaged = original.clone();
            damage(&mut damaged);
            let (input, output) = (wire.body(&original).to_string(), wire.body(&damaged).to_string());
            check::fitted(wire, &input, &output, MayCut::Nothing)
        };
        assert_eq!(verdict(|c| last_result(c).text = "one [snugfit: cut] four".into()), Ok(()));
        for (expected, damage) in damages {
            let complaint = verdict(damage).expect_err(expected);
            assert!(complaint.contains(expected), "{}: expected {expected:?}, got {complaint:?}", wire.name);
        }
    }
}
