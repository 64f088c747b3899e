//! Media is priced by its headers.

mod make;

use serde_json::json;
use snugfit_testkit::Rng;

use crate::make::{cost, cost_of_part, cost_of_url, data_url, page_tree, pdf, png, stream, wav};

const GEMINI_2: &str = "gemini-2.5-flash";
const GEMINI_3: &str = "gemini-3-flash-preview";

const FILES: &[(&str, &[u8])] = &[
    ("image", include_bytes!("files/black.jpg")),
    ("image", include_bytes!("files/black.gif")),
    ("image", include_bytes!("files/black.webp")),
    ("audio", include_bytes!("files/silence.mp3")),
    ("audio", include_bytes!("files/silence.ogg")),
    ("audio", include_bytes!("files/silence.flac")),
    ("audio", include_bytes!("files/silence.m4a")),
    ("audio", include_bytes!("files/silence.webm")),
    ("video", include_bytes!("files/mute.mp4")),
    ("video", include_bytes!("files/mute.webm")),
];

#[test]
fn images_follow_each_formula() {
    for (model, width, height, detail, expected) in [
        ("gpt-4o", 1024, 1024, "high", 765),
        ("gpt-4o", 2048, 4096, "auto", 1105),
        ("gpt-4o", 4096, 8192, "low", 85),
        ("gpt-4o-mini", 640, 480, "auto", 14_167),
        ("gpt-5", 640, 480, "auto", 350),
        ("o3", 640, 480, "auto", 375),
        ("o4-mini", 640, 480, "auto", 517),
        ("gpt-4.1-nano", 540, 360, "auto", 503),
        ("gpt-5-nano", 1800, 2400, "auto", 1452 * 3 / 2 + 1),
        ("gpt-5.4", 3200, 3200, "auto", 3001),
        ("gpt-5.4", 3200, 3200, "original", 12_001),
        ("gpt-5.4", 2048, 2048, "low", 4916 + 1),
        ("gpt-5.2", 4096, 4096, "auto", 4916 + 1),
        ("gpt-5.5", 3200, 3200, "auto", 12_001),
        ("gpt-5.5", 3200, 3200, "low", 308 + 1),
        ("gpt-5.6-sol", 4096, 512, "high", 615 + 1),
        ("gpt-6-astra", 4096, 512, "high", 2458 + 1),
        ("gpt-6-astra", 4096, 4096, "auto", 19_661 + 1),
        ("claude-sonnet-4-5", 1000, 1000, "auto", 1296 + 3),
        ("claude-sonnet-4-5", 2000, 2000, "auto", 39 * 39 + 3),
        ("claude-sonnet-4-5", 3136, 56, "auto", 56 + 3),
        ("claude-opus-4-7", 2000, 2000, "auto", 69 * 69 + 3),
        ("gemini-2.0-flash", 540, 360, "auto", 1806),
        (GEMINI_2, 640, 480, "auto", 258),
        (GEMINI_3, 400, 301, "auto", 1102),
        (GEMINI_3, 100, 100, "MEDIA_RESOLUTION_LOW", 256),
    ] {
        let (tokens, _) = cost_of_url(model, "image", &data_url(&png(width, height)), detail);
        assert_eq!(tokens, expected, "{model} {width}x{height} {detail}");
    }
}

#[test]
fn no_image_costs_more_than_a_url() {
    let mut rng = Rng::with_seed(1);
    let models =
        "gpt-4o gpt-5-mini gpt-5.6 claude-haiku-4-5 claude-opus-5 gemini-2.0-flash gemini-3-pro pixtral x";
    for model in models.split(' ') {
        let (_, most) = cost_of_url(model, "image", "https://example.invalid/a.png", "auto");
        for _ in 0..100 {
            let [width, height] = [(); 2].map(|()| (rng.u32(..) >> rng.u32(14..32)).max(1));
            let (tokens, at_most) = cost(model, "image", &png(width, height));
            assert!(0 < tokens && tokens <= at_most && at_most <= most, "{model} {width}x{height}");
        }
    }
}

#[test]
fn every_container_is_read() {
    for (index, &(kind, file)) in FILES.iter().enumerate() {
        let (model, expected) = match kind {
            "image" => ("claude-haiku-4-5", 9..=9),
            "audio" => (GEMINI_3, 50..=56),
            _ => (GEMINI_3, 198..=198),
        };
        let (tokens, _) = cost(model, kind, file);
        assert!(expected.contains(&tokens), "file {index}: {tokens}");
    }
    assert_eq!(cost(GEMINI_2, "video", include_bytes!("files/sound.mp4")).0, 3 * (263 + 32));
    assert_eq!(cost(GEMINI_3, "audio", &wav(16_000)).0, 50);
}

#[test]
fn a_streamed_wav_is_bounded_by_its_size() {
    for stated in [0, u32::MAX] {
        let (_, at_most) = cost(GEMINI_3, "audio", &wav(stated));
        assert!((50..250).contains(&at_most), "{stated}: {at_most}");
    }
}

#[test]
fn pages_are_counted_wherever_they_are_kept() {
    let tree = page_tree(3);
    let tree = tree.as_bytes();
    let unmeasured = b"8 0 obj <</Length 7 0 R>> stream\n/Type /Page\nendstream endobj\n";
    for file in [
        pdf(&[tree]),
        pdf(&[&stream("/Type/ObjStm/N 4", tree)]),
        pdf(&[unmeasured, b"<</Title (upstream\n)>>", tree]),
        pdf(&[tree, b"<</Type/Outlines/Count 40>>"]),
        pdf(&[tree, tree]),
        [&b"junk\n"[..], &pdf(&[tree])].concat(),
    ] {
        assert_eq!(cost(GEMINI_2, "document", &file), (3 * 258, 3 * 258));
        assert_eq!(cost(GEMINI_3, "document", &file).0, 3 * 520);
    }
}

#[test]
fn the_text_of_a_pdf_counts_and_its_pictures_do_not() {
    let with = |piece: &[u8]| cost("claude-haiku-4-5", "document", &pdf(&[page_tree(1).as_bytes(), piece]));
    let (blank, content) = (with(b""), format!("BT {} ET", "(word) Tj ".repeat(500)));
    assert_eq!(with(&stream("", content.as_bytes())), (blank.0 + 500, blank.1 + 2000));
    assert_eq!(with(&stream("/Subtype/Image", content.as_bytes())), blank);
}

#[test]
fn a_stream_past_the_allowance_is_not_trusted() {
    let objects = [page_tree(1).into_bytes(), vec![b' '; 9 << 20]].concat();
    let (tokens, at_most) = cost(GEMINI_2, "document", &pdf(&[&stream("/Type/ObjStm", &objects)]));
    assert!(at_most > tokens);
}

#[test]
fn a_text_document_costs_its_text() {
    let with = |words| cost("gpt-4o", "document", " word".repeat(words).as_bytes()).0;
    assert_eq!(with(1001) - with(1), 1000);
    assert_eq!(cost_of_url("gpt-4o", "document", "data:text/plain, word", "auto").0, with(1));
}

#[test]
fn citations_add_their_instructions() {
    let with = |enabled| {
        let source = json!({"type": "text", "data": "Grass is green."});
        let part = json!({"type": "document", "source": source, "citations": {"enabled": enabled}});
        cost_of_part("claude-haiku-4-5", part).0
    };
    assert_eq!(with(true) - with(false), 530);
}

#[test]
fn a_part_overrides_the_resolution_of_the_request() {
    let with = |request: &str, part: &str| {
        let image = json!({"fileData": {"mimeType": "image/png"}, "mediaResolution": {"level": part}});
        let config = json!({"mediaResolution": request});
        let body = json!({"model": GEMINI_3, "contents": [{"parts": [image]}], "generationConfig": config});
        snugfit::count(&body.to_string(), &snugfit::Options::default()).unwrap().tokens
    };
    assert_eq!(with("", "") - with("MEDIA_RESOLUTION_LOW", ""), 1120 - 280);
    assert_eq!(with("MEDIA_RESOLUTION_LOW", "MEDIA_RESOLUTION_HIGH"), with("", ""));
}

#[test]
fn an_unreadable_image_costs_as_much_as_a_url() {
    for url in ["data:image/png;base64,", "data:image/png;base64,é!?", &data_url(&png(0, 5))] {
        assert_eq!(cost_of_url("gpt-4o", "image", url, "auto"), (1445, 1445));
    }
}

#[test]
fn damaged_files_get_a_figure() {
    let document = pdf(&[&stream("/Type/ObjStm", page_tree(2).as_bytes()), &stream("", b"BT (a) Tj ET")]);
    let others = [("document", &document[..]), ("audio", &wav(100)[..144]), ("image", &png(9, 9)[..])];
    let mut rng = Rng::with_seed(2);
    for &(kind, file) in FILES.iter().chain(&others) {
        for _ in 0..200 {
            let mut file = file.to_vec();
            for _ in 0..rng.usize(1..12) {
                let at = rng.usize(..file.len());
                file[at] = [0, 1, 255, rng.u8(..)][rng.usize(..4)];
            }
            file.truncate(rng.usize(1..3 * file.len()));
            let (tokens, at_most) = cost(GEMINI_3, kind, &file);
            assert!(tokens <= at_most && at_most > 0, "{kind} {file:?}");
        }
    }
}

#[test]
fn a_video_costs_the_frames_that_are_asked_for() {
    let with = |fps: f64| {
        let blob = json!({"mimeType": "video/mp4", "data": data_url(include_bytes!("files/mute.mp4"))});
        let part = json!({"inlineData": blob, "videoMetadata": {"fps": fps}});
        let body = json!({"model": GEMINI_3, "contents": [{"parts": [part]}]});
        snugfit::count(&body.to_string(), &snugfit::Options::default()).unwrap().tokens
    };
    assert_eq!(with(5.0) - with(1.0), 4 * 198);
    assert_eq!([with(1e300), with(-1.0)], [with(24.0), with(1.0)]);
}

#[test]
fn audio_in_responses_is_read() {
    let part = json!({"type": "input_audio", "audio_url": data_url(&wav(16_000))});
    assert_eq!(cost_of_part("gpt-5.6", part).0, 20);
}

#[test]
fn a_page_in_high_detail_has_a_higher_bound() {
    let most = |model, detail: &str| {
        let file = data_url(&pdf(&[page_tree(1).as_bytes()]));
        let part = json!({"type": "input_file", "file_data": file, "detail": detail});
        let body = json!({"model": model, "input": [{"role": "user", "content": [part]}]});
        snugfit::count(&body.to_string(), &snugfit::Options::default()).unwrap().at_most
    };
    let (low, high) = (most("gpt-5.6", "low"), most("gpt-5.6", "high"));
    assert!(low < high);
    assert_eq!([most("gpt-5.5", "auto"), most("gpt-5.6", "auto")], [low, high]);
}
