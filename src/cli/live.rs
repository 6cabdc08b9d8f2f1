//! The arguments that name inventories.

use std::{fs, path::PathBuf};

use crate::{
    error::Result,
    inventory::{Inventories, InventoryFile, InventoryRequest, Kind},
};

const HEADING: &str = "By what is really alive";

fn kind_named(name: &str) -> Option<Kind> {
    match name.trim().to_lowercase().as_str() {
        "pods" | "pod" => Some(Kind::Pods),
        "allocs" | "alloc" | "allocations" => Some(Kind::Allocs),
        "tasks" | "task" => Some(Kind::Tasks),
        "nodes" | "node" | "members" => Some(Kind::Nodes),
        "services" | "service" => Some(Kind::Services),
        _ => None,
    }
}

/// `[KIND=]FILE`. The name of a file may have a `=` in it too.
fn inventory_file(text: &str) -> Result<InventoryFile, String> {
    if let Some((name, path)) = text.split_once('=') {
        if let Some(kind) = kind_named(name) {
            return Ok(InventoryFile { kind: Some(kind), path: path.into() });
        }
        if name.chars().all(char::is_alphanumeric) && !fs::exists(text).unwrap_or(false) {
            return Err("KIND is one of pods, allocs, tasks, nodes and services".into());
        }
    }
    Ok(InventoryFile { kind: None, path: text.into() })
}

#[derive(clap::Args)]
pub(super) struct LiveArgs {
    /// An inventory, or - for standard input: kubectl's pods, Nomad's allocations or snapshot,
    /// Marathon's tasks or `consul members`. A plain list needs its KIND: pods, allocs, tasks, nodes or
    /// services
    #[arg(long, value_name = "[KIND=]FILE", value_parser = inventory_file, allow_hyphen_values = true)]
    #[arg(help_heading = HEADING)]
    live: Vec<InventoryFile>,
    /// The namespace of pods that are listed without one
    #[arg(long, value_name = "NAME", requires = "live", help_heading = HEADING)]
    live_namespace: Option<String>,
    /// The inventories cover every namespace, so one that they don't show has nothing alive
    #[arg(long, requires = "live", help_heading = HEADING)]
    live_complete: bool,
}

impl LiveArgs {
    pub fn paths(&self) -> impl Iterator<Item = &PathBuf> {
        self.live.iter().map(|live| &live.path)
    }

    pub fn request(&self) -> InventoryRequest {
        InventoryRequest {
            files: self.live.clone(),
            namespace: self.live_namespace.clone(),
            is_complete: self.live_complete,
        }
    }

    pub fn read(&self) -> Result<Inventories> {
        self.request().read()
    }
}
