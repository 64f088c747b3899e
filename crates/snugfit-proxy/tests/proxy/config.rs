//! The TOML file.

use snugfit::Options;
use snugfit_proxy::{Config, ConfigError};

use crate::rig::*;

fn read(text: &str) -> Result<Config, ConfigError> {
    Config::from_toml(text, Options::default(), &|path| Err(format!("cannot read {path}")))
}

#[tokio::test]
async fn prefixes_choose_upstreams_and_names_choose_options() {
    let (outer, inner) = (Mock::ok(), Mock::ok());
    let text = format!(
        r#"options.budget = 1000
        [[upstream]]
        url = "{}"
        prefix = "/a"
        [[upstream]]
        url = "{}"
        prefix = "/a/b/"
        options.budget = 2000
        model."gpt-*".budget = 3000
        model."gpt-4*".budget = 4000
        model.gpt-4o.budget = 5000"#,
        outer.url, inner.url
    );
    let proxy = Running::new(read(&format!("\u{feff}{}", text.replace('\n', "\r\n"))).unwrap());
    for (prefix, mock, model, budget) in [
        ("/a", &outer, "gpt-4o", "1000"),
        ("/a/b", &inner, "o3", "2000"),
        ("/a/b", &inner, "gpt-5", "3000"),
        ("/a/b", &inner, "gpt-4o-mini", "4000"),
        ("/a/b", &inner, "gpt-4o", "5000"),
    ] {
        let answer = proxy.post(&format!("{prefix}{CHAT}"), conversation(model, 0)).await;
        assert_eq!((answer.header("x-snugfit-budget"), &*mock.last().uri), (budget, CHAT));
    }
    assert_eq!(proxy.post("/ab/v1/models", "").await.status, 404);
}

#[test]
fn a_fault_is_named_with_its_line() {
    for (rest, line, words) in [
        ("prefx = '/a'", 3, "unknown field `prefx`"),
        ("prefix = 'a'", 3, "expected a path"),
        ("prefix = '/snugfit'", 3, "outside /snugfit/"),
        ("[[upstream]]\nurl = 'http://b'", 4, "the same prefix"),
        ("[[upstream]]\nurl = 'http://me:secret@b'", 4, "credentials"),
        ("[[upstream]]\nurl = 'http://b?key=secret'", 4, "without a query"),
        ("[upstream.model.m]\nstrict = true\nbudgte = 1", 5, "unknown option"),
        ("[upstream.model.'*m']", 3, "can only end"),
        ("[options]\nbudget = 'x'", 4, "whole number"),
        ("[options]\nresult_share = 2", 4, "from 0 to 1"),
        ("[options]\npin = [1]", 4, "one request"),
        ("[options]\ntokenizer = 't.json'", 4, "cannot read t.json"),
        ("[limits]\nidle_timeout = 0", 4, "expected seconds"),
        ("[limits", 3, "]"),
    ] {
        let error = read(&format!("[[upstream]]\nurl = 'http://a'\n{rest}")).unwrap_err();
        assert!(
            error.line == line && error.why.contains(words) && !error.why.contains("secret"),
            "{rest}: {error}"
        );
    }
}

#[test]
fn a_collector_that_cannot_be_used_is_named_with_its_line() {
    assert_eq!(read("metrics = '127.0.0.1:0'\notlp = 'localhost:4318'").unwrap_err().line, 2);
}

#[test]
fn the_documented_file_is_valid() {
    let page = include_str!("../../../../docs/proxy.md").replace('\r', "");
    let text = page.split_once("```toml\n").unwrap().1.split_once("```").unwrap().0;
    let config = read(text).unwrap();
    assert_eq!((config.upstreams.len(), config.limits.idle_timeout.as_secs()), (3, 120));
}
