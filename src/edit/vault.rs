//! Removes leases from Vault's storage.
