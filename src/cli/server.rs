//! The arguments for a throwaway server.

use std::{path::PathBuf, time::Duration};

use super::values;
use crate::{
    base::error::Result,
    product::any::AnyProduct,
    server::{program::Program, run::Limits},
};

/// For a command whose server may lead.
#[derive(Clone, Copy, clap::Args)]
pub(super) struct NetworkArg {
    /// Let a throwaway server lead where the system allows no network namespace. It may dial out
    #[arg(long)]
    allow_network: bool,
}

impl NetworkArg {
    pub fn grant(self, program: Program) -> Program {
        Program { allows_network: self.allow_network, ..program }
    }
}

/// For a command that runs a server only if it is asked to.
#[derive(clap::Args)]
pub(super) struct ProbeArg {
    /// Your Consul program. A throwaway server of it must restore the snapshot and become the leader
    #[arg(long, value_name = "PATH")]
    pub consul: Option<PathBuf>,
    #[command(flatten)]
    pub network: NetworkArg,
}

impl ProbeArg {
    pub fn find(&self) -> Result<Option<Program>> {
        let Some(path) = &self.consul else { return Ok(None) };
        Ok(Some(self.network.grant(Program::find(AnyProduct::Consul, Some(path))?)))
    }
}

#[derive(clap::Args)]
pub(super) struct ServerArgs {
    /// Your Consul program. A throwaway server of it does the job [default: the one on PATH]
    #[arg(long, value_name = "PATH")]
    pub consul: Option<PathBuf>,
    /// Stop a server that takes more memory than this [default: 80% of what is available]
    #[arg(long, value_name = "SIZE", value_parser = values::size)]
    pub kill_above: Option<u64>,
    /// Stop a server that takes longer than this
    #[arg(long, value_name = "TIME", default_value = "30m", value_parser = values::duration)]
    pub timeout: Duration,
}

impl ServerArgs {
    pub fn limits(&self) -> Result<Limits> {
        Limits::new(self.kill_above, self.timeout)
    }

    pub fn find_consul(&self) -> Result<Program> {
        Program::find(AnyProduct::Consul, self.consul.as_deref())
    }
}
