//! Prints a request of each shape, as lines of `{"shape": …, "request": …, "next": …}`, where `next` is
//! the request with one more turn. The arguments are a format, a size in bytes and a seed.

use serde_json::json;
use snugfit_testkit::{Generator, Profile, SHAPES, wire};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let [format, bytes, seed] = &arguments[..] else { return Err("usage: shapes FORMAT BYTES SEED".into()) };
    let (wire, bytes, seed) = (wire(format), bytes.parse()?, seed.parse()?);
    for shape in SHAPES {
        let request = wire.body(&shape.conversation(seed, bytes));
        let mut next = request.clone();
        wire.append(&mut next, &Generator::new(seed, Profile::CHAT).turn());
        println!("{}", json!({"shape": shape.name, "request": request, "next": next}));
    }
    Ok(())
}
