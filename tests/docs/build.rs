//! Lists the pages, so that a new one is tested without being registered.

use std::error::Error;
use std::path::{Path, PathBuf};
use std::{env, fs};

fn main() -> Result<(), Box<dyn Error>> {
    let root = Path::new(&env::var("CARGO_MANIFEST_DIR")?).join("../..");
    let out = PathBuf::from(env::var("OUT_DIR")?);
    let mut pages = vec![root.join("README.md")];
    for entry in fs::read_dir(root.join("docs"))? {
        pages.push(entry?.path());
    }
    let module = |page: &PathBuf| {
        let name = page.file_name()?.to_str()?.strip_suffix(".md")?.to_lowercase().replace('-', "_");
        Some(format!("#[doc = include_str!({page:?})] mod r#{name} {{}}\n"))
    };
    fs::write(out.join("pages.rs"), pages.iter().filter_map(module).collect::<String>())?;

    println!("cargo::rerun-if-changed=../../docs");
    // Examples that open the user's store get this one.
    println!("cargo::rustc-env=SNUGFIT_STORE={}", out.join("store.sqlite").display());
    Ok(())
}
