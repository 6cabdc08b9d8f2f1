//! The arguments that name inventories.

use std::{
    fs,
    path::{Path, PathBuf},
};

use crate::{
    base::user_file::{is_running_cluster, scheme_and_rest},
    evidence::{
        inventory::{Covers, InventoryFile, InventoryRequest},
        owner::InventoryKind,
    },
    server::{kubernetes, running},
};

const HEADING: &str = "By what is really alive";

fn kind_named(name: &str) -> Option<InventoryKind> {
    clap::ValueEnum::from_str(name.trim(), true).ok()
}

fn running_cluster(name: &Path) -> Result<InventoryFile, String> {
    let (scheme, rest) = scheme_and_rest(name).unwrap_or_default();
    let fetch = match (scheme.to_ascii_lowercase().as_str(), rest) {
        ("kube", _) => kubernetes::pods,
        ("consul", "") => running::members,
        _ => return Err("of running clusters, only kube://[CONTEXT] and consul:// give a list".into()),
    };
    Ok(InventoryFile { path: name.into(), fetch: Some(fetch), ..InventoryFile::default() })
}

/// `[KIND=]FILE`, `containers@HOST=FILE` or a running cluster. The name of a file may have a `=` in it too.
pub(crate) fn inventory_file(text: &str) -> Result<InventoryFile, String> {
    if is_running_cluster(Path::new(text)) {
        return running_cluster(Path::new(text));
    }
    let whole = InventoryFile { path: text.into(), ..InventoryFile::default() };
    let Some((label, path)) = text.split_once('=') else { return Ok(whole) };
    let (name, host) = match label.split_once('@') {
        Some((name, host)) => (name, Some(host.trim())),
        None => (label, None),
    };
    match (kind_named(name), host) {
        (Some(InventoryKind::Containers), Some(host)) if !host.is_empty() => Ok(InventoryFile {
            kind: Some(InventoryKind::Containers),
            host: Some(host.into()),
            path: path.into(),
            ..whole
        }),
        (Some(kind), None) => Ok(InventoryFile { kind: Some(kind), path: path.into(), ..whole }),
        _ if name.chars().all(char::is_alphanumeric) && !fs::exists(text).unwrap_or(false) => {
            Err("KIND is one of pods, allocs, tasks, nodes, services and containers@HOST".into())
        }
        _ => Ok(whole),
    }
}

#[derive(clap::Args)]
pub(super) struct LiveArgs {
    /// An inventory, or - for standard input: kubectl's pods, Nomad's allocations or snapshot,
    /// Marathon's tasks or `consul members`. A plain list needs its KIND: pods, allocs, tasks, nodes or
    /// services. `docker ps` is containers@HOST=FILE. `kube://[CONTEXT]` asks Kubernetes for its pods,
    /// and consul:// asks for the members
    #[arg(long, value_name = "[KIND=]FILE", value_parser = inventory_file, allow_hyphen_values = true)]
    #[arg(help_heading = HEADING)]
    live: Vec<InventoryFile>,
    /// The namespace of pods that are listed without one
    #[arg(long, value_name = "NAME", requires = "live", help_heading = HEADING)]
    live_namespace: Option<String>,
    /// What the inventories show in full. Without it, what they lack is dead only if it fails a check too
    #[arg(long, value_enum, value_name = "SCOPE", ignore_case = true, requires = "live")]
    #[arg(help_heading = HEADING)]
    live_covers: Option<Covers>,
}

impl LiveArgs {
    pub fn paths(&self) -> impl Iterator<Item = &PathBuf> {
        self.live.iter().map(|live| &live.path)
    }

    pub fn request(&self) -> InventoryRequest {
        InventoryRequest {
            files: self.live.clone(),
            namespace: self.live_namespace.clone(),
            covers: self.live_covers.unwrap_or_default(),
        }
    }
}
