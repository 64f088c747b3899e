//! Prints generated requests in every format, as lines of `{"format": …, "request": …}`.
//! They keep to what the official SDKs' types allow.

use serde_json::json;
use snugfit_testkit::{Generator, Profile, Role, WIRES};

fn main() {
    for seed in 0..30 {
        let mut conversation = Generator::new(seed, Profile::WILD).conversation(12);
        for message in &mut conversation.messages {
            message.unknown_field = false;
            // Responses takes an assistant's blocks only with the ids that it gave them.
            if message.role == Role::Assistant {
                (message.as_blocks, message.cached) = (false, false);
            }
        }
        for wire in WIRES {
            let mut request = wire.body(&conversation);
            request.as_object_mut().expect("an object").retain(|_, value| !value.is_null());
            println!("{}", json!({"format": wire.name, "request": request}));
        }
    }
}
