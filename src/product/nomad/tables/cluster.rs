//! What else hangs on a job, and the cluster's own settings.

use crate::schema::shape::{SECRET, Shape, Shape::*, TEXTS, field};

pub(super) const PERIODIC_LAUNCH: Shape = Struct(&[
    field("CreateIndex", Uint),
    field("ID", Text),
    field("Launch", Time),
    field("ModifyIndex", Uint),
    field("Namespace", Text),
]);

const TASK_GROUP_SUMMARY: Shape = Struct(&[
    field("Complete", Int),
    field("Failed", Int),
    field("Lost", Int),
    field("Queued", Int),
    field("Running", Int),
    field("Starting", Int),
    field("Unknown", Int),
]);

const JOB_CHILDREN_SUMMARY: Shape =
    Struct(&[field("Dead", Int), field("Pending", Int), field("Running", Int)]);

pub(super) const JOB_SUMMARY: Shape = Struct(&[
    field("Children", JOB_CHILDREN_SUMMARY),
    field("CreateIndex", Uint),
    field("JobID", Text),
    field("ModifyIndex", Uint),
    field("Namespace", Text),
    field("Summary", Map(&TASK_GROUP_SUMMARY)),
]);

const DEPLOYMENT_STATE: Shape = Struct(&[
    field("AutoPromote", Bool),
    field("AutoRevert", Bool),
    field("DesiredCanaries", Int),
    field("DesiredTotal", Int),
    field("HealthyAllocs", Int),
    field("PlacedAllocs", Int),
    field("PlacedCanaries", TEXTS),
    field("ProgressDeadline", Int),
    field("Promoted", Bool),
    field("RequireProgressBy", Time),
    field("UnhealthyAllocs", Int),
]);

pub(super) const DEPLOYMENT: Shape = Struct(&[
    field("CreateIndex", Uint),
    field("CreateTime", Int),
    field("EvalPriority", Int),
    field("ID", Text),
    field("IsMultiregion", Bool),
    field("JobCreateIndex", Uint),
    field("JobID", Text),
    field("JobModifyIndex", Uint),
    field("JobSpecModifyIndex", Uint),
    field("JobVersion", Uint),
    field("ModifyIndex", Uint),
    field("ModifyTime", Int),
    field("Namespace", Text),
    field("Status", Text),
    field("StatusDescription", Text),
    field("TaskGroups", Map(&DEPLOYMENT_STATE)),
]);

const PREEMPTION_CONFIG: Shape = Struct(&[
    field("BatchSchedulerEnabled", Bool),
    field("ServiceSchedulerEnabled", Bool),
    field("SysBatchSchedulerEnabled", Bool),
    field("SystemSchedulerEnabled", Bool),
]);

pub(super) const SCHEDULER_CONFIGURATION: Shape = Struct(&[
    field("CreateIndex", Uint),
    field("MemoryOversubscriptionEnabled", Bool),
    field("ModifyIndex", Uint),
    field("NodeLimitForFeasibilityChecks", Uint),
    field("PauseEvalBroker", Bool),
    field("PreemptionConfig", PREEMPTION_CONFIG),
    field("RejectJobRegistration", Bool),
    field("SchedulerAlgorithm", Text),
]);

pub(super) const CLUSTER_METADATA: Shape = Struct(&[field("ClusterID", Text), field("CreateTime", Int)]);

const SCALING_EVENT: Shape = Struct(&[
    field("Count", Int),
    field("CreateIndex", Uint),
    field("Error", Bool),
    field("EvalID", Text),
    field("Message", Text),
    field("Meta", Settings(&[])),
    field("PreviousCount", Int),
    field("Time", Int),
]);

pub(super) const JOB_SCALING_EVENTS: Shape = Struct(&[
    field("JobID", Text),
    field("ModifyIndex", Uint),
    field("Namespace", Text),
    field("ScalingEvents", Map(&List(&SCALING_EVENT))),
]);

pub(super) const SERVICE_REGISTRATION: Shape = Struct(&[
    field("Address", Text),
    field("AllocID", Text),
    field("CreateIndex", Uint),
    field("Datacenter", Text),
    field("ID", Text),
    field("JobID", Text),
    field("ModifyIndex", Uint),
    field("Namespace", Text),
    field("NodeID", Text),
    field("Port", Int),
    field("ServiceName", Text),
    field("Tags", TEXTS),
]);

const NODE_POOL_SCHEDULER_CONFIGURATION: Shape =
    Struct(&[field("MemoryOversubscriptionEnabled", Bool), field("SchedulerAlgorithm", Text)]);

pub(super) const NODE_POOL: Shape = Struct(&[
    field("CreateIndex", Uint),
    field("Description", Text),
    field("Hash", Secret(&Blob)),
    field("Meta", Map(&SECRET)),
    field("ModifyIndex", Uint),
    field("Name", Text),
    field("NodeIdentityTTL", Int),
    field("SchedulerConfiguration", NODE_POOL_SCHEDULER_CONFIGURATION),
]);

pub(super) const JOB_SUBMISSION: Shape = Struct(&[
    field("Format", Text),
    field("JobID", Text),
    field("JobModifyIndex", Uint),
    field("Namespace", Text),
    field("Source", SECRET),
    field("VariableFlags", Map(&SECRET)),
    field("Variables", SECRET),
    field("Version", Uint),
]);

const NAMESPACE_CAPABILITIES: Shape = Struct(&[
    field("DisabledNetworkModes", TEXTS),
    field("DisabledTaskDrivers", TEXTS),
    field("EnabledNetworkModes", TEXTS),
    field("EnabledTaskDrivers", TEXTS),
]);

const NAMESPACE_NODE_POOL_CONFIGURATION: Shape =
    Struct(&[field("Allowed", TEXTS), field("Default", Text), field("Denied", TEXTS)]);

const NAMESPACE_VAULT_CONFIGURATION: Shape =
    Struct(&[field("Allowed", TEXTS), field("Default", Text), field("Denied", TEXTS)]);

const NAMESPACE_CONSUL_CONFIGURATION: Shape =
    Struct(&[field("Allowed", TEXTS), field("Default", Text), field("Denied", TEXTS)]);

pub(super) const NAMESPACE: Shape = Struct(&[
    field("Capabilities", NAMESPACE_CAPABILITIES),
    field("ConsulConfiguration", NAMESPACE_CONSUL_CONFIGURATION),
    field("CreateIndex", Uint),
    field("Description", Text),
    field("Hash", Secret(&Blob)),
    field("Meta", Map(&SECRET)),
    field("ModifyIndex", Uint),
    field("Name", Text),
    field("NodePoolConfiguration", NAMESPACE_NODE_POOL_CONFIGURATION),
    field("OptionalExtraClaims", Labels),
    field("Quota", Text),
    field("RequiredExtraClaims", Labels),
    field("VaultConfiguration", NAMESPACE_VAULT_CONFIGURATION),
]);
