//! A job, with its groups and tasks.

use super::{
    integers::{INT8, UINT8},
    resources::{
        AFFINITY, CONSTRAINT, CSI_MOUNT_OPTIONS, LOG_CONFIG, NETWORK_RESOURCE, RESOURCES, VOLUME_MOUNT,
        WORKLOAD_IDENTITY,
    },
    service::SERVICE,
};
use crate::schema::shape::{SECRET, Shape, Shape::*, TEXTS, field};

const SPREAD_TARGET: Shape = Struct(&[field("Percent", UINT8), field("Value", Text)]);

const SPREAD: Shape =
    Struct(&[field("Attribute", Text), field("SpreadTarget", List(&SPREAD_TARGET)), field("Weight", INT8)]);

const UPDATE_STRATEGY: Shape = Struct(&[
    field("AutoPromote", Bool),
    field("AutoRevert", Bool),
    field("Canary", Int),
    field("HealthCheck", Text),
    field("HealthyDeadline", Int),
    field("MaxParallel", Int),
    field("MinHealthyTime", Int),
    field("ProgressDeadline", Int),
    field("Stagger", Int),
]);

const MIGRATE_STRATEGY: Shape = Struct(&[
    field("HealthCheck", Text),
    field("HealthyDeadline", Int),
    field("MaxParallel", Int),
    field("MinHealthyTime", Int),
]);

pub(super) const SCALING_POLICY: Shape = Struct(&[
    field("CreateIndex", Uint),
    field("Enabled", Bool),
    field("ID", Text),
    field("Max", Int),
    field("Min", Int),
    field("ModifyIndex", Uint),
    field("Policy", Settings(&[])),
    field("Target", Labels),
    field("Type", Text),
]);

const RESTART_POLICY: Shape = Struct(&[
    field("Attempts", Int),
    field("Delay", Int),
    field("Interval", Int),
    field("Mode", Text),
    field("RenderTemplates", Bool),
]);

const DISCONNECT_STRATEGY: Shape = Struct(&[
    field("LostAfter", Int),
    field("Reconcile", Text),
    field("Replace", Bool),
    field("StopOnClientAfter", Int),
]);

const VAULT: Shape = Struct(&[
    field("AllowTokenExpiration", Bool),
    field("ChangeMode", Text),
    field("ChangeSignal", Text),
    field("Cluster", Text),
    field("DisableFile", Bool),
    field("Env", Bool),
    field("Namespace", Text),
    field("Policies", TEXTS),
    field("Role", Text),
]);

const TASK_SECRET: Shape = Struct(&[
    field("Config", Settings(&[])),
    field("Env", Map(&SECRET)),
    field("Name", Text),
    field("Path", Text),
    field("Provider", Text),
]);

const CONSUL: Shape = Struct(&[field("Cluster", Text), field("Namespace", Text), field("Partition", Text)]);

const CHANGE_SCRIPT: Shape = Struct(&[
    field("Args", List(&SECRET)),
    field("Command", Text),
    field("FailOnError", Bool),
    field("RunOnFirstRender", Bool),
    field("Timeout", Int),
]);

const WAIT_CONFIG: Shape = Struct(&[field("Max", Int), field("Min", Int)]);

const TEMPLATE: Shape = Struct(&[
    field("ChangeMode", Text),
    field("ChangeScript", CHANGE_SCRIPT),
    field("ChangeSignal", Text),
    field("DestPath", Text),
    field("EmbeddedTmpl", SECRET),
    field("Envvars", Bool),
    field("ErrMissingKey", Bool),
    field("Gid", Int),
    field("LeftDelim", Text),
    field("Once", Bool),
    field("Perms", Text),
    field("RightDelim", Text),
    field("SourcePath", Text),
    field("Splay", Int),
    field("Uid", Int),
    field("VaultGrace", Int),
    field("Wait", WAIT_CONFIG),
]);

const DISPATCH_PAYLOAD_CONFIG: Shape = Struct(&[field("File", Text)]);

pub(super) const TASK_LIFECYCLE_CONFIG: Shape = Struct(&[field("Hook", Text), field("Sidecar", Bool)]);

const TASK_ARTIFACT: Shape = Struct(&[
    field("Chown", Bool),
    field("GetterHeaders", Map(&SECRET)),
    field("GetterInsecure", Bool),
    field("GetterMode", Text),
    field("GetterOptions", Map(&SECRET)),
    field("GetterSource", SECRET),
    field("RelativeDest", Text),
]);

const TASK_CSI_PLUGIN_CONFIG: Shape = Struct(&[
    field("HealthTimeout", Int),
    field("ID", Text),
    field("MountDir", Text),
    field("StagePublishBaseDir", Text),
    field("Type", Text),
]);

const ACTION: Shape = Struct(&[field("Args", List(&SECRET)), field("Command", Text), field("Name", Text)]);

const TASK_SCHEDULE_CRON: Shape =
    Struct(&[field("End", Text), field("Start", Text), field("Timezone", Text)]);

const TASK_SCHEDULE: Shape = Struct(&[field("Cron", TASK_SCHEDULE_CRON)]);

const TASK: Shape = Struct(&[
    field("Actions", List(&ACTION)),
    field("Affinities", List(&AFFINITY)),
    field("Artifacts", List(&TASK_ARTIFACT)),
    field("CSIPluginConfig", TASK_CSI_PLUGIN_CONFIG),
    field("Config", Settings(&[])),
    field("Constraints", List(&CONSTRAINT)),
    field("Consul", CONSUL),
    field("DispatchPayload", DISPATCH_PAYLOAD_CONFIG),
    field("Driver", Text),
    field("Env", Map(&SECRET)),
    field("Identities", ListWithoutNil(&WORKLOAD_IDENTITY)),
    field("Identity", WORKLOAD_IDENTITY),
    field("KillSignal", Text),
    field("KillTimeout", Int),
    field("Kind", Text),
    field("Leader", Bool),
    field("Lifecycle", TASK_LIFECYCLE_CONFIG),
    field("LogConfig", LOG_CONFIG),
    field("Meta", Map(&SECRET)),
    field("Name", Text),
    field("Resources", RESOURCES),
    field("RestartPolicy", RESTART_POLICY),
    field("ScalingPolicies", ListWithoutNil(&SCALING_POLICY)),
    field("Schedule", TASK_SCHEDULE),
    field("Secrets", List(&Secret(&TASK_SECRET))),
    field("Services", ListWithoutNil(&SERVICE)),
    field("ShutdownDelay", Int),
    field("Templates", ListWithoutNil(&TEMPLATE)),
    field("User", Text),
    field("Vault", VAULT),
    field("VolumeMounts", List(&VOLUME_MOUNT)),
]);

const EPHEMERAL_DISK: Shape = Struct(&[field("Migrate", Bool), field("SizeMB", Int), field("Sticky", Bool)]);

const RESCHEDULE_POLICY: Shape = Struct(&[
    field("Attempts", Int),
    field("Delay", Int),
    field("DelayFunction", Text),
    field("Interval", Int),
    field("MaxDelay", Int),
    field("Unlimited", Bool),
]);

const VOLUME_REQUEST: Shape = Struct(&[
    field("AccessMode", Text),
    field("AttachmentMode", Text),
    field("MountOptions", CSI_MOUNT_OPTIONS),
    field("Name", Text),
    field("PerAlloc", Bool),
    field("ReadOnly", Bool),
    field("Source", SECRET),
    field("Sticky", Bool),
    field("Type", Text),
]);

const TASK_GROUP: Shape = Struct(&[
    field("Affinities", List(&AFFINITY)),
    field("Constraints", List(&CONSTRAINT)),
    field("Consul", CONSUL),
    field("Count", Int),
    field("Disconnect", DISCONNECT_STRATEGY),
    field("EphemeralDisk", EPHEMERAL_DISK),
    field("MaxClientDisconnect", Int),
    field("MaxRunDuration", Int),
    field("Meta", Map(&SECRET)),
    field("Migrate", MIGRATE_STRATEGY),
    field("Name", Text),
    field("Networks", ListWithoutNil(&NETWORK_RESOURCE)),
    field("PreventRescheduleOnLost", Bool),
    field("ReschedulePolicy", RESCHEDULE_POLICY),
    field("RestartPolicy", RESTART_POLICY),
    field("Scaling", SCALING_POLICY),
    field("Services", ListWithoutNil(&SERVICE)),
    field("ShutdownDelay", Int),
    field("Spreads", List(&SPREAD)),
    field("StopAfterClientDisconnect", Int),
    field("Tasks", ListWithoutNil(&TASK)),
    field("Update", UPDATE_STRATEGY),
    field("Volumes", Map(&VOLUME_REQUEST)),
]);

const MULTIREGION_STRATEGY: Shape = Struct(&[field("MaxParallel", Int), field("OnFailure", Text)]);

const MULTIREGION_REGION: Shape = Struct(&[
    field("Count", Int),
    field("Datacenters", TEXTS),
    field("Meta", Map(&SECRET)),
    field("Name", Text),
    field("NodePool", Text),
]);

const MULTIREGION: Shape =
    Struct(&[field("Regions", List(&MULTIREGION_REGION)), field("Strategy", MULTIREGION_STRATEGY)]);

const PERIODIC_CONFIG: Shape = Struct(&[
    field("Enabled", Bool),
    field("ProhibitOverlap", Bool),
    field("Spec", Text),
    field("SpecType", Text),
    field("Specs", TEXTS),
    field("TimeZone", Text),
]);

const PARAMETERIZED_JOB_CONFIG: Shape =
    Struct(&[field("MetaOptional", TEXTS), field("MetaRequired", TEXTS), field("Payload", SECRET)]);

const JOB_UI_LINK: Shape = Struct(&[field("Label", Text), field("Url", Text)]);

const JOB_UI_CONFIG: Shape = Struct(&[field("Description", Text), field("Links", List(&JOB_UI_LINK))]);

const JOB_VERSION_TAG: Shape =
    Struct(&[field("Description", Text), field("Name", Text), field("TaggedTime", Int)]);

pub(super) const JOB: Shape = Struct(&[
    field("Affinities", List(&AFFINITY)),
    field("AllAtOnce", Bool),
    field("Constraints", List(&CONSTRAINT)),
    field("ConsulNamespace", Text),
    field("ConsulToken", SECRET),
    field("CreateIndex", Uint),
    field("Datacenters", TEXTS),
    field("DispatchIdempotencyToken", SECRET),
    field("Dispatched", Bool),
    field("ID", Text),
    field("JobModifyIndex", Uint),
    field("Meta", Map(&SECRET)),
    field("ModifyIndex", Uint),
    field("Multiregion", MULTIREGION),
    field("Name", Text),
    field("Namespace", Text),
    field("NodePool", Text),
    field("NomadTokenID", Text),
    field("ParameterizedJob", PARAMETERIZED_JOB_CONFIG),
    field("ParentID", Text),
    field("Payload", Secret(&Blob)),
    field("Periodic", PERIODIC_CONFIG),
    field("Priority", Int),
    field("Region", Text),
    field("Spreads", List(&SPREAD)),
    field("Stable", Bool),
    field("Status", Text),
    field("StatusDescription", Text),
    field("Stop", Bool),
    field("SubmitTime", Int),
    field("TaskGroups", ListWithoutNil(&TASK_GROUP)),
    field("Type", Text),
    field("UI", JOB_UI_CONFIG),
    field("Update", UPDATE_STRATEGY),
    field("VaultNamespace", Text),
    field("VaultToken", SECRET),
    field("Version", Uint),
    field("VersionTag", JOB_VERSION_TAG),
]);
