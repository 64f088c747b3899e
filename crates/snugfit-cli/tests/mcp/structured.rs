use super::*;

fn rows() -> Value {
    (0..1_000).map(|id| json!({"id": id, "name": format!("item-{id}")})).collect()
}

fn call_with(schema: Value, value: &Value) -> (Value, Bench) {
    let mut bench = Bench::new();
    bench.exchange("tools/list", json!({}), &json!({"tools": [{"name": "tool", "outputSchema": schema}]}));
    let result = bench.call(&json!({"content": [text(&value.to_string())], "structuredContent": value}));
    assert_capped(&result);
    (result, bench)
}

#[track_caller]
fn shortened(schema: Value, value: Value) -> Value {
    let (mut result, _) = call_with(schema, &value);
    assert_eq!(result.get("isError"), None, "{result}");
    assert!(budget().count(&result["structuredContent"].to_string()) <= BUDGET);
    result["structuredContent"].take()
}

#[test]
fn arrays_keep_their_first_whole_elements_and_the_fields_around_them() {
    let value = json!({"rows": rows(), "total": 1_000});
    let open = shortened(json!({"type": "object"}), value.clone());
    let kept = open["rows"].as_array().unwrap();
    assert!(kept.len() > 20 && rows().as_array().unwrap().starts_with(kept) && open["total"] == 1_000);
    assert!(open["snugfit"].as_str().unwrap().contains("read_more"));
    let closed = json!({"properties": {"rows": {}, "total": {}}, "additionalProperties": false});
    assert_eq!(shortened(closed, value).get("snugfit"), None);
}

#[test]
fn limits_behind_references_and_alternatives_are_kept() {
    let schema = json!({
        "$schema": "http://json-schema.org/draft-07/schema#",
        "definitions": {"ids": {"type": "array", "minItems": 250}},
        "properties": {
            "a/b": {"anyOf": [{"$ref": "#/definitions/ids"}, {"type": "null"}]},
            "hash": {"anyOf": [{"type": "string", "pattern": "^a+$"}, {"type": "null"}]},
            "map": {"required": ["k999"]},
        },
    });
    let map: Value = (0..1_000).map(|key| (format!("k{key}"), key)).collect();
    let short = shortened(schema, json!({"a/b": vec![1; 5_000], "hash": "a".repeat(900), "map": map}));
    assert!(short["a/b"].as_array().unwrap().len() >= 250);
    assert_eq!((&short["hash"], &short["map"]["k999"]), (&json!("a".repeat(900)), &json!(999)));
}

#[test]
fn what_cannot_be_shortened_validly_becomes_an_error_with_a_handle() {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, "{}").unwrap();
    // Were the file read, its schema would allow any cut.
    let elsewhere = json!({"$ref": format!("file://{}", file.path().display())});
    for schema in [json!({"minItems": 1_000}), json!({"contains": {"const": rows()[999]}}), elsewhere] {
        let (result, mut bench) = call_with(schema, &rows());
        assert_eq!((&result["isError"], result.get("structuredContent")), (&json!(true), None));
        assert!(bench.search(&result["content"][1], "item-777").contains("item-777\""));
    }
}

#[test]
fn a_value_that_arrives_invalid_is_still_shortened() {
    assert_eq!(shortened(json!({"type": "string"}), rows())[0], rows()[0]);
}

#[test]
fn a_result_waits_for_a_schema_that_the_client_never_listed() {
    let mut bench = Bench::new();
    bench.client(&request(1, "tools/call", json!({"name": "tool", "_meta": stateless()})));
    let (mut to_client, mut asked) = bench.server(&response(1, &json!({"structuredContent": rows()})));
    let tool = json!({"name": "tool", "outputSchema": {"type": "array"}});
    for page in [json!({"tools": [], "nextCursor": "2"}), json!({"tools": [tool]})] {
        assert!(to_client.is_empty());
        assert_eq!((&asked[0]["method"], &asked[0]["params"]["_meta"]), (&json!("tools/list"), &stateless()));
        (to_client, asked) = bench.server(&json!({"id": asked[0]["id"], "result": page}));
    }
    assert_capped(&to_client[0]["result"]);
    assert_eq!((to_client.len(), &to_client[0]["result"]["structuredContent"][0]), (1, &rows()[0]));
    assert!(asked.is_empty() && !bench.relay.has_pending());
}

#[test]
fn any_shape_comes_back_within_the_budget_and_of_its_own_types() {
    fn generate(seed: &mut u64, depth: u64) -> Value {
        *seed = seed.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        let size = (*seed >> 40) as usize % 12 + 1;
        match (*seed >> 60) % 4 {
            0 if depth > 0 => (0..size).map(|_| generate(seed, depth - 1)).collect(),
            1 if depth > 0 => (0..size).map(|key| (format!("~/{key}"), generate(seed, depth - 1))).collect(),
            2 => json!(size),
            _ => json!("é \"世界\"\n".repeat(size * size)),
        }
    }
    fn is_part(part: &Value, whole: &Value) -> bool {
        match (part, whole) {
            (Value::Array(part), Value::Array(whole)) => part.iter().zip(whole).all(|(a, b)| is_part(a, b)),
            (Value::Object(part), _) => {
                part.iter().all(|(key, a)| key == "snugfit" || is_part(a, &whole[key]))
            }
            (Value::String(part), Value::String(whole)) => part == whole || part.contains("[snugfit:"),
            _ => part == whole,
        }
    }
    for mut seed in 0..30 {
        let value = json!({"log": log("step"), "data": generate(&mut seed, 3)});
        assert!(is_part(&shortened(json!({"required": ["log", "data"]}), value.clone()), &value));
    }
}
