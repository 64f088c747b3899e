//! `--html`.

use std::fs;
use std::process::Command;

use crate::explain::long_request;
use crate::stats::fleet;
use crate::{feed, snugfit};

const MARKUP: &str = r#"</pre></td><img src="x"><script>document.title=1</script>&amp;"#;

fn page(args: &str, input: &str) -> String {
    let file = tempfile::NamedTempFile::new().unwrap();
    let done = feed(snugfit(args).arg("--html").arg(file.path()), input);
    assert!(done.status < 2, "{}", done.stderr);
    fs::read_to_string(file.path()).unwrap()
}

fn pages_with_markup() -> [String; 3] {
    let log = fleet(2_000, "tool_results").replace("\"gpt-4o\"", &serde_json::to_string(MARKUP).unwrap());
    let request = long_request(60, MARKUP);
    [page("stats", &log), page("explain --budget 3000", &request), page("explain --budget 20", &request)]
}

#[test]
fn text_is_escaped() {
    for page in pages_with_markup() {
        assert!(page.contains("&lt;script&gt;") && !page.contains("<script") && !page.contains("<img"));
    }
}

#[test]
fn the_trend_goes_by_time_in_any_order_or_else_by_position() {
    let log = fleet(2_000, "history");
    let trend = |log: &str| {
        page("stats", log).split("Trend").nth(1).unwrap().split("</section>").next().unwrap().to_owned()
    };
    assert!(trend(&log).contains("for every 3h") && trend(&log).contains("Mar 2 00:00"));
    assert_eq!(trend(&log.lines().rev().collect::<Vec<_>>().join("\n")), trend(&log));
    assert!(trend(&log.replace("\"time\"", "\"other\"")).contains("for every 50 calls"));
    let at = |time| format!("{{\"time\":{time},\"budget\":2,\"requested\":1}}");
    assert_eq!(trend(&at("1772409600")), trend(&at("\"2026-03-02T01:00:00.5+01:00\"")));
    assert!(page("stats", "").contains("Demand in 0 calls"));
}

#[test]
fn a_page_never_overwrites_its_input() {
    let file = tempfile::NamedTempFile::new().unwrap();
    for (command, input) in [("stats", fleet(1, "history")), ("explain", long_request(1, "Hello"))] {
        fs::write(&file, &input).unwrap();
        feed(snugfit(command).arg(file.path()).arg("--html").arg(file.path()), "")
            .assert_fails(2, "would overwrite");
        assert_eq!(fs::read_to_string(&file).unwrap(), input);
    }
}

/// Shows each page in a frame where it may run no script, at a desktop's width and a phone's, and inspects it.
const HARNESS: &str = r#"<!DOCTYPE html><meta charset="utf-8"><body><script>
for (const page of PAGES) for (const width of [1100, 375]) {
  const frame = Object.assign(document.createElement("iframe"), {width, sandbox: "allow-same-origin", srcdoc: page});
  frame.onload = () => {
    const inner = frame.contentDocument;
    const checks = {
      text: inner.body.textContent.includes(MARKUP),
      inert: !inner.querySelector("script, img, link, [src], [href]"),
      offline: frame.contentWindow.performance.getEntriesByType("resource").length === 0,
      width: inner.documentElement.scrollWidth <= width,
      bars: [...inner.querySelectorAll(".bar .light")].some((bar) => bar.offsetLeft === 0 && bar.offsetWidth > 50),
    };
    const failed = Object.keys(checks).filter((name) => !checks[name]);
    document.body.append(`RESULT ${failed.length ? `${failed} at ${width}` : "good"};`);
    frame.remove();
  };
  document.body.append(frame);
}
document.currentScript.remove();
</script>"#;

#[test]
#[ignore = "needs Chromium, on the path or named by CHROMIUM"]
fn a_browser_shows_text_as_text_and_requests_nothing() {
    let literal = |value: serde_json::Value| value.to_string().replace('<', "\\u003c");
    let harness = HARNESS.replace("MARKUP", &literal(MARKUP.into()));
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("harness.html");
    fs::write(&path, harness.replace("PAGES", &literal(pages_with_markup().into()))).unwrap();

    let mut browser = Command::new(std::env::var_os("CHROMIUM").unwrap_or("chromium".into()));
    browser.args(["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"]);
    browser.args(["--disable-background-networking", "--disable-component-update", "--dump-dom"]);
    // Chromium does not start as root with its sandbox. A new folder belongs to whoever runs the test.
    #[cfg(unix)]
    if std::os::unix::fs::MetadataExt::uid(&folder.path().metadata().unwrap()) == 0 {
        browser.arg("--no-sandbox");
    }
    let profile = format!("--user-data-dir={}", folder.path().join("profile").display());
    let shown = String::from_utf8(browser.arg(profile).arg(path).output().unwrap().stdout).unwrap();
    assert_eq!(shown.matches("RESULT good;").count(), 6, "{shown}");
}
