use snugfit::output::{Intake, LARGEST_WHOLE, ToolCall, cap, is_read_more, tool_definition};
use snugfit::{Format, Options};
use snugfit_testkit::{Generator, Profile};

use super::*;

fn kept(output: &str, most: u64) -> String {
    cap(output, &budget(most), ToolCall::default(), |_| true).output.into_owned()
}

fn streamed(output: &[u8], most: u64) -> Vec<u8> {
    let mut intake = Intake::default();
    output.chunks(700_001).for_each(|piece| intake.push(piece));
    intake.cap(&budget(most), ToolCall::default(), |handle| handle == Handle::of(output)).output
}

#[test]
fn what_fits_is_unchanged_and_not_stored() {
    let output = "\u{feff}".to_owned() + &log(30).replace('\n', "\r\n");
    let capped = cap(&output, &budget(500), ToolCall::default(), |_| panic!("nothing is to be kept"));
    assert_eq!((&*capped.output, capped.report.capped), (&*output, false));
    for bytes in [&b""[..], b"caf\xe9", b"\xff\xfea\0", b"\x89PNG\0\0"] {
        assert_eq!(streamed(bytes, 200), bytes);
    }
}

#[test]
fn json_stays_json_and_names_its_size_and_handle() {
    let json = rows(500).to_string();
    for output in [json.clone(), format!("\u{feff}{json}")] {
        let capped = kept(&output, 400);
        assert_eq!(serde_json::from_str::<Value>(&capped).unwrap()["status"], "ok");
        assert!(capped.contains(&Handle::of(output.as_bytes()).to_string()), "{capped}");
        assert!(capped.replace(',', "").contains(&format!("is {} tokens", tokens(&output))), "{capped}");
    }
}

#[test]
fn any_output_comes_within_any_budget() {
    for seed in 0..40 {
        let conversation = Generator::new(seed, Profile::WILD).conversation(3);
        for result in conversation.messages.iter().flat_map(|message| message.results()) {
            let most = 200 + seed * 20;
            assert!(tokens(&kept(&result.text, most)) <= most, "seed {seed}");
        }
    }
    assert!(OutputBudget::new(199, None).is_err());
    assert_eq!(kept(&log(100), u64::MAX), log(100));
}

#[test]
fn an_output_that_was_not_kept_has_no_handle() {
    let output = log(1_000);
    let capped = cap(&output, &budget(300), ToolCall::default(), |_| false);
    assert!(capped.output.contains("ask the tool for less") && capped.report.handle.is_none());
}

#[test]
fn a_part_of_a_kept_output_gets_no_further_handle() {
    let output = log(3_000);
    let [page, matches] =
        [json!({}), json!({"search": "went"})].map(|call| ask(&output, call, 2_000).to_string());
    for part in [kept(&output, 2_000), json!(page).to_string(), page.clone(), matches] {
        let again = cap(&part, &budget(300), ToolCall::default(), |_| panic!("it is kept already"));
        assert_eq!(again.report.handle, Some(Handle::of(output.as_bytes())));
    }
    // These only quote markers.
    for quoting in
        [log(2_000) + &page, kept(&log(500), 300) + &output, kept(&output, 300) + &kept(&log(2_000), 300)]
    {
        assert!(kept(&quoting, 300).contains(&Handle::of(quoting.as_bytes()).to_string()));
    }
}

#[test]
fn bytes_that_are_not_text_are_described_or_escaped() {
    let capped = |bytes: &[u8]| String::from_utf8(streamed(&bytes.repeat(2_000), 300)).unwrap();
    assert!(
        capped(b"\x89PNG\0\x01")
            .starts_with(r"[snugfit: 12,000 bytes of binary data omitted, starting \x89PNG")
    );
    assert!(capped(b"\xff\xfea\0").contains("UTF-16"));
    assert!(capped(b"\0\0").contains("binary data") && capped(b"./a/file\0").starts_with("./a/file"));
    let latin = capped(b"caf\xe9 au lait\n");
    assert!(latin.starts_with(r"caf\xe9 au lait") && latin.contains("handle out_"), "{latin}");
}

#[test]
fn an_output_too_large_to_hold_keeps_both_ends() {
    let output = ["first\n", &"a line of ünïcödé\n".repeat(LARGEST_WHOLE / 21), "last\n"].concat();
    let capped = String::from_utf8(streamed(output.as_bytes(), 400)).unwrap();
    let (head, rest) = capped.split_once("[snugfit: ").unwrap();
    let (marker, tail) = rest.split_once("]\n").unwrap();
    let omitted: usize = marker.split(' ').next().unwrap().replace(',', "").parse().unwrap();
    assert!(output.starts_with(head) && output.ends_with(tail) && tail.ends_with("last\n"));
    assert_eq!(head.len() + omitted + tail.len(), output.len());
    assert!(marker.contains("handle out_") && tokens(&capped) <= 400);
}

#[test]
fn each_format_recognises_its_own_tool_definition() {
    for &format in Format::ALL {
        let wire = snugfit_testkit::wire(format.name());
        let profile = Profile { result_bytes: (30_000, 40_000), ..Profile::AGENT };
        let conversation = Generator::new(1, profile).conversation(6);
        let first_result = conversation.messages.iter().position(|message| message.results().count() > 0);
        let mut body = wire.body(
            &conversation
                .up_to(conversation.call_points().find(|&point| Some(point) > first_result).unwrap()),
        );
        let tools = if format == Format::BedrockConverse { "/toolConfig/tools" } else { "/tools" };
        *body.pointer_mut(tools).unwrap() = json!([tool_definition(format)]);
        let options = Options {
            has_store: true,
            model: Some(wire.model.into()),
            format: Some(format),
            ..Options::with_budget(3_000)
        };
        assert!(!snugfit::fit(&body.to_string(), &options).unwrap().outputs.is_empty(), "{format}");
    }
    assert!(is_read_more("mcp__files__read_more") && is_read_more("files.read_more"));
    assert!(!is_read_more("thread_more") && !is_read_more("read_more_mail"));
}
