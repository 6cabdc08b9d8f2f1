//! Whether a prepared query's template compiles.
//!
//! Consul compiles the regular expression with Go's library, and each text under `Service` as HIL.
//! We have neither. What both Go and our parser refuse is an error, and what only ours can't follow is
//! reported as unchecked.

use bstr::ByteSlice;
use bumpalo::Bump;
use regex_syntax::ast::{ErrorKind, parse::Parser};

use crate::{
    base::{collector::About, finding::Code, fix::Fix, mend::Mend, text::Safe},
    format::wire::{cursor::Cursor, value::Value},
    product::consul::views::on_demand::Query,
};

enum Trouble {
    Invalid(String),
    Unchecked(&'static str),
}

fn check_regexp(pattern: &[u8]) -> Result<(), Trouble> {
    let invalid = |why: &dyn std::fmt::Display| Trouble::Invalid(format!("its Regexp is invalid: {why}"));
    let pattern = str::from_utf8(pattern).map_err(|_| invalid(&"it is not UTF-8"))?;
    let Err(error) = Parser::new().parse(pattern) else { return Ok(()) };
    // Go takes anything between \Q and \E as it stands.
    let is_sure = !pattern.contains(r"\Q")
        && matches!(
            error.kind(),
            ErrorKind::GroupUnclosed
                | ErrorKind::GroupUnopened
                | ErrorKind::ClassRangeInvalid
                | ErrorKind::EscapeUnexpectedEof
                | ErrorKind::RepetitionCountInvalid
                | ErrorKind::UnsupportedLookAround
        )
        || *error.kind() == ErrorKind::ClassUnclosed && !pattern.contains(']')
        || *error.kind() == ErrorKind::RepetitionMissing && pattern.starts_with(['*', '+', '?']);
    Err(if is_sure {
        invalid(error.kind())
    } else {
        Trouble::Unchecked("its Regexp uses syntax that snaptool does not know")
    })
}

fn check_expression(expression: &[u8]) -> Result<(), Trouble> {
    let is_word = |text: &[u8]| {
        text.first().is_some_and(u8::is_ascii_alphabetic)
            && text.iter().all(|byte| byte.is_ascii_alphanumeric() || b"._".contains(byte))
    };
    let call = expression.strip_suffix(b")").and_then(|call| call.split_once_str("("));
    match (expression, call) {
        (b"name.full" | b"name.prefix" | b"name.suffix" | b"agent.segment" | b"true" | b"false", _) => Ok(()),
        (_, Some((b"match", group)))
            if group.trim_ascii().to_str().is_ok_and(|group| group.parse::<u32>().is_ok()) =>
        {
            Ok(())
        }
        (_, Some((function, _))) if is_word(function) && function != b"match" => {
            Err(Trouble::Invalid(format!("it calls the unknown function {}", Safe(function))))
        }
        _ if is_word(expression) => {
            Err(Trouble::Invalid(format!("it uses the unknown variable {}", Safe(expression))))
        }
        (b"", _) => Err(Trouble::Invalid("it has an empty ${}".into())),
        _ => Err(Trouble::Unchecked("it has an expression that snaptool does not evaluate")),
    }
}

fn check_text(mut text: &[u8]) -> Result<(), Trouble> {
    while let Some((before, after)) = text.split_once_str("${") {
        text = after;
        // A doubled dollar sign stands for itself.
        if before.iter().rev().take_while(|&&byte| byte == b'$').count() % 2 == 0 {
            let (expression, rest) =
                after.split_once_str("}").ok_or_else(|| Trouble::Invalid("a ${ is never closed".into()))?;
            check_expression(expression.trim_ascii())?;
            text = rest;
        }
    }
    Ok(())
}

fn check_texts(value: Value<'_>) -> Result<(), Trouble> {
    match value {
        Value::List(items) => items.iter().copied().try_for_each(check_texts),
        Value::Map(pairs) => pairs.iter().map(|pair| pair.1).try_for_each(check_texts),
        Value::Scalar(_) => value.bytes().map_or(Ok(()), check_text),
    }
}

pub(super) fn check(query: &Query<'_>, body: &[u8], about: &mut About<'_>) {
    let Some(template) = query.template.as_ref().filter(|template| !template.r#type.0.is_empty()) else {
        return;
    };
    let arena = Bump::new();
    let service =
        Value::read(&mut Cursor::new(body), &arena).map_or(Value::NIL, |query| query.get("Service"));
    let outcome = match template.r#type.0 {
        b"name_prefix_match" => check_regexp(template.regexp.0).and_then(|()| check_texts(service)),
        other => Err(Trouble::Invalid(format!("its Type \"{}\" is unknown", Safe(other)))),
    };
    let which = format!("the template of query \"{}\"", Safe(query.name.0));
    match outcome {
        Ok(()) => {}
        Err(Trouble::Invalid(why)) => {
            about.add(Code::QueryTemplateInvalid, Mend::Drop, format!("{which} does not compile: {why}"))
        }
        Err(Trouble::Unchecked(why)) => {
            about.add(Code::QueryTemplateUnchecked, Fix::None, format!("{which} went unchecked: {why}"))
        }
    }
}
