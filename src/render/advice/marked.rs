//! The commands that remove what was marked in the explorer.

use std::path::Path;

use super::command_line::CommandLine;
use crate::product::request::PruneRequest;

/// The dry run, and then the prune itself.
pub(crate) fn prune_commands(file: &Path, request: &PruneRequest, lease_prefixes: &[Vec<u8>]) -> Vec<String> {
    let mut command = CommandLine::new("prune", file);
    command.prune(request);
    for prefix in lease_prefixes {
        command.value("--lease-prefix", prefix);
    }
    let dry_run = format!("{} --dry-run", command.text());
    vec![dry_run, command.switch("--allow-loss", !lease_prefixes.is_empty()).text()]
}
