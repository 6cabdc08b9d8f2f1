//! Writes a request as the command line that parses into it.

use std::{path::Path, sync::OnceLock};

use clap::{ValueEnum, builder::PossibleValue};

use crate::{
    base::{
        hint::Rerun,
        release::Release,
        shell::{path_bytes, shell_word},
    },
    evidence::{
        inventory::Covers,
        request::{Before, EvidenceRequest},
    },
    product::request::{Criteria, ModelRequest, Names, RepairRequest},
};

/// A command of ours, word by word. Only its text is quoted.
#[derive(Clone, Default)]
pub(crate) struct CommandLine {
    pub command: String,
    pub operands: Vec<Vec<u8>>,
    /// Each flag, with its value unless it is a switch.
    pub flags: Vec<(String, Option<Vec<u8>>)>,
}

/// The command line that is running, as clap has parsed it. A refusal prints the one that would go on.
pub(crate) static RUNNING: OnceLock<CommandLine> = OnceLock::new();

impl CommandLine {
    pub fn new(command: &str, file: &Path) -> Self {
        Self { command: command.into(), operands: vec![path_bytes(file)], flags: Vec::new() }
    }

    pub fn running() -> Self {
        RUNNING.get().cloned().unwrap_or_default()
    }

    pub fn has(&self, flag: &str) -> bool {
        self.flags.iter().any(|(own, _)| own == flag)
    }

    pub fn without(&mut self, flag: &str) -> &mut Self {
        self.flags.retain(|(own, _)| own != flag);
        self
    }

    pub fn change(&mut self, rerun: &Rerun) -> &mut Self {
        match rerun {
            Rerun::With(setting) => self.switch(setting.flag(), true),
            Rerun::WithValue(setting, value) => self.without(setting.flag()).value(setting.flag(), value),
            Rerun::WithInput { old, new } => {
                if let Some(operand) = self.operands.iter_mut().find(|operand| **operand == path_bytes(old)) {
                    *operand = path_bytes(new);
                }
                self
            }
            Rerun::ToBareState => self.without("-o").value("-o", "state.bin").switch("--bare", true),
        }
    }

    pub fn reads_stdin(&self) -> bool {
        let values = self.flags.iter().filter_map(|(_, value)| value.as_ref());
        self.operands.iter().chain(values).any(|word| word == b"-" || word.ends_with(b"=-"))
    }

    pub fn switch(&mut self, flag: &str, is_on: bool) -> &mut Self {
        if is_on && !self.has(flag) {
            self.flags.push((flag.into(), None));
        }
        self
    }

    pub fn value(&mut self, flag: &str, value: impl AsRef<[u8]>) -> &mut Self {
        self.flags.push((flag.into(), Some(value.as_ref().into())));
        self
    }

    pub fn values<V: AsRef<[u8]>>(&mut self, flag: &str, values: impl IntoIterator<Item = V>) -> &mut Self {
        for value in values {
            self.value(flag, value);
        }
        self
    }

    pub fn target(&mut self, target: Option<Release>) -> &mut Self {
        self.values("--target", target.map(|target| target.to_string()))
    }

    pub fn model(&mut self, ModelRequest { choice, profile_file }: &ModelRequest) -> &mut Self {
        self.target(choice.target);
        self.values("--profile", profile_file.as_deref().map(path_bytes))
    }

    fn evidence(&mut self, request: &EvidenceRequest) -> &mut Self {
        let EvidenceRequest {
            before,
            is_grace: _,
            inventories,
            history,
            points,
            estimates,
            min_observations,
        } = request;
        match before {
            Some(Before::Index(index)) => self.value("--before-index", index.to_string()),
            Some(when) => self.value("--deregistered-before", when.to_string()),
            None => self,
        };
        self.values("--history", history.iter().map(|path| path_bytes(path)));
        self.values("--clock", points.iter().map(|point| format!("{}={}", point.index, point.time)));
        self.switch("--estimate-age", *estimates);
        if *min_observations > 1 {
            self.value("--min-observations", min_observations.to_string());
        }
        for file in &inventories.files {
            let label = match (file.kind, &file.host) {
                (Some(kind), Some(host)) => format!("{kind}@{host}="),
                (Some(kind), None) => format!("{kind}="),
                (None, _) => String::new(),
            };
            self.value("--live", [label.as_bytes(), file.path.as_os_str().as_encoded_bytes()].concat());
        }
        self.values("--live-namespace", &inventories.namespace);
        self.values(
            "--live-covers",
            inventories.covers.to_possible_value().as_ref().map(PossibleValue::get_name),
        )
    }

    fn names(&mut self, names: &Names) -> &mut Self {
        let Names {
            nodes,
            instances,
            checks,
            services,
            session_names,
            session_nodes,
            kv_prefixes,
            logins,
            jobs,
            lease_prefixes,
            records: _,
            record_files,
        } = names;
        self.values("--node", nodes);
        self.values("--instance", instances);
        self.values("--check", checks);
        self.values("--service", services.iter().map(ToString::to_string));
        self.values("--session-name", session_names.iter().map(ToString::to_string));
        self.values("--session-node", session_nodes);
        self.values("--kv-prefix", kv_prefixes);
        self.values("--logins", logins.iter().map(|old| format!("{}={}", old.method, old.before)));
        self.values("--job", jobs.iter().map(ToString::to_string));
        self.values("--lease-prefix", lease_prefixes);
        self.values("--records", record_files.iter().map(|path| path_bytes(path)))
    }

    pub fn doctor(&mut self, Criteria { evidence, model, .. }: &Criteria) -> &mut Self {
        self.evidence(evidence).model(model)
    }

    pub fn prune(
        &mut self,
        Criteria { evidence, names, allows_outage, allows_loss, model }: &Criteria,
    ) -> &mut Self {
        self.evidence(evidence).switch("--allow-outage", *allows_outage).names(names).model(model);
        self.switch("--allow-loss", *allows_loss)
    }

    pub fn repair(&mut self, request: &RepairRequest) -> &mut Self {
        let RepairRequest { target, allows_loss, fixes, skips, for_new_cluster, new_identity } = request;
        self.target(*target);
        self.values("--fix", fixes.iter().map(ToString::to_string));
        self.values("--skip", skips.iter().map(ToString::to_string));
        self.switch("--as-replacement", new_identity.replaces_old)
            .switch("--for-new-cluster", *for_new_cluster);
        self.values("--datacenter", &new_identity.datacenter);
        self.switch("--fresh-ca", new_identity.has_fresh_ca)
            .switch("--drop-tokens", new_identity.drops_tokens);
        self.switch("--allow-loss", *allows_loss)
    }

    pub fn text(&self) -> String {
        let mut text = format!("snaptool {}", self.command);
        for operand in &self.operands {
            text += &format!(" {}", shell_word(operand));
        }
        for (flag, value) in &self.flags {
            text += &match value.as_deref() {
                None => format!(" {flag}"),
                // A value that follows an equals sign can't be taken for a flag.
                Some(value @ [b'-', _, ..]) => format!(" {flag}={}", shell_word(value)),
                Some(value) => format!(" {flag} {}", shell_word(value)),
            };
        }
        text
    }
}

impl ValueEnum for Covers {
    fn value_variants<'a>() -> &'a [Self] {
        &[Self::Namespaces, Self::Cluster, Self::Datacenter]
    }

    fn to_possible_value(&self) -> Option<PossibleValue> {
        let (name, help) = match self {
            Self::Unknown => return None,
            Self::Namespaces => ("namespaces", "Each list has everything in the namespaces that it shows"),
            Self::Cluster => ("cluster", "Each list has everything in its cluster"),
            Self::Datacenter => ("datacenter", "The same, and no other cluster uses this datacenter"),
        };
        Some(PossibleValue::new(name).help(help))
    }
}
