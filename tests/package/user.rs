//! A user of the core crate alone: fits the request on standard input.

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let body = std::io::read_to_string(std::io::stdin())?;
    print!("{}", snugfit::fit(&body, &snugfit::Options::with_budget(32_000))?.body);
    Ok(())
}
