//! The names of the commands in Nomad's raft log.

use crate::{
    base::release::{Release, Version},
    product::log_request::IGNORABLE,
};

/// The names of commands, by the type byte of a log entry, which is not that of a snapshot's record.
const COMMANDS: [&str; 66] = [
    "NodeRegister",
    "NodeDeregister",
    "NodeUpdateStatus",
    "NodeUpdateDrain",
    "JobRegister",
    "JobDeregister",
    "EvalUpdate",
    "EvalDelete",
    "AllocUpdate",
    "AllocClientUpdate",
    "ReconcileJobSummaries",
    "VaultAccessorRegister",
    "VaultAccessorDeregister",
    "ApplyPlanResults",
    "DeploymentStatusUpdate",
    "DeploymentPromote",
    "DeploymentAllocHealth",
    "DeploymentDelete",
    "JobStability",
    "ACLPolicyUpsert",
    "ACLPolicyDelete",
    "ACLTokenUpsert",
    "ACLTokenDelete",
    "ACLTokenBootstrap",
    "Autopilot",
    "UpsertNodeEvents",
    "JobBatchDeregister",
    "AllocUpdateDesiredTransition",
    "NodeUpdateEligibility",
    "BatchNodeUpdateDrain",
    "SchedulerConfig",
    "NodeBatchDeregister",
    "ClusterMetadata",
    "ServiceIdentityAccessorRegister",
    "ServiceIdentityAccessorDeregister",
    "CSIVolumeRegister",
    "CSIVolumeDeregister",
    "CSIVolumeClaim",
    "ScalingEventRegister",
    "CSIVolumeClaimBatch",
    "CSIPluginDelete",
    "EventSinkUpsert",
    "EventSinkDelete",
    "BatchEventSinkUpdateProgress",
    "OneTimeTokenUpsert",
    "OneTimeTokenDelete",
    "OneTimeTokenExpire",
    "ServiceRegistrationUpsert",
    "ServiceRegistrationDeleteByID",
    "ServiceRegistrationDeleteByNodeID",
    "VarApplyState",
    "RootKeyMetaUpsert",
    "RootKeyDelete",
    "ACLRolesUpsert",
    "ACLRolesDelete",
    "ACLAuthMethodsUpsert",
    "ACLAuthMethodsDelete",
    "ACLBindingRulesUpsert",
    "ACLBindingRulesDelete",
    "NodePoolUpsert",
    "NodePoolDelete",
    "JobVersionTag",
    "WrappedRootKeysUpsert",
    "Unknown(63)",
    "NamespaceUpsert",
    "NamespaceDelete",
];

/// The release line that brought each command, for those that came with 1.0 or later.
fn first_version(type_byte: u8) -> Option<Version> {
    let minor = match type_byte {
        41..=43 | 64 | 65 => 0,
        44..=46 => 1,
        47..=49 => 3,
        50..=54 => 4,
        55..=58 => 5,
        59 | 60 => 6,
        61 | 62 => 9,
        75..=77 => 10,
        _ => return None,
    };
    Some(Version(1, minor, 0))
}

/// Why a server of the target panics on a command, if it does. It completes "entry N …".
pub(super) fn command_fault(command: &[u8], target: Release) -> Option<String> {
    let type_byte = *command.first().filter(|&&first| first & IGNORABLE == 0)?;
    let Version(major, minor, _) = first_version(type_byte).filter(|first| target.version < *first)?;
    let name = command_name(type_byte);
    Some(format!(
        "has type {type_byte} ({name}), which is new in Nomad {major}.{minor}. Nomad {target} does not know \
            it"
    ))
}

pub(crate) fn command_name(type_byte: u8) -> String {
    let of_volumes = usize::from(type_byte)
        .checked_sub(75)
        .and_then(|at| ["HostVolumeRegister", "HostVolumeDelete", "HostVolumeClaimDelete"].get(at));
    COMMANDS
        .get(usize::from(type_byte))
        .or(of_volumes)
        .map_or_else(|| format!("Unknown({type_byte})"), ToString::to_string)
}
