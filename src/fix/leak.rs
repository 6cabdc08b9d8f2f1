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
    /// See which of the critical instances and failed nodes are dead.
    ShowStale,
    /// See whose the sessions are, by node, name and TTL.
    ListSessions,
    /// See each identity's tokens beside its instances.
    ListIdentities,
    /// See which folders fill a prefix.
    ListKeys { prefix: Text },
    /// Delete the key of Vault's lock, so that a Vault server makes it again.
    DeleteVaultLock { key: Text, partition: Text, namespace: Text },
    /// Ask a Vault server whether it is sealed or active.
    AskVault,
    /// Write a copy without what Nomad's collector would remove, by the request's cutoff.
    PruneCollectable,
}
