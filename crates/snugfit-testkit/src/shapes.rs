//! Conversations that each stress one part of a fit, for benchmarks.

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::json;

use crate::text::Writer;
use crate::{Call, Conversation, Generator, Message, Part, Profile, Role, Tool, ToolResult};

/// A kind of conversation.
pub struct Shape {
    /// What it is called in tables and file names.
    pub name: &'static str,
    fill: fn(&mut Writer, &mut Conversation, usize),
}

/// Every shape.
pub const SHAPES: [Shape; 7] = [
    Shape { name: "agent", fill: agent },
    Shape { name: "cjk", fill: |writer, run, bytes| results(writer, run, bytes, 2_000, Writer::cjk) },
    Shape { name: "base64", fill: |writer, run, bytes| results(writer, run, bytes, bytes / 4, Writer::blob) },
    Shape { name: "huge-json", fill: huge_json },
    Shape { name: "tiny-messages", fill: tiny_messages },
    Shape { name: "200-tools", fill: many_tools },
    Shape { name: "images", fill: images },
];

impl Shape {
    /// A conversation whose history holds about `bytes` of content.
    pub fn conversation(&self, seed: u64, bytes: usize) -> Conversation {
        let mut conversation = Generator::new(seed, Profile::AGENT).conversation(0);
        (self.fill)(&mut Writer::new(seed), &mut conversation, bytes);
        conversation
    }
}

fn agent(writer: &mut Writer, run: &mut Conversation, bytes: usize) {
    results(writer, run, bytes, 1_500, |writer, bytes| match writer.rng.u32(..4) {
        0 => writer.prose(bytes),
        1 => writer.code(bytes),
        2 => writer.log(bytes),
        _ => writer.json(bytes, "rows"),
    });
}

fn huge_json(writer: &mut Writer, run: &mut Conversation, bytes: usize) {
    results(writer, run, bytes, bytes, |writer, bytes| json!({"items": writer.rows(bytes)}).to_string());
}

fn results(
    writer: &mut Writer,
    run: &mut Conversation,
    bytes: usize,
    each: usize,
    text: fn(&mut Writer, usize) -> String,
) {
    for _ in 0..bytes.div_ceil(each) {
        let (id, name) = (format!("call_{}", writer.blob(12)), run.tools[0].name.clone());
        let call = Call { id: id.clone(), name: name.clone(), arguments: json!({"query": writer.prose(10)}) };
        let result = ToolResult { id, name, text: text(writer, each), images: Vec::new() };
        run.messages.push(Message::new(Role::Assistant, vec![Part::Call(call)]));
        run.messages.push(Message::new(Role::User, vec![Part::Result(result)]));
    }
}

fn tiny_messages(writer: &mut Writer, run: &mut Conversation, bytes: usize) {
    for role in [Role::Assistant, Role::User].repeat(bytes / 80) {
        run.messages.push(Message::new(role, vec![Part::Text(writer.words(1, 4))]));
    }
}

fn many_tools(writer: &mut Writer, run: &mut Conversation, bytes: usize) {
    for index in run.tools.len()..200 {
        let property = |writer: &mut Writer| json!({"type": "string", "description": writer.prose(40)});
        let properties: serde_json::Map<_, _> = (0..4).map(|_| (writer.name(), property(writer))).collect();
        run.tools.push(Tool {
            name: format!("{}_{index}", writer.name()),
            description: writer.prose(150),
            schema: json!({"type": "object", "properties": properties}),
        });
    }
    agent(writer, run, bytes);
}

fn images(writer: &mut Writer, run: &mut Conversation, bytes: usize) {
    const COUNT: usize = 16;
    for _ in 0..COUNT {
        let mut png = BASE64_STANDARD.decode(writer.png()).expect("it was just encoded");
        png.extend((0..bytes / COUNT * 3 / 4).map(|_| writer.rng.u8(..)));
        let shown = vec![Part::Text(writer.prose(40)), Part::Image(BASE64_STANDARD.encode(png))];
        run.messages.push(Message::new(Role::Assistant, vec![Part::Text(writer.prose(200))]));
        run.messages.push(Message::new(Role::User, shown));
    }
}
