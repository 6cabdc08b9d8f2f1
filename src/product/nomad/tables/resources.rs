//! What jobs, services and nodes all have: resources, networks and constraints.

use super::integers::INT8;
use crate::schema::shape::{SECRET, Shape, Shape::*, TEXTS, field};

pub(super) const CONSTRAINT: Shape =
    Struct(&[field("LTarget", Text), field("Operand", Text), field("RTarget", Text)]);

pub(super) const AFFINITY: Shape =
    Struct(&[field("LTarget", Text), field("Operand", Text), field("RTarget", Text), field("Weight", INT8)]);

pub(super) const DNS_CONFIG: Shape =
    Struct(&[field("Options", List(&SECRET)), field("Searches", TEXTS), field("Servers", TEXTS)]);

const PORT: Shape = Struct(&[
    field("HostNetwork", Text),
    field("IgnoreCollision", Bool),
    field("Label", Text),
    field("To", Int),
    field("Value", Int),
]);

const CNI_CONFIG: Shape = Struct(&[field("Args", Map(&SECRET))]);

pub(super) const NETWORK_RESOURCE: Shape = Struct(&[
    field("CIDR", Text),
    field("CNI", CNI_CONFIG),
    field("DNS", DNS_CONFIG),
    field("Device", Text),
    field("DynamicPorts", List(&PORT)),
    field("Hostname", Text),
    field("IP", Text),
    field("MBits", Int),
    field("Mode", Text),
    field("ReservedPorts", List(&PORT)),
]);

const REQUESTED_DEVICE: Shape = Struct(&[
    field("Affinities", List(&AFFINITY)),
    field("Constraints", List(&CONSTRAINT)),
    field("Count", Uint),
    field("Name", Text),
]);

const NUMA: Shape = Struct(&[field("Affinity", Text), field("Devices", TEXTS)]);

pub(super) const RESOURCES: Shape = Struct(&[
    field("CPU", Int),
    field("Cores", Int),
    field("Devices", List(&REQUESTED_DEVICE)),
    field("DiskMB", Int),
    field("IOPS", Int),
    field("MemoryMB", Int),
    field("MemoryMaxMB", Int),
    field("NUMA", NUMA),
    field("Networks", ListWithoutNil(&NETWORK_RESOURCE)),
    field("SecretsMB", Int),
]);

pub(super) const LOG_CONFIG: Shape =
    Struct(&[field("Disabled", Bool), field("MaxFileSizeMB", Int), field("MaxFiles", Int)]);

pub(super) const VOLUME_MOUNT: Shape = Struct(&[
    field("Destination", Text),
    field("PropagationMode", Text),
    field("ReadOnly", Bool),
    field("SELinuxLabel", Text),
    field("Volume", Text),
]);

pub(super) const WORKLOAD_IDENTITY: Shape = Struct(&[
    field("Audience", TEXTS),
    field("ChangeMode", Text),
    field("ChangeSignal", Text),
    field("Env", Bool),
    field("ExtraClaims", TEXTS),
    field("File", Bool),
    field("Filepath", Text),
    field("Name", Text),
    field("ServiceName", Text),
    field("TTL", Int),
]);

pub(super) const CSI_MOUNT_OPTIONS: Shape =
    Struct(&[field("FSType", Text), field("MountFlags", List(&SECRET))]);
