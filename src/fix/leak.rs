//! What an operator can do about things that pile up or stay down.

use crate::text::Text;

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum LeakStep {
    /// Read the output of a service's checks.
    ShowChecks { service: Text },
    /// Revoke Vault's leases from one path, of which the snapshot has so many.
    RevokeLeases { path: Text, leases: u64 },
    /// Let Marathon launch an app again at once.
    ResetLaunchDelay { app: String },
    /// Hold the login tokens against the pods that really run.
    JudgeByPods,
}
