use crate::{SMALL, feed, run, snugfit};

#[test]
fn the_manuals_example_is_what_is_printed() {
    let shown = run("models openai/gpt-5-2025-08-07", "");
    assert!(shown.stdout.contains("272,000"));
    assert!(include_str!("../../../../docs/models.md").contains(&shown.stdout), "{}", shown.stdout);
}

#[test]
fn models_are_shown_and_listed() {
    assert_eq!(run("models --json gpt-4", "").json()["tokenizer"], "cl100k_base");
    assert!(
        run("models", "").stdout.lines().any(|line| line.starts_with("gpt-4o ") && line.contains("128000"))
    );
    run("models home-made", "").assert_fails(2, "--window");
}

#[test]
fn a_file_of_overrides_is_read_or_refused_with_its_place() {
    let with_file = |args: &str, text: &str| {
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(file.path(), text).unwrap();
        feed(snugfit(args).arg("--models").arg(file.path()), SMALL)
    };
    let mine = "\u{feff}{\r\n\"mine\": {\"like\": \"gpt-4\"}}\r\n";
    assert_eq!(with_file("models mine --json", mine).json()["window"], 8192);
    with_file("fit --model mine", mine).assert_fails(0, "budget of 6,144");
    with_file("fit", "{\n\"mine\": {\"widow\": 1}}").assert_fails(2, "line 2");
}
