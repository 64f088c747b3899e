//! The cases that every language runs, and the [`Delta`] that bindings build their results from.

use serde::Deserialize;
use serde_json::value::RawValue;
use serde_json::{Value, json};
use snugfit::{Delta, Error, Fitted, Options, fit};

const PATH: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../fixtures/fit.json");

#[derive(Deserialize)]
struct Case {
    name: String,
    request: Box<RawValue>,
    options: Box<RawValue>,
}

fn rebuilt(request: &str, fitted: &Fitted<'_>) -> Value {
    let mut request: Value = serde_json::from_str(request).unwrap();
    request.as_object_mut().map(|fields| fields.remove("snugfit"));
    match &fitted.delta {
        Delta::Same => {}
        Delta::History { field, entries } => {
            let history = if let Some(field) = field { &mut request[field] } else { &mut request };
            let entries = entries.iter().map(|entry| match entry.json() {
                Some(json) => serde_json::from_str(json).unwrap(),
                None => history[entry.index().unwrap()].clone(),
            });
            *history = entries.collect();
        }
        Delta::Field(field) => {
            request[field] = serde_json::from_str::<Value>(&fitted.body).unwrap()[field].take();
        }
        Delta::Other => request = serde_json::from_str(&fitted.body).unwrap(),
    }
    request
}

/// A case as the file should have it.
fn run(Case { name, request, options }: &Case) -> String {
    let (fitted, report) = match fit(request.get(), &Options::default().overridden_by(options.get()).unwrap())
    {
        Ok(fitted) => {
            let body: Value = serde_json::from_str(&fitted.body).unwrap();
            assert_eq!(rebuilt(request.get(), &fitted), body, "{name}");
            (format!("    \"fitted\": {},\n", fitted.body), serde_json::to_string(&fitted.report))
        }
        Err(Error::Overflow(overflow)) => (String::new(), serde_json::to_string(&overflow)),
        Err(Error::Rejected(rejection)) => (String::new(), serde_json::to_string(&rejection)),
        Err(Error::Invalid(invalid)) => (String::new(), serde_json::to_string(&invalid)),
    };
    let (name, report) = (json!(name), report.unwrap());
    format!(
        "  {{\n    \"name\": {name},\n    \"request\": {request},\n    \"options\": {options},\n\
         {fitted}    \"report\": {report}\n  }}"
    )
}

#[test]
fn every_fixture_gives_its_output() {
    let expected = std::fs::read_to_string(PATH).unwrap();
    let cases: Vec<Case> = serde_json::from_str(&expected).unwrap();
    let actual = format!("[\n{}\n]\n", cases.iter().map(run).collect::<Vec<_>>().join(",\n"));
    if std::env::var_os("UPDATE_FIXTURES").is_some() {
        return std::fs::write(PATH, actual).unwrap();
    }
    for (actual, expected) in actual.lines().zip(expected.lines()) {
        assert_eq!(actual, expected, "fixtures/README.md says how to record an intended change");
    }
}
