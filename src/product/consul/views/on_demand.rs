//! Views of the record types that a snapshot has few of. They are read on demand, with serde.

use jiff::Timestamp;
use serde::{Deserialize, Deserializer};

use crate::{
    base::names::{Scope, unless_default},
    format::wire::go,
};

/// A string or byte field, which Consul may write as nil.
#[derive(Clone, Copy, Default)]
pub(crate) struct Raw<'a>(pub &'a [u8]);

impl<'de: 'a, 'a> Deserialize<'de> for Raw<'a> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Ok(Self(Option::<&bstr::BStr>::deserialize(deserializer)?.map_or(&[], |text| text)))
    }
}

impl Raw<'_> {
    pub fn time(self) -> Option<Timestamp> {
        go::time(self.0)
    }
}

fn nil_as_zero<'de, T: Deserialize<'de> + Default, D: Deserializer<'de>>(
    deserializer: D,
) -> Result<T, D::Error> {
    Ok(Option::deserialize(deserializer)?.unwrap_or_default())
}

/// Declares views whose fields have Consul's names, and are zero when they are missing or nil.
macro_rules! views {
    ($($(#[$doc:meta])* $name:ident { $($(#[$attribute:meta])* $field:ident: $type:ty),* $(,)? })*) => {$(
        $(#[$doc])*
        #[derive(Default, Deserialize)]
        #[serde(rename_all = "PascalCase", default, bound(deserialize = "'de: 'a"))]
        pub(crate) struct $name<'a> {
            $($(#[$attribute])* #[serde(deserialize_with = "nil_as_zero")] pub $field: $type),*
        }
    )*};
}

views! {
    /// Any record with an `ID` or a `Name`.
    Identified {
        #[serde(rename = "ID")] id: Raw<'a>,
        name: Raw<'a>,
        auth_method: Raw<'a>,
        namespace: Raw<'a>,
        partition: Raw<'a>,
    }
    Role { name: Raw<'a>, policies: Vec<Option<Link<'a>>> }
    Link { #[serde(rename = "ID")] id: Raw<'a> }
    Query {
        #[serde(rename = "ID")] id: Raw<'a>,
        name: Raw<'a>,
        session: Raw<'a>,
        template: Option<Template<'a>>,
    }
    Template { r#type: Raw<'a>, regexp: Raw<'a> }
    Intention { created_at: Raw<'a>, updated_at: Raw<'a>, create_index: u64, modify_index: u64 }
    CaRoot { active: bool, not_before: Raw<'a>, create_index: u64 }
    CaProvider { intermediate_cert: Raw<'a> }
    CaConfig {
        #[serde(rename = "ClusterID")] cluster_id: Raw<'a>,
        provider: Raw<'a>,
        config: Option<CaSettings<'a>>,
    }
    CaSettings { root_cert: Raw<'a> }
    Federation { state: Option<FederationState<'a>> }
    FederationState { datacenter: Raw<'a>, updated_at: Raw<'a>, modify_index: u64, primary_modify_index: u64 }
    SystemMetadata { key: Raw<'a>, value: Raw<'a>, create_index: u64 }
    VirtualIp {
        #[serde(rename = "IP")] ip: Raw<'a>,
        #[serde(rename = "ManualIPs")] manual_ips: Vec<Raw<'a>>,
        service: VirtualIpOwner<'a>,
        create_index: u64,
    }
    /// 1.11 and 1.12 have the name here, and later versions inside `service_name`.
    VirtualIpOwner {
        peer: Raw<'a>,
        service_name: Option<ScopedName<'a>>,
        name: Raw<'a>,
        namespace: Raw<'a>,
        partition: Raw<'a>,
    }
    ScopedName { name: Raw<'a>, namespace: Raw<'a>, partition: Raw<'a> }
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "PascalCase", default)]
pub(crate) struct FreeVirtualIp<'a> {
    #[serde(rename = "IP", borrow)]
    pub ip: Raw<'a>,
    pub is_counter: bool,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "PascalCase", default)]
pub(crate) struct Autopilot {
    pub cleanup_dead_servers: bool,
    pub min_quorum: u64,
}

impl<'a> VirtualIp<'a> {
    pub fn owner(&self) -> (Scope<'a>, &'a [u8]) {
        let owner = &self.service;
        let flat = ScopedName { name: owner.name, namespace: owner.namespace, partition: owner.partition };
        let ScopedName { name, namespace, partition } = owner.service_name.as_ref().unwrap_or(&flat);
        (
            Scope {
                partition: unless_default(partition.0),
                peer: owner.peer.0,
                namespace: unless_default(namespace.0),
            },
            name.0,
        )
    }
}
