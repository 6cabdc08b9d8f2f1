//! Storage plugins and volumes.

use super::{
    allocation::{ALLOC_LIST_STUB, ALLOCATION},
    node::{CSI_INFO, CSI_TOPOLOGY},
    resources::{CONSTRAINT, CSI_MOUNT_OPTIONS},
};
use crate::schema::shape::{SECRET, Shape, Shape::*, field};

const JOB_DESCRIPTION: Shape = Struct(&[field("Expected", Int), field("ID", Text), field("Namespace", Text)]);

pub(super) const CSI_PLUGIN: Shape = Struct(&[
    field("Allocations", List(&ALLOC_LIST_STUB)),
    field("ControllerJobs", Map(&Map(&JOB_DESCRIPTION))),
    field("ControllerRequired", Bool),
    field("Controllers", Map(&CSI_INFO)),
    field("ControllersExpected", Int),
    field("ControllersHealthy", Int),
    field("CreateIndex", Uint),
    field("CreateTime", Int),
    field("ID", Text),
    field("ModifyIndex", Uint),
    field("ModifyTime", Int),
    field("NodeJobs", Map(&Map(&JOB_DESCRIPTION))),
    field("Nodes", Map(&CSI_INFO)),
    field("NodesExpected", Int),
    field("NodesHealthy", Int),
    field("Provider", Text),
    field("Version", Text),
]);

const CSI_TOPOLOGY_REQUEST: Shape =
    Struct(&[field("Preferred", List(&CSI_TOPOLOGY)), field("Required", List(&CSI_TOPOLOGY))]);

const CSI_VOLUME_CAPABILITY: Shape = Struct(&[field("AccessMode", Text), field("AttachmentMode", Text)]);

const CSI_VOLUME_CLAIM: Shape = Struct(&[
    field("AccessMode", Text),
    field("AllocationID", Text),
    field("AttachmentMode", Text),
    field("ExternalNodeID", Text),
    field("Mode", Int),
    field("NodeID", Text),
    field("State", Int),
]);

pub(super) const CSI_VOLUME: Shape = Struct(&[
    field("AccessMode", Text),
    field("AttachmentMode", Text),
    field("Capacity", Int),
    field("CloneID", Text),
    field("Context", Labels),
    field("ControllerRequired", Bool),
    field("ControllersExpected", Int),
    field("ControllersHealthy", Int),
    field("CreateIndex", Uint),
    field("CreateTime", Int),
    field("ExternalID", Text),
    field("ID", Text),
    field("ModifyIndex", Uint),
    field("ModifyTime", Int),
    field("MountOptions", CSI_MOUNT_OPTIONS),
    field("Name", Text),
    field("Namespace", Text),
    field("NodesExpected", Int),
    field("NodesHealthy", Int),
    field("Parameters", Map(&SECRET)),
    field("PastClaims", Map(&CSI_VOLUME_CLAIM)),
    field("PluginID", Text),
    field("Provider", Text),
    field("ProviderVersion", Text),
    field("ReadAllocs", Map(&ALLOCATION)),
    field("ReadClaims", Map(&CSI_VOLUME_CLAIM)),
    field("RequestedCapabilities", List(&CSI_VOLUME_CAPABILITY)),
    field("RequestedCapacityMax", Int),
    field("RequestedCapacityMin", Int),
    field("RequestedTopologies", CSI_TOPOLOGY_REQUEST),
    field("ResourceExhausted", Time),
    field("Schedulable", Bool),
    field("Secrets", Map(&SECRET)),
    field("SnapshotID", Text),
    field("Topologies", List(&CSI_TOPOLOGY)),
    field("WriteAllocs", Map(&ALLOCATION)),
    field("WriteClaims", Map(&CSI_VOLUME_CLAIM)),
]);

const HOST_VOLUME_CAPABILITY: Shape = Struct(&[field("AccessMode", Text), field("AttachmentMode", Text)]);

pub(super) const HOST_VOLUME: Shape = Struct(&[
    field("Allocations", List(&ALLOC_LIST_STUB)),
    field("CapacityBytes", Int),
    field("Constraints", List(&CONSTRAINT)),
    field("CreateIndex", Uint),
    field("CreateTime", Int),
    field("HostPath", Text),
    field("ID", Text),
    field("ModifyIndex", Uint),
    field("ModifyTime", Int),
    field("Name", Text),
    field("Namespace", Text),
    field("NodeID", Text),
    field("NodePool", Text),
    field("Parameters", Map(&SECRET)),
    field("PluginID", Text),
    field("RequestedCapabilities", List(&HOST_VOLUME_CAPABILITY)),
    field("RequestedCapacityMaxBytes", Int),
    field("RequestedCapacityMinBytes", Int),
    field("State", Text),
]);
