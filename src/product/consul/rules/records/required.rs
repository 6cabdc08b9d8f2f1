//! The fields without which the index of a rare type fails, as its descriptor lists them.

use bumpalo::Bump;

use crate::{
    base::{collector::About, finding::Code, mend::Mend, names::is_uuid},
    format::wire::value::Value,
    product::consul::{
        entry::Entry,
        fields::present,
        tables::{Descriptor, RecordType, Support},
    },
    schema::{
        present::Disclosure,
        shape::{Required, RequiredForm},
    },
};

fn value_at<'a>(body: Value<'a>, path: &str) -> Value<'a> {
    path.split('.').fold(body, Value::get)
}

/// What is wrong with one required field, if anything.
fn fault(required: &Required, body: Value<'_>, record_type: RecordType) -> Option<(Code, Mend, String)> {
    let Required { field, form } = required;
    let is_protobuf = record_type.has_nested_body();
    let value = value_at(body, field);
    let text = value.bytes().unwrap_or_default();
    let missing =
        |mend: Mend| Some((Code::IdentityEmpty, mend, format!("this {record_type} has no {field}")));
    match form {
        RequiredForm::Message => {
            let (parent, _) = field.rsplit_once('.').unwrap_or_default();
            let has_parent = parent.is_empty() || value_at(body, parent) != Value::NIL;
            if has_parent && !matches!(value, Value::Map(_)) { missing(Mend::Drop) } else { None }
        }
        // In msgpack that has been reported as a flaw already. Protobuf skips such a value.
        _ if value != Value::NIL && value.bytes().is_none() && !is_protobuf => None,
        RequiredForm::UuidOrEmpty if text.is_empty() => None,
        RequiredForm::Uuid | RequiredForm::UuidOrEmpty if !is_uuid(text) => {
            let mend = if is_protobuf { Mend::Drop } else { Mend::DeriveUuids };
            Some((Code::UuidInvalid, mend, format!("the {field} of this {record_type} is not a UUID")))
        }
        RequiredForm::Text if text.is_empty() => {
            let has_id = *field == "Name" && !is_protobuf && !body.text("ID").is_empty();
            missing(if has_id { Mend::UseIdAsName } else { Mend::Drop })
        }
        RequiredForm::Text | RequiredForm::Uuid | RequiredForm::UuidOrEmpty => None,
    }
}

pub(super) fn check(entry: &Entry<'_>, about: &mut About<'_>) {
    let record_type = entry.record_type();
    let Some(Descriptor { required: required @ [_, ..], support: Support::Versions(versions), .. }) =
        record_type.descriptor()
    else {
        return;
    };
    let arena = Bump::new();
    let Ok(body) = present(record_type, entry.record.body(), Disclosure::Everything, &arena) else {
        return;
    };
    for (code, mend, message) in required.iter().filter_map(|field| fault(field, body.value, record_type)) {
        about.add_for(versions.clone(), code, mend, message);
    }
}
