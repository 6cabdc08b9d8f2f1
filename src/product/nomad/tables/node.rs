//! A client node.

use super::{
    integers::{UINT8, UINT16},
    resources::{NETWORK_RESOURCE, RESOURCES},
};
use crate::schema::shape::{SECRET, Shape, Shape::*, field};

const LEGACY_NODE_CPU_RESOURCES: Shape = Struct(&[
    field("CpuShares", Int),
    field("ReservableCpuCores", List(&UINT16)),
    field("TotalCpuCores", UINT16),
]);

const NUMA_CORE: Shape = Struct(&[
    field("BaseSpeed", Uint),
    field("Disable", Bool),
    field("Grade", Bool),
    field("GuessSpeed", Uint),
    field("ID", UINT16),
    field("MaxSpeed", Uint),
    field("NodeID", UINT8),
    field("SocketID", UINT8),
]);

const NUMA_TOPOLOGY: Shape = Struct(&[
    field("BusAssociativity", Map(&UINT8)),
    field("Cores", List(&NUMA_CORE)),
    field("Distances", List(&Blob)),
    field("Nodes", Blob),
    field("OverrideTotalCompute", Uint),
    field("OverrideWitholdCompute", Uint),
]);

const NODE_PROCESSOR_RESOURCES: Shape = Struct(&[field("Topology", NUMA_TOPOLOGY)]);

const NODE_MEMORY_RESOURCES: Shape = Struct(&[field("MemoryMB", Int)]);

const NODE_DISK_RESOURCES: Shape = Struct(&[field("DiskMB", Int)]);

const NODE_DEVICE_LOCALITY: Shape = Struct(&[field("PciBusID", Text)]);

const NODE_DEVICE: Shape = Struct(&[
    field("HealthDescription", Text),
    field("Healthy", Bool),
    field("ID", Text),
    field("Locality", NODE_DEVICE_LOCALITY),
]);

const PLUGIN_ATTRIBUTE: Shape = Struct(&[
    field("Bool", Bool),
    field("Float", Float),
    field("Int", Int),
    field("String", Text),
    field("Unit", Text),
]);

const NODE_DEVICE_RESOURCE: Shape = Struct(&[
    field("Attributes", Map(&PLUGIN_ATTRIBUTE)),
    field("Instances", List(&NODE_DEVICE)),
    field("Name", Text),
    field("Type", Text),
    field("Vendor", Text),
]);

const NODE_NETWORK_ADDRESS: Shape = Struct(&[
    field("Address", Text),
    field("Alias", Text),
    field("Family", Text),
    field("Gateway", Text),
    field("ReservedPorts", Text),
]);

const NODE_NETWORK_RESOURCE: Shape = Struct(&[
    field("Addresses", List(&NODE_NETWORK_ADDRESS)),
    field("Device", Text),
    field("MacAddress", Text),
    field("Mode", Text),
    field("Speed", Int),
]);

const NODE_RESOURCES: Shape = Struct(&[
    field("Cpu", LEGACY_NODE_CPU_RESOURCES),
    field("Devices", List(&NODE_DEVICE_RESOURCE)),
    field("Disk", NODE_DISK_RESOURCES),
    field("MaxDynamicPort", Int),
    field("Memory", NODE_MEMORY_RESOURCES),
    field("MinDynamicPort", Int),
    field("Networks", ListWithoutNil(&NETWORK_RESOURCE)),
    field("NodeNetworks", List(&NODE_NETWORK_RESOURCE)),
    field("Processors", NODE_PROCESSOR_RESOURCES),
]);

const NODE_RESERVED_CPU_RESOURCES: Shape =
    Struct(&[field("CpuShares", Int), field("ReservedCpuCores", List(&UINT16))]);

const NODE_RESERVED_MEMORY_RESOURCES: Shape = Struct(&[field("MemoryMB", Int)]);

const NODE_RESERVED_DISK_RESOURCES: Shape = Struct(&[field("DiskMB", Int)]);

const NODE_RESERVED_NETWORK_RESOURCES: Shape = Struct(&[field("ReservedHostPorts", Text)]);

const NODE_RESERVED_RESOURCES: Shape = Struct(&[
    field("Cpu", NODE_RESERVED_CPU_RESOURCES),
    field("Disk", NODE_RESERVED_DISK_RESOURCES),
    field("Memory", NODE_RESERVED_MEMORY_RESOURCES),
    field("Networks", NODE_RESERVED_NETWORK_RESOURCES),
]);

const DRAIN_STRATEGY: Shape = Struct(&[
    field("Deadline", Int),
    field("ForceDeadline", Time),
    field("IgnoreSystemJobs", Bool),
    field("StartedAt", Time),
]);

const NODE_EVENT: Shape = Struct(&[
    field("CreateIndex", Uint),
    field("Details", Labels),
    field("Message", Text),
    field("Subsystem", Text),
    field("Timestamp", Time),
]);

const DRIVER_INFO: Shape = Struct(&[
    field("Attributes", Map(&Text)),
    field("Detected", Bool),
    field("HealthDescription", Text),
    field("Healthy", Bool),
    field("UpdateTime", Time),
]);

const CSI_CONTROLLER_INFO: Shape = Struct(&[
    field("SupportsAttachDetach", Bool),
    field("SupportsClone", Bool),
    field("SupportsCondition", Bool),
    field("SupportsCreateDelete", Bool),
    field("SupportsCreateDeleteSnapshot", Bool),
    field("SupportsExpand", Bool),
    field("SupportsGet", Bool),
    field("SupportsGetCapacity", Bool),
    field("SupportsListSnapshots", Bool),
    field("SupportsListVolumes", Bool),
    field("SupportsListVolumesAttachedNodes", Bool),
    field("SupportsReadOnlyAttach", Bool),
]);

pub(super) const CSI_TOPOLOGY: Shape = Struct(&[field("Segments", Labels)]);

const CSI_NODE_INFO: Shape = Struct(&[
    field("AccessibleTopology", CSI_TOPOLOGY),
    field("ID", Text),
    field("MaxVolumes", Int),
    field("RequiresNodeStageVolume", Bool),
    field("SupportsCondition", Bool),
    field("SupportsExpand", Bool),
    field("SupportsStats", Bool),
]);

pub(super) const CSI_INFO: Shape = Struct(&[
    field("AllocID", Text),
    field("ControllerInfo", CSI_CONTROLLER_INFO),
    field("HealthDescription", Text),
    field("Healthy", Bool),
    field("NodeInfo", CSI_NODE_INFO),
    field("PluginID", Text),
    field("Provider", Text),
    field("ProviderVersion", Text),
    field("RequiresControllerPlugin", Bool),
    field("RequiresTopologies", Bool),
    field("UpdateTime", Time),
]);

const CLIENT_HOST_VOLUME_CONFIG: Shape =
    Struct(&[field("ID", Text), field("Name", Text), field("Path", Text), field("ReadOnly", Bool)]);

const CLIENT_HOST_NETWORK_CONFIG: Shape = Struct(&[
    field("CIDR", Text),
    field("Interface", Text),
    field("Name", Text),
    field("ReservedPorts", Text),
]);

const DRAIN_METADATA: Shape = Struct(&[
    field("AccessorID", Text),
    field("Meta", Map(&SECRET)),
    field("StartedAt", Time),
    field("Status", Text),
    field("UpdatedAt", Time),
]);

pub(super) const NODE: Shape = Struct(&[
    field("Attributes", Map(&Text)),
    field("CSIControllerPlugins", Map(&CSI_INFO)),
    field("CSINodePlugins", Map(&CSI_INFO)),
    field("CgroupParent", Text),
    field("ComputedClass", Text),
    field("CreateIndex", Uint),
    field("Datacenter", Text),
    field("Drain", Bool),
    field("DrainStrategy", DRAIN_STRATEGY),
    field("Drivers", Map(&DRIVER_INFO)),
    field("Events", List(&NODE_EVENT)),
    field("GCVolumesOnNodeGC", Bool),
    field("HTTPAddr", Text),
    field("HostNetworks", Map(&CLIENT_HOST_NETWORK_CONFIG)),
    field("HostVolumes", Map(&CLIENT_HOST_VOLUME_CONFIG)),
    field("ID", Text),
    field("IdentitySigningKeyID", Text),
    field("LastAllocUpdateIndex", Uint),
    field("LastDrain", DRAIN_METADATA),
    field("LastMissedHeartbeatIndex", Uint),
    field("Links", Labels),
    field("Meta", Map(&SECRET)),
    field("ModifyIndex", Uint),
    field("Name", Text),
    field("NodeClass", Text),
    field("NodeMaxAllocs", Int),
    field("NodePool", Text),
    field("NodeResources", NODE_RESOURCES),
    field("Reserved", RESOURCES),
    field("ReservedResources", NODE_RESERVED_RESOURCES),
    field("Resources", RESOURCES),
    field("SchedulingEligibility", Text),
    field("SecretID", SECRET),
    field("Status", Text),
    field("StatusDescription", Text),
    field("StatusUpdatedAt", Int),
    field("TLSEnabled", Bool),
]);
