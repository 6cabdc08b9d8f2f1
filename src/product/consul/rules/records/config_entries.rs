//! What a restore asks of a config entry, beyond the types of its fields.

use bumpalo::Bump;

use crate::{
    base::{collector::About, finding::Code, mend::Mend, names::is_uuid, release::Version, text::Safe},
    format::wire::{cursor::Cursor, value::Value},
    product::consul::{
        versions::{COMPUTES_PROTOCOL, INDEXES_KIND_FIELD, REFUSES_NIL_SETTINGS},
        views::config_entry::{ConfigEntry, kind_since},
    },
};

pub(super) fn check(config: &ConfigEntry<'_>, about: &mut About<'_>) {
    let kind = Safe(config.kind);
    if config.is_nameless() {
        about.add(Code::IdentityEmpty, Mend::Drop, format!("a {kind} entry has no Name"));
    }
    if !config.has_kind && kind_since(config.kind).is_some_and(|since| INDEXES_KIND_FIELD.contains(&since)) {
        let message = format!("a {kind} entry has no Kind");
        about.add_for(INDEXES_KIND_FIELD, Code::IdentityEmpty, Mend::Drop, message);
    }
    let check_content = match config.kind {
        b"proxy-defaults" => check_proxy_defaults,
        b"service-intentions" => check_intentions,
        _ => return,
    };
    if let Ok(entry) = Value::read(&mut Cursor::new(config.entry), &Bump::new()) {
        check_content(entry, about);
    }
}

/// A server indexes the IDs that the old API gave to intentions.
fn check_intentions(entry: Value<'_>, about: &mut About<'_>) {
    for source in entry.get("Sources").items() {
        let id = source.text("LegacyID");
        if !id.is_empty() && !is_uuid(id) {
            let message = format!(
                "the LegacyID of the intention from {} to {} is not a UUID",
                Safe(source.text("Name")),
                Safe(entry.text("Name"))
            );
            about.add(Code::UuidInvalid, Mend::Drop, message);
        }
    }
}

/// A server walks `Config` by reflection, and later versions also read the protocol from it.
fn check_proxy_defaults(entry: Value<'_>, about: &mut About<'_>) {
    let config = entry.get("Config");
    let mut refuse = |versions, what: &str| {
        let message = format!("the Config of proxy-defaults has {what}");
        about.add_for(versions, Code::FieldInvalid, Mend::Drop, message);
    };
    if holds(config, &|value| value.items().contains(&Value::NIL)) {
        refuse(Version::ALL, "a nil in a list");
    } else if holds(config, &|value| value.pairs().iter().any(|(_, inner)| *inner == Value::NIL)) {
        for versions in REFUSES_NIL_SETTINGS {
            refuse(versions, "a key whose value is nil");
        }
    }
    let has_odd_protocol = config.pairs().iter().any(|(key, value)| {
        key.bytes().is_some_and(|key| key.eq_ignore_ascii_case(b"protocol"))
            && matches!(value, Value::List(_) | Value::Map(_))
    });
    if has_odd_protocol {
        for versions in COMPUTES_PROTOCOL {
            refuse(versions, "a list or a map as its protocol");
        }
    }
}

/// Whether the value, or any value inside it, passes the test.
fn holds(value: Value<'_>, test: &dyn Fn(Value<'_>) -> bool) -> bool {
    test(value)
        || value.items().iter().any(|item| holds(*item, test))
        || value.pairs().iter().any(|(_, inner)| holds(*inner, test))
}
