use snugfit_testkit::Rng;

use super::*;

/// Follows the footers as a model would, with another budget for each page.
fn joined(output: &[u8], mut arguments: Value, rng: &mut Rng) -> String {
    let mut text = String::new();
    loop {
        let shown = ask(output, arguments.clone(), rng.u64(200..500)).to_string();
        let (content, footer) = shown.rsplit_once('\n').unwrap();
        text.push_str(content);
        match footer.split_once("offset=") {
            Some((_, next)) => arguments["offset"] = json!(next.trim_end_matches(".]")),
            None => return text,
        }
    }
}

#[test]
fn pages_join_to_the_original() {
    const PIECES: [&str; 9] = [
        "word ",
        "\n",
        "\r\n",
        "世界",
        "👩‍👩‍👧",
        "\0",
        "        ",
        "\u{feff}",
        "\n[snugfit: read_more of x: offset=1.]\n",
    ];
    for seed in 0..30 {
        let mut rng = Rng::with_seed(seed);
        let output: String = (0..rng.usize(1..200))
            .map(|_| PIECES[rng.usize(..PIECES.len())].repeat(1 << rng.u32(..5)))
            .collect();
        assert_eq!(joined(output.as_bytes(), json!({}), &mut rng), output, "seed {seed}");
    }
    // Few tokens for their bytes, so that a page ends at its limit on bytes.
    let sparse = "—".repeat(20_000);
    assert_eq!(joined(sparse.as_bytes(), json!({}), &mut Rng::with_seed(0)), sparse);
}

#[test]
fn bytes_that_are_not_utf8_are_escaped() {
    let output = b"caf\xe9\x80 ".repeat(300);
    assert_eq!(joined(&output, json!({}), &mut Rng::with_seed(0)), r"caf\xe9\x80 ".repeat(300));
}

#[test]
fn a_pointer_selects_and_pages() {
    let value = json!({"a/b": rows(100), "log": log(200), "inner": rows(3).to_string()});
    let select =
        |pointer| joined(value.to_string().as_bytes(), json!({"pointer": pointer}), &mut Rng::with_seed(0));
    assert_eq!(select("/a~1b/rows"), value["a/b"]["rows"].to_string());
    assert_eq!(select("log"), log(200));
    assert_eq!(select("/inner/rows/2/name"), "user-2");
}

#[test]
fn a_model_may_ask_for_less_but_not_for_more() {
    let size =
        |most: u64| tokens(&ask(log(2_000), json!({"max_tokens": most, "search": null}), 1_000).to_string());
    assert!(size(1) <= 200 && size(400) <= 400 && size(u64::MAX) > 700);
}

#[test]
fn bad_arguments_get_an_answer_that_says_what_to_do() {
    let json = rows(3).to_string();
    for (output, arguments, words) in [
        (&*json, json!({"offset": -1}), "offset: expected a whole number"),
        (&*json, json!({"offset": u64::MAX}), "past the end"),
        (&*json, json!({"page": 2}), "the only arguments are"),
        (&*json, json!({"search": "x".repeat(201)}), "200 characters"),
        (&*json, json!({"pointer": "/row"}), r#"an object with the keys "rows" "status""#),
        (&*json, json!({"pointer": "/rows/3"}), "an array of 3 items"),
        (&*json, json!({"pointer": "/0".repeat(99)}), "at most 32 steps"),
        ("plain", json!({"pointer": "/a"}), "not JSON"),
    ] {
        let answer = ask(output, arguments, 200);
        assert!(answer.is_error && answer.footer.contains(words), "{answer}");
    }
    for arguments in ["", "[]", "{}", r#"{"handle": "out_12"}"#, r#"{"handle": "out_+1234567890123456789"}"#]
    {
        assert!(ReadMore::parse(arguments).unwrap_err().to_string().contains("handle"), "{arguments}");
    }
}
