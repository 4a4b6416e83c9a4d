//! Reads `evenfork.toml`, keeping each value's line for errors.

use std::fs::File;
use std::io::{ErrorKind, Read};
use std::path::Path;

use toml::Spanned;
use toml::de::{DeTable, DeValue};

use super::{KEYS, Rule, Settings, SettingsError, parse_switch, unknown_key};

pub const BACKSLASH_HINT: &str = "put a Windows path in single quotes, or write it with /";
const SIZE_LIMIT: u64 = 1 << 20;
const RULE_KEYS: [&str; 6] = ["classes", "alone", "lock", "together", "fresh", "unsplit"];

/// A problem, and the byte offset at which it stands.
type Problem = (usize, String);

pub fn read_into(settings: &mut Settings, path: &Path) -> Result<(), SettingsError> {
    let whole_file = |problem| SettingsError { place: path.display().to_string(), problem };
    let mut bytes = Vec::new();
    match File::open(path).and_then(|file| file.take(SIZE_LIMIT + 1).read_to_end(&mut bytes)) {
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(()),
        Err(error) => return Err(whole_file(format!("cannot be read: {error}"))),
        Ok(size) if size as u64 > SIZE_LIMIT => {
            return Err(whole_file("is larger than 1 MB; use patterns to shorten its rules".into()));
        }
        Ok(_) => {}
    }
    let (text, ..) = encoding_rs::UTF_8.decode(&bytes);
    parse_into(settings, &text).map_err(|(offset, problem)| {
        let line = 1 + text.bytes().take(offset).filter(|&byte| byte == b'\n').count();
        SettingsError { place: format!("{}:{line}", path.display()), problem }
    })
}

fn parse_into(settings: &mut Settings, text: &str) -> Result<(), Problem> {
    let table = DeTable::parse(text).map_err(|error| {
        let hint = if error.message().contains("escape") || error.message().contains("unicode") {
            BACKSLASH_HINT
        } else {
            "a line looks like forks = \"auto\""
        };
        (error.span().map_or(0, |span| span.start), format!("{}; {hint}", error.message()))
    })?;
    for (key, value) in table.get_ref() {
        let at_key = |problem| (key.span().start, problem);
        match key.get_ref().as_ref() {
            "rule" => {
                for entry in one_or_many(value) {
                    settings.rules.push(parse_rule(entry)?);
                }
            }
            name @ "benign" => {
                for pattern in one_or_many(value) {
                    settings.set(name, &scalar(name, pattern)?).map_err(|problem| (pattern.span().start, problem))?;
                }
            }
            name if KEYS.contains(&name) => settings.set(name, &scalar(name, value)?).map_err(at_key)?,
            name => return Err(at_key(unknown_key(name, &[&KEYS[..], &["rule"]].concat()))),
        }
    }
    Ok(())
}

fn parse_rule(entry: &Spanned<DeValue>) -> Result<Rule, Problem> {
    let at_rule = |problem: &str| (entry.span().start, problem.to_string());
    let table = entry.get_ref().as_table();
    let mut rule = Rule::default();
    for (key, value) in table.ok_or_else(|| at_rule("a rule starts with the line [[rule]]"))? {
        let at_key = |problem| (key.span().start, problem);
        let name = key.get_ref().as_ref();
        let switch = || parse_switch(name, &scalar(name, value)?).map_err(at_key);
        match name {
            "classes" => {
                let patterns = one_or_many(value).iter().map(|pattern| scalar(name, pattern));
                rule.classes = patterns.collect::<Result<_, _>>()?;
                rule.check_patterns().map_err(at_key)?;
            }
            "alone" => rule.effect.alone = switch()?,
            "together" => rule.effect.together = switch()?,
            "fresh" => rule.effect.fresh = switch()?,
            "unsplit" => rule.effect.unsplit = switch()?,
            "lock" => rule.effect.lock = Some(scalar(name, value)?),
            _ if KEYS.contains(&name) => {
                return Err(at_key(format!("`{name}` is no part of a rule; move it above the first [[rule]]")));
            }
            _ => return Err(at_key(unknown_key(name, &RULE_KEYS))),
        }
    }
    if rule.classes.is_empty() {
        return Err(at_rule("this rule names no class; add a line like classes = [\"*DatabaseTest\"]"));
    }
    if table.is_some_and(|table| table.len() == 1) {
        return Err(at_rule(&format!("this rule does nothing; add one of {}", RULE_KEYS[1..].join(", "))));
    }
    Ok(rule)
}

fn one_or_many<'a, 'text>(value: &'a Spanned<DeValue<'text>>) -> &'a [Spanned<DeValue<'text>>] {
    match value.get_ref() {
        DeValue::Array(values) => values,
        _ => std::slice::from_ref(value),
    }
}

/// A value as text, so that `forks = 4`, `forks = "4"` and the property all read alike.
fn scalar(key: &str, value: &Spanned<DeValue>) -> Result<String, Problem> {
    let refuse = |problem| Err((value.span().start, problem));
    match value.get_ref() {
        DeValue::String(text) if text.contains(char::REPLACEMENT_CHARACTER) => {
            refuse(format!("`{key}` has a character that is not UTF-8; save the file as UTF-8"))
        }
        DeValue::String(text) => Ok(text.trim().into()),
        DeValue::Integer(number) => Ok(number.to_string()),
        DeValue::Float(number) => Ok(number.to_string()),
        DeValue::Boolean(switch) => Ok(switch.to_string()),
        other => refuse(format!("`{key}` takes a single value, not this {}", other.type_str())),
    }
}
