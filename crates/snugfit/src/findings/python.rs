//! Values as Python prints them, which is how many agents pass a tool's result on.

use std::str::Chars;

use crate::json::quote;

/// The first text in a printed MCP result, `… content=[TextContent(type='text', text='…`, and
/// whether it has its closing quote.
pub(super) fn text_of_mcp_result(printed: &str) -> Option<(String, bool)> {
    const LEAD: &str = "[TextContent(type='text', text=";
    let head = printed.as_bytes().get(..96).unwrap_or(printed.as_bytes());
    let start = memchr::memchr_iter(b'[', head).find(|&at| printed[at..].starts_with(LEAD))?;
    let mut rest = printed[start + LEAD.len()..].chars();
    let mark = rest.next().filter(|mark| matches!(mark, '\'' | '"'))?;
    Some(string(&mut rest, mark))
}

/// A printed list or dictionary as JSON, unfinished if it was. `None` if it does not start like one.
pub(super) fn to_json(printed: &str) -> Option<String> {
    printed.trim_start_matches(['[', '{', ' ', '\n']).starts_with(['\'', '(']).then_some(())?;
    let mut json = String::with_capacity(printed.len());
    let mut rest = printed.chars();
    while let Some(character) = rest.next() {
        match character {
            '\'' | '"' => {
                let (text, is_closed) = string(&mut rest, character);
                json += &if is_closed { quote(&text) } else { "\"".into() };
            }
            '(' => json.push('['),
            ')' => {
                // A tuple of one ends in a comma.
                json.truncate(json.strip_suffix(',').unwrap_or(&json).len());
                json.push(']');
            }
            _ => {
                let spelled = [('T', "rue", "true"), ('F', "alse", "false"), ('N', "one", "null")];
                let word = spelled
                    .into_iter()
                    .filter(|word| word.0 == character)
                    .find_map(|(_, tail, word)| Some((word, rest.as_str().strip_prefix(tail)?)));
                match word {
                    Some((word, after)) => {
                        json += word;
                        rest = after.chars();
                    }
                    None => json.push(character),
                }
            }
        }
    }
    Some(json)
}

/// Reads up to the closing `mark`. Escapes that no rule depends on only lose their backslash.
fn string(rest: &mut Chars<'_>, mark: char) -> (String, bool) {
    let mut text = String::new();
    while let Some(character) = rest.next() {
        match character {
            '\\' => text.extend(rest.next().map(|escaped| match escaped {
                'n' => '\n',
                't' => '\t',
                other => other,
            })),
            _ if character == mark => return (text, true),
            _ => text.push(character),
        }
    }
    (text, false)
}
