//! Allocations and evaluations.

use super::{
    integers::{UINT8, UINT16},
    job::{JOB, TASK_LIFECYCLE_CONFIG},
    resources::{DNS_CONFIG, NETWORK_RESOURCE, RESOURCES},
};
use crate::schema::shape::{SECRET, Shape, Shape::*, TEXTS, field};

const EVALUATION_STUB: Shape = Struct(&[
    field("BlockedEval", Text),
    field("CreateIndex", Uint),
    field("CreateTime", Int),
    field("DeploymentID", Text),
    field("ID", Text),
    field("JobID", Text),
    field("ModifyIndex", Uint),
    field("ModifyTime", Int),
    field("Namespace", Text),
    field("NextEval", Text),
    field("NodeID", Text),
    field("PreviousEval", Text),
    field("Priority", Int),
    field("Status", Text),
    field("StatusDescription", Text),
    field("TriggeredBy", Text),
    field("Type", Text),
    field("WaitUntil", Time),
]);

const NODE_SCORE_META: Shape =
    Struct(&[field("NodeID", Text), field("NormScore", Float), field("Scores", Map(&Float))]);

const ALLOC_METRIC: Shape = Struct(&[
    field("AllocationTime", Int),
    field("ClassExhausted", Map(&Int)),
    field("ClassFiltered", Map(&Int)),
    field("CoalescedFailures", Int),
    field("ConstraintFiltered", Map(&Int)),
    field("DimensionExhausted", Map(&Int)),
    field("NodePool", Text),
    field("NodesAvailable", Map(&Int)),
    field("NodesEvaluated", Int),
    field("NodesExhausted", Int),
    field("NodesFiltered", Int),
    field("NodesInPool", Int),
    field("QuotaExhausted", TEXTS),
    field("ResourcesExhausted", Map(&RESOURCES)),
    field("ScoreMetaData", List(&NODE_SCORE_META)),
    field("Scores", Map(&Float)),
]);

const DESIRED_UPDATES: Shape = Struct(&[
    field("Canary", Uint),
    field("DestructiveUpdate", Uint),
    field("Disconnect", Uint),
    field("Ignore", Uint),
    field("InPlaceUpdate", Uint),
    field("Migrate", Uint),
    field("Place", Uint),
    field("Preemptions", Uint),
    field("Reconnect", Uint),
    field("RescheduleLater", Uint),
    field("RescheduleNow", Uint),
    field("Stop", Uint),
]);

const ALLOCATED_CPU_RESOURCES: Shape =
    Struct(&[field("CpuShares", Int), field("ReservedCores", List(&UINT16))]);

const ALLOCATED_MEMORY_RESOURCES: Shape = Struct(&[field("MemoryMB", Int), field("MemoryMaxMB", Int)]);

const ALLOCATED_DEVICE_RESOURCE: Shape =
    Struct(&[field("DeviceIDs", TEXTS), field("Name", Text), field("Type", Text), field("Vendor", Text)]);

const ALLOCATED_TASK_RESOURCES: Shape = Struct(&[
    field("Cpu", ALLOCATED_CPU_RESOURCES),
    field("Devices", List(&ALLOCATED_DEVICE_RESOURCE)),
    field("Memory", ALLOCATED_MEMORY_RESOURCES),
    field("Networks", List(&NETWORK_RESOURCE)),
]);

const ALLOCATED_PORT_MAPPING: Shape = Struct(&[
    field("HostIP", Text),
    field("IgnoreCollision", Bool),
    field("Label", Text),
    field("To", Int),
    field("Value", Int),
]);

const ALLOCATED_SHARED_RESOURCES: Shape = Struct(&[
    field("DiskMB", Int),
    field("Networks", List(&NETWORK_RESOURCE)),
    field("Ports", List(&ALLOCATED_PORT_MAPPING)),
]);

const ALLOCATED_RESOURCES: Shape = Struct(&[
    field("Shared", ALLOCATED_SHARED_RESOURCES),
    field("TaskLifecycles", Map(&TASK_LIFECYCLE_CONFIG)),
    field("Tasks", Map(&ALLOCATED_TASK_RESOURCES)),
]);

const DESIRED_TRANSITION: Shape = Struct(&[
    field("ForceReschedule", Bool),
    field("Migrate", Bool),
    field("MigrateDisablePlacement", Bool),
    field("NoShutdownDelay", Bool),
    field("Reschedule", Bool),
]);

const TASK_EVENT: Shape = Struct(&[
    field("Details", Labels),
    field("DiskLimit", Int),
    field("DisplayMessage", Text),
    field("DownloadError", Text),
    field("DriverError", Text),
    field("DriverMessage", Text),
    field("ExitCode", Int),
    field("FailedSibling", Text),
    field("FailsTask", Bool),
    field("GenericSource", Text),
    field("KillError", Text),
    field("KillReason", Text),
    field("KillTimeout", Int),
    field("Message", Text),
    field("RestartReason", Text),
    field("SetupError", Text),
    field("Signal", Int),
    field("StartDelay", Int),
    field("TaskSignal", Text),
    field("TaskSignalReason", Text),
    field("Time", Int),
    field("Type", Text),
    field("ValidationError", Text),
    field("VaultError", Text),
]);

const TASK_STATE: Shape = Struct(&[
    field("Events", List(&TASK_EVENT)),
    field("Failed", Bool),
    field("FinishedAt", Time),
    field("LastRestart", Time),
    field("Paused", Text),
    field("Restarts", Uint),
    field("StartedAt", Time),
    field("State", Text),
    field("TaskHandle", TASK_HANDLE),
]);

const ALLOC_DEPLOYMENT_STATUS: Shape = Struct(&[
    field("Canary", Bool),
    field("Healthy", Bool),
    field("ModifyIndex", Uint),
    field("Timestamp", Time),
]);

const RESCHEDULE_EVENT: Shape = Struct(&[
    field("Delay", Int),
    field("PrevAllocID", Text),
    field("PrevNodeID", Text),
    field("RescheduleTime", Int),
]);

const RESCHEDULE_TRACKER: Shape =
    Struct(&[field("Events", List(&RESCHEDULE_EVENT)), field("LastReschedule", Text)]);

pub(super) const ALLOC_LIST_STUB: Shape = Struct(&[
    field("AllocatedResources", ALLOCATED_RESOURCES),
    field("ClientDescription", Text),
    field("ClientStatus", Text),
    field("CreateIndex", Uint),
    field("CreateTime", Int),
    field("DeploymentStatus", ALLOC_DEPLOYMENT_STATUS),
    field("DesiredDescription", Text),
    field("DesiredStatus", Text),
    field("DesiredTransition", DESIRED_TRANSITION),
    field("EvalID", Text),
    field("FollowupEvalID", Text),
    field("ID", Text),
    field("JobID", Text),
    field("JobType", Text),
    field("JobVersion", Uint),
    field("ModifyIndex", Uint),
    field("ModifyTime", Int),
    field("Name", Text),
    field("Namespace", Text),
    field("NextAllocation", Text),
    field("NodeID", Text),
    field("NodeName", Text),
    field("PreemptedAllocations", TEXTS),
    field("PreemptedByAllocation", Text),
    field("RescheduleTracker", RESCHEDULE_TRACKER),
    field("TaskGroup", Text),
    field("TaskStates", Map(&TASK_STATE)),
]);

const PLAN_ANNOTATIONS: Shape = Struct(&[
    field("DesiredTGUpdates", Map(&DESIRED_UPDATES)),
    field("PreemptedAllocs", List(&ALLOC_LIST_STUB)),
]);

pub(super) const EVALUATION: Shape = Struct(&[
    field("AnnotatePlan", Bool),
    field("BlockedEval", Text),
    field("ClassEligibility", Map(&Bool)),
    field("CreateIndex", Uint),
    field("CreateTime", Int),
    field("DeploymentID", Text),
    field("EscapedComputedClass", Bool),
    field("FailedTGAllocs", Map(&ALLOC_METRIC)),
    field("ID", Text),
    field("JobID", Text),
    field("JobModifyIndex", Uint),
    field("LeaderACL", SECRET),
    field("MissingNonNodeResources", TEXTS),
    field("ModifyIndex", Uint),
    field("ModifyTime", Int),
    field("Namespace", Text),
    field("NextEval", Text),
    field("NodeID", Text),
    field("NodeModifyIndex", Uint),
    field("PlanAnnotations", PLAN_ANNOTATIONS),
    field("PreviousEval", Text),
    field("Priority", Int),
    field("QueuedAllocations", Map(&Int)),
    field("QuotaLimitReached", Text),
    field("RelatedEvals", List(&EVALUATION_STUB)),
    field("SnapshotIndex", Uint),
    field("Status", Text),
    field("StatusDescription", Text),
    field("TriggeredBy", Text),
    field("Type", Text),
    field("Wait", Int),
    field("WaitUntil", Time),
]);

const ALLOC_STATE: Shape = Struct(&[field("Field", UINT8), field("Time", Time), field("Value", Text)]);

const ALLOC_NETWORK_STATUS: Shape = Struct(&[
    field("Address", Text),
    field("AddressIPv6", Text),
    field("DNS", DNS_CONFIG),
    field("InterfaceName", Text),
]);

pub(super) const ALLOCATION: Shape = Struct(&[
    field("AllocModifyIndex", Uint),
    field("AllocStates", List(&ALLOC_STATE)),
    field("AllocatedResources", ALLOCATED_RESOURCES),
    field("ClientDescription", Text),
    field("ClientStatus", Text),
    field("CreateIndex", Uint),
    field("CreateTime", Int),
    field("DeploymentID", Text),
    field("DeploymentStatus", ALLOC_DEPLOYMENT_STATUS),
    field("DesiredDescription", Text),
    field("DesiredStatus", Text),
    field("DesiredTransition", DESIRED_TRANSITION),
    field("EvalID", Text),
    field("FollowupEvalID", Text),
    field("ID", Text),
    field("Job", JOB),
    field("JobID", Text),
    field("Metrics", ALLOC_METRIC),
    field("ModifyIndex", Uint),
    field("ModifyTime", Int),
    field("Name", Text),
    field("Namespace", Text),
    field("NetworkStatus", ALLOC_NETWORK_STATUS),
    field("NextAllocation", Text),
    field("NodeID", Text),
    field("NodeName", Text),
    field("PreemptedAllocations", TEXTS),
    field("PreemptedByAllocation", Text),
    field("PreviousAllocation", Text),
    field("RescheduleTracker", RESCHEDULE_TRACKER),
    field("Resources", RESOURCES),
    field("SharedResources", RESOURCES),
    field("SignedIdentities", Map(&SECRET)),
    field("SigningKeyID", Text),
    field("TaskGroup", Text),
    field("TaskResources", Map(&RESOURCES)),
    field("TaskStates", Map(&TASK_STATE)),
]);

const TASK_HANDLE: Shape = Struct(&[field("DriverState", Secret(&Blob)), field("Version", Int)]);
