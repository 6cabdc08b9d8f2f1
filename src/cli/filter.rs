//! The arguments that pick records.

use std::ffi::OsString;

use super::input;
use crate::{
    base::{
        error::Result,
        name_match::{Compared, NamePattern},
    },
    commands::decode::{RecordFilter, TypeChoice},
    product::{any::AnyProduct, conventions::CommandName, request::given},
    schema::secrets::Secrets,
};

#[derive(clap::Args)]
pub(super) struct FilterArgs {
    /// Only this type: a name from `inspect`, a number, or node, service, sidecar, check
    #[arg(long = "type", value_name = "TYPE", value_delimiter = ',')]
    kinds: Vec<String>,
    /// Only this node, with its services, checks, sessions and coordinates. Without --peer, a peer's
    /// node of that name too
    #[arg(long, value_name = "NAME")]
    node: Vec<OsString>,
    /// Only this service, with its sidecars, checks and config entries. Without --peer, a peer's
    /// service of that name too
    #[arg(long, value_name = "NAME")]
    service: Vec<OsString>,
    /// Only keys, or jobs, that start with this
    #[arg(long, value_name = "PREFIX")]
    prefix: Vec<OsString>,
    /// Only what was imported from this peer; '' for only the local records
    #[arg(long, value_name = "NAME")]
    peer: Vec<OsString>,
    /// Only this Enterprise partition
    #[arg(long, value_name = "NAME")]
    partition: Vec<OsString>,
    /// Only this namespace
    #[arg(long, value_name = "NAME")]
    namespace: Vec<OsString>,
}

#[derive(clap::Args)]
pub(super) struct SecretsArg {
    /// Print tokens, keys, KV values, check output and the like instead of masking them
    #[arg(long)]
    show_secrets: bool,
}

impl SecretsArg {
    pub fn get(&self) -> Secrets {
        if self.show_secrets { Secrets::Shown } else { Secrets::Masked }
    }
}

fn patterns(arguments: &[OsString], compared: Compared) -> Vec<NamePattern> {
    input::names(arguments.to_vec()).into_iter().map(|name| NamePattern::new(name, compared)).collect()
}

impl FilterArgs {
    pub fn for_product(&self, product: AnyProduct, command: CommandName) -> Result<RecordFilter> {
        let filter = RecordFilter {
            kinds: self.kinds.iter().map(|kind| TypeChoice::parse(kind, product)).collect::<Result<_>>()?,
            nodes: patterns(&self.node, Compared::Name),
            services: patterns(&self.service, Compared::Name),
            prefixes: patterns(&self.prefix, Compared::StartOfKey),
            peers: patterns(&self.peer, Compared::Name),
            partitions: patterns(&self.partition, Compared::Name),
            namespaces: patterns(&self.namespace, Compared::Name),
        };
        product
            .conventions()
            .admit(command, &given(filter.names().map(|(setting, names)| (setting, !names.is_empty()))))?;
        Ok(filter)
    }
}
