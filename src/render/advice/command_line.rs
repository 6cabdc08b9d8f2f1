//! Writes a request as the command line that parses into it.

use std::path::Path;

use crate::{
    base::shell::{path_bytes, shell_path, shell_word},
    evidence::request::{Before, EvidenceRequest},
    product::{
        consul::versions::Release,
        request::{DoctorRequest, ModelRequest, Names, PruneRequest, RepairRequest},
    },
};

/// Its words are quoted already.
pub(super) struct CommandLine(Vec<String>);

impl CommandLine {
    pub fn new(command: &str, file: &Path) -> Self {
        Self(vec![format!("snaptool {command}"), shell_path(file)])
    }

    pub fn switch(&mut self, flag: &str, is_on: bool) -> &mut Self {
        if is_on {
            self.0.push(flag.into());
        }
        self
    }

    pub fn value(&mut self, flag: &str, value: impl AsRef<[u8]>) -> &mut Self {
        let value = value.as_ref();
        // A value that follows an equals sign can't be taken for a flag.
        let separator = if value.len() > 1 && value.starts_with(b"-") { '=' } else { ' ' };
        self.0.push(format!("{flag}{separator}{}", shell_word(value)));
        self
    }

    fn values<V: AsRef<[u8]>>(&mut self, flag: &str, values: impl IntoIterator<Item = V>) -> &mut Self {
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
        let EvidenceRequest { before, inventories, history, points, estimates, min_observations } = request;
        match before {
            Some(Before::Ago(span)) => self.value("--deregistered-before", format!("{span:#}")),
            Some(Before::Time(time)) => self.value("--deregistered-before", time.to_string()),
            Some(Before::Index(index)) => self.value("--before-index", index.to_string()),
            None => self,
        };
        self.values("--history", history.iter().map(|path| path_bytes(path)));
        self.values("--clock", points.iter().map(|point| format!("{}={}", point.index, point.time)));
        self.switch("--estimate-age", *estimates);
        if *min_observations > 1 {
            self.value("--min-observations", min_observations.to_string());
        }
        self.0.extend(inventories.flags().iter().map(|word| shell_word(word)));
        self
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
        self.values("--records", record_files.iter().map(|path| path_bytes(path)))
    }

    pub fn doctor(&mut self, DoctorRequest { evidence, model }: &DoctorRequest) -> &mut Self {
        self.evidence(evidence).model(model)
    }

    pub fn prune(
        &mut self,
        PruneRequest { evidence, names, allows_outage, allows_loss, model }: &PruneRequest,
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
        self.0.join(" ")
    }
}
