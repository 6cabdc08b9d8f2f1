//! One descriptor for each of Nomad's record types.
//!
//! A struct has the fields of all releases from 0.12 to 2.0. The required fields are those of the indexes
//! of 1.11.

mod access;
mod allocation;
mod cluster;
mod integers;
mod job;
mod node;
mod resources;
mod service;
mod volume;

use std::sync::LazyLock;

use super::Type;
use crate::{
    base::release::{Version, Versions},
    schema::{
        field_names::Vocabulary,
        shape::{Field, Required, RequiredForm, Shape, field},
    },
};

/// All that is known of one type of record. It has no defaults, so a type that leaves a part out does not
/// compile.
pub(crate) struct Descriptor {
    /// The type's name, as Nomad's `inspect` prints it.
    pub name: &'static str,
    pub restored_by: &'static [Versions],
    pub shape: Shape,
    /// The fields that tell its rows apart, within a namespace.
    pub identity: &'static [&'static str],
    /// The fields without which one of the server's indexes fails.
    pub required: &'static [Required],
}

const fn text(field: &'static str) -> Required {
    Required { field, form: RequiredForm::Text }
}

const fn uuid(field: &'static str) -> Required {
    Required { field, form: RequiredForm::Uuid }
}

const INDEX_ROW: Shape = Shape::Struct(&[field("Key", Shape::Text), field("Value", Shape::Uint)]);

const TIME_TABLE: Shape =
    Shape::List(&Shape::Struct(&[field("Index", Shape::Uint), field("Time", Shape::Time)]));

/// The type bytes in the order in which a server writes them.
pub(super) const ORDER: [u8; 32] = [
    5, 2, 0, 28, 1, 3, 4, 6, 7, 8, 15, 9, 10, 16, 19, 17, 18, 11, 12, 64, 13, 14, 21, 22, 23, 24, 30, 25, 26,
    27, 29, 31,
];

/// The descriptors, by type byte.
static DESCRIPTORS: [Descriptor; 32] = [
    Descriptor {
        name: "Node",
        restored_by: &[Version(0, 1, 0).onward()],
        shape: node::NODE,
        identity: &["ID"],
        required: &[uuid("ID"), uuid("SecretID")],
    },
    Descriptor {
        name: "Job",
        restored_by: &[Version(0, 1, 0).onward()],
        shape: job::JOB,
        identity: &["ID"],
        required: &[text("ID"), text("Type")],
    },
    Descriptor {
        name: "Index",
        restored_by: &[Version(0, 1, 0).onward()],
        shape: INDEX_ROW,
        identity: &["Key"],
        required: &[text("Key")],
    },
    Descriptor {
        name: "Eval",
        restored_by: &[Version(0, 1, 0).onward()],
        shape: allocation::EVALUATION,
        identity: &["ID"],
        required: &[uuid("ID"), text("Namespace"), text("JobID"), text("Status")],
    },
    Descriptor {
        name: "Alloc",
        restored_by: &[Version(0, 1, 0).onward()],
        shape: allocation::ALLOCATION,
        identity: &["ID"],
        required: &[uuid("ID"), text("Namespace"), text("JobID"), uuid("EvalID")],
    },
    Descriptor {
        name: "TimeTable",
        restored_by: &[Version(0, 1, 0).onward()],
        shape: TIME_TABLE,
        identity: &[],
        required: &[],
    },
    Descriptor {
        name: "PeriodicLaunch",
        restored_by: &[Version(0, 3, 0).onward()],
        shape: cluster::PERIODIC_LAUNCH,
        identity: &["ID"],
        required: &[text("Namespace"), text("ID")],
    },
    Descriptor {
        name: "JobSummary",
        restored_by: &[Version(0, 4, 1).onward()],
        shape: cluster::JOB_SUMMARY,
        identity: &["JobID"],
        required: &[text("Namespace"), text("JobID")],
    },
    Descriptor {
        name: "VaultAccessor",
        restored_by: &[Version(0, 5, 0).onward()],
        shape: access::VAULT_ACCESSOR,
        identity: &["Accessor"],
        required: &[text("Accessor"), text("AllocID"), text("NodeID")],
    },
    Descriptor {
        name: "JobVersion",
        restored_by: &[Version(0, 6, 0).onward()],
        shape: job::JOB,
        identity: &["ID", "Version"],
        required: &[text("Namespace"), text("ID")],
    },
    Descriptor {
        name: "Deployment",
        restored_by: &[Version(0, 6, 0).onward()],
        shape: cluster::DEPLOYMENT,
        identity: &["ID"],
        required: &[uuid("ID"), text("Namespace"), text("JobID")],
    },
    Descriptor {
        name: "ACLPolicy",
        restored_by: &[Version(0, 7, 0).onward()],
        shape: access::ACL_POLICY,
        identity: &["Name"],
        required: &[text("Name")],
    },
    Descriptor {
        name: "ACLToken",
        restored_by: &[Version(0, 7, 0).onward()],
        shape: access::ACL_TOKEN,
        identity: &["AccessorID"],
        required: &[uuid("AccessorID"), uuid("SecretID")],
    },
    Descriptor {
        name: "SchedulerConfig",
        restored_by: &[Version(0, 9, 0).onward()],
        shape: cluster::SCHEDULER_CONFIGURATION,
        identity: &[],
        required: &[],
    },
    Descriptor {
        name: "ClusterMetadata",
        restored_by: &[Version(0, 10, 4).onward()],
        shape: cluster::CLUSTER_METADATA,
        identity: &[],
        required: &[],
    },
    Descriptor {
        name: "ServiceIdentityTokenAccessor",
        restored_by: &[Version(0, 10, 4).onward()],
        shape: access::SI_TOKEN_ACCESSOR,
        identity: &["AccessorID"],
        required: &[text("AccessorID"), text("AllocID"), text("NodeID")],
    },
    Descriptor {
        name: "ScalingPolicy",
        restored_by: &[Version(0, 11, 0).onward()],
        shape: job::SCALING_POLICY,
        identity: &["ID"],
        required: &[text("ID")],
    },
    Descriptor {
        name: "CSIPlugin",
        restored_by: &[Version(0, 11, 0).onward()],
        shape: volume::CSI_PLUGIN,
        identity: &["ID"],
        required: &[text("ID")],
    },
    Descriptor {
        name: "CSIVolume",
        restored_by: &[Version(0, 11, 0).onward()],
        shape: volume::CSI_VOLUME,
        identity: &["ID"],
        required: &[text("Namespace"), text("ID"), text("PluginID")],
    },
    Descriptor {
        name: "ScalingEvents",
        restored_by: &[Version(0, 11, 0).onward()],
        shape: cluster::JOB_SCALING_EVENTS,
        identity: &["JobID"],
        required: &[text("Namespace"), text("JobID")],
    },
    Descriptor {
        name: "EventSink",
        restored_by: &[],
        shape: Shape::Struct(&[]),
        identity: &["ID"],
        required: &[],
    },
    Descriptor {
        name: "ServiceRegistration",
        restored_by: &[Version(1, 3, 0).onward()],
        shape: cluster::SERVICE_REGISTRATION,
        identity: &["ID"],
        required: &[
            text("Namespace"),
            text("ID"),
            text("ServiceName"),
            text("JobID"),
            text("NodeID"),
            text("AllocID"),
        ],
    },
    Descriptor {
        name: "Variables",
        restored_by: &[Version(1, 4, 0).onward()],
        shape: access::VARIABLE_ENCRYPTED,
        identity: &["Path"],
        required: &[text("Namespace"), text("Path"), text("KeyID")],
    },
    Descriptor {
        name: "VariablesQuota",
        restored_by: &[Version(1, 4, 0).onward()],
        shape: access::VARIABLES_QUOTA,
        identity: &[],
        required: &[text("Namespace")],
    },
    Descriptor {
        name: "RootKeyMeta",
        restored_by: &[Version(1, 4, 0).onward()],
        shape: access::ROOT_KEY_META,
        identity: &["KeyID"],
        required: &[text("KeyID")],
    },
    Descriptor {
        name: "ACLRole",
        restored_by: &[Version(1, 4, 0).onward()],
        shape: access::ACL_ROLE,
        identity: &["ID"],
        required: &[text("ID"), text("Name")],
    },
    Descriptor {
        name: "ACLAuthMethod",
        restored_by: &[Version(1, 5, 0).onward()],
        shape: access::ACL_AUTH_METHOD,
        identity: &["Name"],
        required: &[text("Name")],
    },
    Descriptor {
        name: "ACLBindingRule",
        restored_by: &[Version(1, 5, 0).onward()],
        shape: access::ACL_BINDING_RULE,
        identity: &["ID"],
        required: &[text("ID"), text("AuthMethod")],
    },
    Descriptor {
        name: "NodePool",
        restored_by: &[Version(1, 6, 0).onward()],
        shape: cluster::NODE_POOL,
        identity: &["Name"],
        required: &[text("Name")],
    },
    Descriptor {
        name: "JobSubmission",
        restored_by: &[Version(1, 6, 6)..Version(1, 7, 0), Version(1, 7, 3).onward()],
        shape: cluster::JOB_SUBMISSION,
        identity: &["JobID", "Version"],
        required: &[text("Namespace"), text("JobID")],
    },
    Descriptor {
        name: "WrappedRootKeys",
        restored_by: &[Version(1, 9, 0).onward()],
        shape: access::ROOT_KEY,
        identity: &["KeyID"],
        required: &[text("KeyID")],
    },
    Descriptor {
        name: "HostVolumeSnapshot",
        restored_by: &[Version(1, 10, 0).onward()],
        shape: volume::HOST_VOLUME,
        identity: &["ID"],
        required: &[text("Namespace"), text("ID"), text("Name"), text("NodeID"), text("NodePool")],
    },
];

static NAMESPACE: Descriptor = Descriptor {
    name: "Namespace",
    restored_by: &[Version(1, 0, 0).onward()],
    shape: cluster::NAMESPACE,
    identity: &["Name"],
    required: &[text("Name")],
};

pub(super) fn descriptor(kind: Type) -> Option<&'static Descriptor> {
    if kind == Type::NAMESPACE { Some(&NAMESPACE) } else { DESCRIPTORS.get(usize::from(kind.0)) }
}

/// The fields of requests that hold records, or that only sound secret.
const REQUEST_FIELDS: &[Field] = &[
    field("ACLBindingRules", Shape::List(&access::ACL_BINDING_RULE)),
    field("ACLRoles", Shape::List(&access::ACL_ROLE)),
    field("Alloc", Shape::List(&allocation::ALLOCATION)),
    field("AllocsPreempted", Shape::List(&allocation::ALLOCATION)),
    field("AllocsStopped", Shape::List(&allocation::ALLOCATION)),
    field("AllocsUpdated", Shape::List(&allocation::ALLOCATION)),
    field("AuthMethods", Shape::List(&access::ACL_AUTH_METHOD)),
    field("Eval", allocation::EVALUATION),
    field("Evals", Shape::List(&allocation::EVALUATION)),
    field("Job", job::JOB),
    field("KeyID", Shape::Text),
    field("Namespaces", Shape::List(&cluster::NAMESPACE)),
    field("Node", node::NODE),
    field("NodePools", Shape::List(&cluster::NODE_POOL)),
    field("Policies", Shape::List(&access::ACL_POLICY)),
    field("RootKeyMeta", access::ROOT_KEY_META),
    field("Submission", cluster::JOB_SUBMISSION),
    field("Token", access::ACL_TOKEN),
    field("Tokens", Shape::List(&access::ACL_TOKEN)),
    field("Var", access::VARIABLE_ENCRYPTED),
    field("Volume", volume::HOST_VOLUME),
    field("Volumes", Shape::List(&volume::CSI_VOLUME)),
    field("WrappedRootKeys", access::ROOT_KEY),
];

fn all_shapes() -> Vec<Shape> {
    DESCRIPTORS.iter().chain([&NAMESPACE]).map(|descriptor| descriptor.shape).collect()
}

pub(super) static RECORD_NAMES: LazyLock<Vocabulary> = LazyLock::new(|| Vocabulary::new(&all_shapes(), &[]));
pub(super) static REQUEST_NAMES: LazyLock<Vocabulary> =
    LazyLock::new(|| Vocabulary::new(&all_shapes(), REQUEST_FIELDS));

#[cfg(test)]
mod tests {
    use std::path::Path;

    use crate::{
        product::marker::{assert_command_is_masked, assert_record_is_masked},
        schema::sample::{encoded, sample},
    };
    use bumpalo::Bump;

    use super::*;
    use crate::{
        format::{
            archive::source::Source,
            wire::{cursor::Cursor, value::Value},
        },
        product::{any::AnyProduct, nomad::entry::walk},
        schema::shape::FieldLookup,
    };

    fn find_undescribed(value: Value<'_>, shape: Shape, found: &mut Vec<String>) {
        for &item in value.items() {
            find_undescribed(item, shape.item(), found);
        }
        for &(key, inner) in value.pairs() {
            let name = key.bytes().unwrap_or_default();
            match (shape, FieldLookup::new(shape.fields()).find(name)) {
                (_, Some(field)) => find_undescribed(inner, field.shape, found),
                (Shape::Struct(_), None) => found.push(String::from_utf8_lossy(name).into()),
                (Shape::Map(item) | Shape::KeyedMap(_, item), _) => find_undescribed(inner, *item, found),
                _ => {}
            }
        }
    }

    #[test]
    fn no_secret_field_shows_in_a_record_or_a_command() {
        let mut secrets = 0;
        for type_byte in 0..=u8::MAX {
            let Some(descriptor) = descriptor(Type(type_byte)) else { continue };
            let value = sample(descriptor.shape, &["name"]);
            secrets += u32::from(assert_record_is_masked(
                AnyProduct::Nomad,
                &[vec![type_byte], encoded(&value)].concat(),
            ));
        }
        let request = encoded(&sample(Shape::Struct(REQUEST_FIELDS), &["name"]));
        for type_byte in 0..0x80 {
            assert!(assert_command_is_masked(AnyProduct::Nomad, &[&[type_byte], &request[..]].concat()));
        }
        assert!(secrets >= 10, "{secrets}");
    }

    #[test]
    fn every_field_that_a_real_server_wrote_is_described() {
        let source = Source::open(Path::new("testdata/nomad/nomad-1.11.3.snap")).unwrap();
        let mut found = Vec::new();
        let scanned = walk(AnyProduct::open(&source).unwrap().1, false, |entry| {
            let arena = Bump::new();
            let value = Value::read(&mut Cursor::new(entry.record.body()), &arena).unwrap();
            find_undescribed(value, entry.kind.descriptor().unwrap().shape, &mut found);
        });
        assert_eq!((scanned.unwrap().records, found), (162, Vec::new()));
    }
}
