//! How much memory a server may take here before the kernel steps in.

use std::{fs, path::Path};

use procfs::{Current, Meminfo, process::Process};

use crate::base::error::{Error, Result};

/// For cgroups 2 and 1: where they are mounted, the limit's file, and the statistic of memory that
/// can't be reclaimed.
const CGROUPS: [(&str, &str, &str); 2] = [
    ("/sys/fs/cgroup", "memory.max", "anon "),
    ("/sys/fs/cgroup/memory", "memory.limit_in_bytes", "total_rss "),
];

/// The limit of one cgroup, and how much of it can't be reclaimed.
#[derive(Clone, Copy)]
struct Allowance {
    limit: u64,
    used: u64,
}

/// The allowances of a group and of those above it.
fn allowances(mount: &Path, group: &str, limit_file: &str, statistic: &str) -> Vec<Allowance> {
    let allowance_in = |folder: &Path| {
        let limit: u64 = fs::read_to_string(folder.join(limit_file)).ok()?.trim().parse().ok()?;
        let statistics = fs::read_to_string(folder.join("memory.stat")).unwrap_or_default();
        let used = statistics.lines().find_map(|line| line.strip_prefix(statistic)?.parse().ok());
        Some(Allowance { limit, used: used.unwrap_or(0) })
    };
    let folder = mount.join(group.trim_start_matches('/'));
    folder.ancestors().take_while(|folder| folder.starts_with(mount)).filter_map(allowance_in).collect()
}

fn own_allowances() -> Vec<Allowance> {
    let groups =
        Process::myself().and_then(|process| process.cgroups()).map(|groups| groups.0).unwrap_or_default();
    let mut found = Vec::new();
    for group in groups {
        if group.controllers.is_empty() || group.controllers.iter().any(|name| name == "memory") {
            for (mount, limit, statistic) in CGROUPS {
                found.extend(allowances(Path::new(mount), &group.pathname, limit, statistic));
            }
        }
    }
    found
}

fn least_room(allowances: &[Allowance]) -> Option<u64> {
    allowances.iter().map(|allowance| allowance.limit.saturating_sub(allowance.used)).min()
}

/// The memory limit of this process's cgroup, if it has one.
pub(crate) fn own_memory_limit() -> Option<u64> {
    /// Cgroups 1 show the lack of a limit as a number near the largest.
    const UNLIMITED_FROM: u64 = 1 << 62;
    own_allowances().iter().map(|allowance| allowance.limit).filter(|&limit| limit < UNLIMITED_FROM).min()
}

pub(crate) fn available_memory() -> Result<u64> {
    let memory = Meminfo::current().map_err(|error| {
        Error::invalid(format!("a server's memory can't be measured without /proc: {error}"))
    })?;
    let available = memory.mem_available.unwrap_or(memory.mem_free);
    Ok(least_room(&own_allowances()).map_or(available, |room| room.min(available)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_tightest_group_above_counts() {
        let mount = tempfile::tempdir().unwrap();
        fs::create_dir_all(mount.path().join("pod/job")).unwrap();
        for (file, content) in [
            ("pod/memory.max", "1000\n"),
            ("pod/memory.stat", "anon 300\nfile 600\n"),
            ("pod/job/memory.max", "max\n"),
        ] {
            fs::write(mount.path().join(file), content).unwrap();
        }
        let room = |group: &str| least_room(&allowances(mount.path(), group, "memory.max", "anon "));
        assert_eq!(room("/pod/job"), Some(700));
        assert_eq!(room("/other"), None);
    }
}
