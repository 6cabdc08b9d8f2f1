//! Records that a target loads, and takes to mean something else.

use std::collections::BTreeMap;

use super::behaviour::BehaviourRules;
use crate::{
    base::{
        collector::Collector,
        error::Location,
        finding::{Code, Finding},
        mend::Mend,
        release::Release,
        text::Safe,
        units::counted,
    },
    product::consul::{
        entry::Entry,
        identity::Identity,
        meaning::{Effect, SkippedField, losses},
        state::origin::Origin,
        tables::config_kinds::ConfigKind,
        versions::OBEYS_LEGACY_ACLS,
        views::row::Row,
    },
    schema::field_check::lost::LostField,
};

/// Bounds the memory that the keys of maps can take.
const MAX_SETTINGS: usize = 1000;
const RECORDS_NAMED: usize = 5;

/// The records that use one setting.
struct Uses {
    records: u64,
    first: Location,
    last_ordinal: u64,
    /// The first few of the records.
    names: Vec<String>,
    why: String,
}

pub(crate) struct MeaningRules {
    target: Release,
    /// The uses of each setting, by the type or kind of record, and what the target does with the field.
    settings: BTreeMap<(String, String), Uses>,
    behaviour: BehaviourRules,
}

fn why_unknown(field: &LostField, target: Release) -> String {
    let Some(known_to) = field.known_to else { return "that version has no such field".into() };
    match known_to.until {
        _ if known_to.needs_enterprise && !target.enterprise => "only Consul Enterprise has it".into(),
        Some(until) if until <= target.version => format!("it was dropped in {until}"),
        _ => format!("it was added in {}", known_to.since),
    }
}

fn consequence(effect: &Effect) -> String {
    match effect {
        Effect::SettingLost => "that setting would be gone".into(),
        Effect::NoLogins => "nobody could log in with it".into(),
        Effect::FailsLogins => "every login that it selects would fail".into(),
        Effect::Renamed(name) => format!("it calls that field {name}, so the service would not be exported"),
        Effect::Redirects(_) => "the rule would lose the peer or partition that it names".into(),
        Effect::ForeignSource(_) => {
            "an intention for another cluster's service would apply to the local one".into()
        }
        Effect::ScopedSource(_) | Effect::ScopedDestination => {
            "an intention would apply to another service of the same name".into()
        }
        Effect::LooserSource(_) | Effect::LooserDestination => "an intention would lose a condition".into(),
        Effect::NeverExpires => "the token would never expire".into(),
        Effect::OwnRulesLost { .. } => "the token would have whatever the default policy allows".into(),
        Effect::Unconfined => "its rights would hold in the whole cluster".into(),
    }
}

/// A path with stars for its places, such as `Listeners.*.TLS`.
fn without_places(path: &str) -> String {
    let steps = path.split('.').map(|step| if step.parse::<usize>().is_ok() { "*" } else { step });
    steps.collect::<Vec<_>>().join(".")
}

/// What a release does with a field, such as `skips Sources.0.Peer`.
fn treatment(field: &LostField, path: &str) -> String {
    match field.word {
        Some(word) => format!("does not know the {path} \"{word}\""),
        None => format!("skips {path}"),
    }
}

impl MeaningRules {
    pub fn new(target: Release) -> Self {
        Self { target, settings: BTreeMap::new(), behaviour: BehaviourRules::default() }
    }

    /// Whether the target would skip anything of this record that it loads as one of its own.
    fn is_at_risk(&self, entry: &Entry<'_>, origin: &Origin) -> bool {
        if origin.writer() == Some(self.target) {
            return false;
        }
        match entry.row {
            Row::ConfigEntry(config) => {
                ConfigKind::named(config.kind).is_some_and(|kind| kind.is_restored_by(self.target))
            }
            _ => true,
        }
    }

    pub fn visit(&mut self, entry: &Entry<'_>, origin: &Origin, findings: &mut Collector) {
        if !self.is_at_risk(entry, origin) {
            return;
        }
        if let Some(writer) = origin.writer() {
            self.behaviour.visit(entry, writer, findings);
        }
        let mut losses = losses(entry, self.target);
        if origin.writer().is_some_and(|writer| writer.version >= OBEYS_LEGACY_ACLS.end) {
            losses.retain(|loss| !matches!(loss.effect, Effect::OwnRulesLost { .. }));
        }
        // Only these writers have settings that no descriptor knows.
        if !origin.writer().is_some_and(|writer| writer.enterprise || writer.version.is_newer_than_known()) {
            losses.retain(|loss| loss.field.known_to.is_some());
        }
        let (settings, changes): (Vec<SkippedField>, Vec<SkippedField>) =
            losses.into_iter().partition(|loss| loss.effect.leaves_record());
        for loss in &settings {
            self.count(entry, loss);
        }
        let widening = changes.iter().find(|loss| loss.effect.widens_access());
        let Some(SkippedField { field, effect }) = widening.or(changes.first()) else { return };
        let code = if widening.is_some() { Code::AccessWidened } else { Code::MeaningChanged };
        let only_renames = changes.iter().all(|loss| matches!(loss.effect, Effect::Renamed(_)));
        let mend = if only_renames { Mend::RenameFields } else { Mend::AdaptRules };
        let message = format!(
            "Consul {} {} of {}: {}",
            self.target,
            treatment(field, &field.path),
            Identity::of(entry).describe(entry),
            consequence(effect)
        );
        findings.about(entry.record.location()).add(code, mend, message);
    }

    fn count(&mut self, entry: &Entry<'_>, SkippedField { field, effect }: &SkippedField) {
        let table = match entry.row {
            Row::ConfigEntry(config) => Safe(config.kind).to_string(),
            _ => entry.record_type().to_string(),
        };
        let key = (table, treatment(field, &without_places(&field.path)));
        if self.settings.len() >= MAX_SETTINGS && !self.settings.contains_key(&key) {
            return;
        }
        let (first, target) = (entry.record.location(), self.target);
        let uses = self.settings.entry(key).or_insert_with(|| Uses {
            records: 0,
            first,
            last_ordinal: u64::MAX,
            names: Vec::new(),
            why: match effect {
                Effect::SettingLost => why_unknown(field, target),
                _ => format!("{}, so {}", why_unknown(field, target), consequence(effect)),
            },
        });
        if std::mem::replace(&mut uses.last_ordinal, entry.record.ordinal()) == entry.record.ordinal() {
            return;
        }
        uses.records += 1;
        if uses.names.len() < RECORDS_NAMED {
            uses.names.push(Identity::of(entry).label(entry).to_string());
        }
    }

    pub fn finish(self, findings: &mut Collector) {
        for ((table, treatment), Uses { records, first, names, why, .. }) in self.settings {
            let others = if records > names.len() as u64 { " and others" } else { "" };
            let (records, names) = (counted(records, &format!("{table} record")), names.join(", "));
            let message = format!(
                "Consul {} {treatment}, which is set in {records} ({names}{others}): {why}",
                self.target
            );
            findings.push(Finding::new(Code::FieldLost, first, message));
        }
    }
}
