//! Consul behind the seam.
use bumpalo::Bump;

use super::{
    backend::remove_stored_leases,
    conventions::CONVENTIONS,
    entry::{Entry, FieldCheck},
    fields::fit_checker,
    log::{request, touches},
    prune, read,
    repair::Rounds,
    state::origin::Origin,
    tables::{RecordType, Support},
    upgrade_path,
};
use crate::{
    base::{
        error::Result,
        finding::Finding,
        release::{Release, Target},
    },
    format::{
        archive::source::Source,
        scan::{batch::Record, pass::Pass},
    },
    memory::model::ModelChoice,
    product::{
        conventions::Conventions,
        log_request::{LogRequest, PresentedRequest, RegisteredAgent, split_command},
        mending::{MendRequest, Mending},
        questions::{Answers, Questions},
        removal::{Removal, RemovalRequest},
        touch::Touches,
        traits::{Product, Table},
    },
    schema::{field_check::Checker, secrets::Secrets},
};

pub(crate) struct Consul;

impl Product for Consul {
    fn conventions(&self) -> &'static Conventions {
        &CONVENTIONS
    }

    fn table(&self, type_byte: u8) -> Table {
        Table { type_byte, name: RecordType(type_byte).to_string(), section: RecordType(type_byte).section() }
    }

    fn read(&self, source: &Source, pass: Pass, questions: Questions<'_>) -> Result<Answers> {
        read::read(source, pass, questions)
    }

    fn remove(&self, source: &Source, pass: Pass, request: &RemovalRequest<'_>) -> Result<Removal> {
        if request.criteria.names.lease_prefixes.is_empty() {
            prune::remove(source, pass, request)
        } else {
            remove_stored_leases(source, pass, request)
        }
    }

    fn mend(&self, request: &MendRequest<'_>) -> Result<Mending> {
        Rounds::new(request).run()
    }

    fn starts_record(&self, bytes: &[u8]) -> bool {
        RecordType::starts_record(bytes)
    }

    fn is_sound(&self, record: Record<'_>) -> bool {
        Entry::read(record, FieldCheck::Every, &Bump::new()).flaw.is_none()
    }

    fn restores(&self, type_byte: u8, target: Release) -> bool {
        RecordType(type_byte).is_restored_by(target) == Some(true)
    }

    fn fit_checker<'a>(&self) -> Checker<'a> {
        fit_checker()
    }

    fn upgrade_path(&self, from: Release, to: Release) -> Vec<Release> {
        upgrade_path::releases_between(from, to)
    }

    fn is_cured_by(&self, finding: &Finding, release: Release) -> bool {
        upgrade_path::is_converted_by(finding, release)
    }

    fn target_of_log(&self, choice: &ModelChoice, logged: Option<Release>) -> Option<Target> {
        Some(read::logged_target(choice.target_for(&Origin::default()), logged))
    }

    fn claims(&self, command: &[u8]) -> bool {
        request::claims(command)
    }

    fn command_name(&self, command: &[u8]) -> String {
        RecordType(split_command(command).0).to_string()
    }

    fn request<'a>(&self, command: &'a [u8], secrets: Secrets, arena: &'a Bump) -> LogRequest<'a> {
        request::read(command, secrets, arena)
    }

    fn touches(&self, request: &LogRequest<'_>) -> Touches {
        touches::of_request(request)
    }

    fn present<'a>(&self, request: &LogRequest<'a>, arena: &'a Bump) -> PresentedRequest<'a> {
        request::present_request(request, arena)
    }

    fn registered_agent(&self, command: &[u8], arena: &Bump) -> Option<RegisteredAgent> {
        request::registered_server(command, arena)
    }

    fn shows_enterprise(&self, command: &[u8]) -> bool {
        let descriptor = RecordType(split_command(command).0).descriptor();
        descriptor.is_some_and(|descriptor| descriptor.applied_by == Support::Enterprise)
    }

    fn command_fault(&self, command: &[u8], target: Release) -> Option<String> {
        request::command_fault(command, target)
    }
}
