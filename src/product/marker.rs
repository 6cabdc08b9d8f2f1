//! Checks that a marker in the secret fields of a record or a command reaches no default output.

use bstr::ByteSlice;
use bumpalo::Bump;

use super::any::AnyProduct;
use crate::{
    format::scan::batch::Record,
    schema::{present::Disclosure, sample::HIDDEN, secrets::Secrets},
};

/// Returns whether the marker is there when secrets are asked for.
#[track_caller]
fn assert_masked(what: &str, output: impl Fn(Secrets) -> String) -> bool {
    let masked = output(Secrets::Masked);
    assert!(!masked.contains(HIDDEN), "{what} shows a secret: {masked}");
    output(Secrets::Shown).contains(HIDDEN)
}

/// Tries all that commands show of a snapshot's record. Returns whether the record had a secret.
#[track_caller]
pub(super) fn assert_record_is_masked(product: AnyProduct, record: &[u8]) -> bool {
    let arena = Bump::new();
    let item = product.item(Record::new(1, 0, record), &arena);
    assert_masked(&product.table(item.type_byte()).name, |secrets| {
        // An outline would hide everything, and so prove nothing about the descriptor.
        let disclosure = Disclosure::of(secrets, || true);
        let content = serde_json::to_string(&item.content(disclosure, &arena).unwrap()).unwrap();
        let flaw = item.flaw_finding().map(|finding| finding.message).unwrap_or_default();
        format!("{content} {} {} {flaw}", item.label().1, item.masked_path().as_bstr())
    })
}

/// Tries all that `log` shows of a command. Returns whether the command had a secret.
#[track_caller]
pub(super) fn assert_command_is_masked(product: AnyProduct, command: &[u8]) -> bool {
    let arena = Bump::new();
    assert_masked(&product.command_name(command), |secrets| {
        let request = product.request(command, secrets, &arena);
        let touches = product.touches(&request).touches;
        serde_json::to_string(&(product.present(&request, &arena), touches)).unwrap()
    })
}
