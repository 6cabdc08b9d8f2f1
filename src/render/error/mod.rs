//! Errors in the words of the command line: with its flags, and with the commands that help.

mod edit;
mod input;
mod live;
mod lookup;
mod output;
mod selection;
mod server;

use crate::base::{
    error::Error,
    hint::{Hint, OwnFile, Setting},
};

fn flag(setting: Setting) -> &'static str {
    match setting {
        Setting::Check => "--check",
        Setting::DeadShare => "--dead",
        Setting::Fix => "--fix",
        Setting::Instance => "--instance",
        Setting::Inventory => "--live",
        Setting::Job => "--job",
        Setting::KeyPrefix => "--kv-prefix",
        Setting::LeasePrefix => "--lease-prefix",
        Setting::Node => "--node",
        Setting::OwnerKind => "--by",
        Setting::Records => "--records",
        Setting::RecordType => "--type",
        Setting::Service => "--service",
        Setting::ServicesPerVm => "--services-per-vm",
        Setting::SessionName => "--session-name",
        Setting::SessionNode => "--session-node",
        Setting::Skip => "--skip",
        Setting::Upstreams => "--upstreams",
        Setting::ValueSize => "--value-size",
        Setting::WithoutServer => "--without",
    }
}

fn maker(file: OwnFile) -> &'static str {
    match file {
        OwnFile::Plan => "snaptool prune --plan",
        OwnFile::Profile => "snaptool bench calibrate",
        OwnFile::Baseline => "snaptool bench restore --format json",
    }
}

fn describe_hint(hint: &Hint) -> String {
    match hint {
        Hint::Remake(file) => format!("`{}` writes one.", maker(*file)),
        Hint::Input(hint) => input::describe(hint),
        Hint::Selection(hint) => selection::describe(hint),
        Hint::Output(hint) => output::describe(hint),
        Hint::Edit(hint) => edit::describe(hint),
        Hint::Lookup(hint) => lookup::describe(hint),
        Hint::Server(hint) => server::describe(hint),
        Hint::Live(hint) => live::describe(hint),
    }
}

/// Its first line says what is wrong, and the others what to do.
pub(crate) fn describe(error: &Error) -> String {
    let text = error.text(flag);
    match error.suggestion() {
        Some(hint) => format!("{text}\n{}", describe_hint(hint)),
        None => text,
    }
}
