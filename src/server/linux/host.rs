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

/// The least room under the limit of a group or of one above it.
fn room(mount: &Path, group: &str, limit_file: &str, statistic: &str) -> Option<u64> {
    let room_in = |folder: &Path| {
        let limit: u64 = fs::read_to_string(folder.join(limit_file)).ok()?.trim().parse().ok()?;
        let statistics = fs::read_to_string(folder.join("memory.stat")).unwrap_or_default();
        let used = statistics.lines().find_map(|line| line.strip_prefix(statistic)?.parse().ok());
        Some(limit.saturating_sub(used.unwrap_or(0)))
    };
    mount
        .join(group.trim_start_matches('/'))
        .ancestors()
        .take_while(|folder| folder.starts_with(mount))
        .filter_map(room_in)
        .min()
}

pub(crate) fn available_memory() -> Result<u64> {
    let memory = Meminfo::current().map_err(|error| {
        Error::invalid(format!("a server's memory can't be measured without /proc: {error}"))
    })?;
    let groups =
        Process::myself().and_then(|process| process.cgroups()).map(|groups| groups.0).unwrap_or_default();
    let of_memory = groups.iter().filter(|group| {
        group.controllers.is_empty() || group.controllers.iter().any(|name| name == "memory")
    });
    let rooms = of_memory.flat_map(|group| {
        CGROUPS.map(|(mount, limit, statistic)| room(Path::new(mount), &group.pathname, limit, statistic))
    });
    Ok(rooms.flatten().fold(memory.mem_available.unwrap_or(memory.mem_free), u64::min))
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
        assert_eq!(room(mount.path(), "/pod/job", "memory.max", "anon "), Some(700));
        assert_eq!(room(mount.path(), "/other", "memory.max", "anon "), None);
    }
}
