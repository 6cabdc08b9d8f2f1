//! A server's process, which is killed at a memory limit as a container's is.

use std::{
    fs,
    process::{Child, Command},
    sync::{
        Arc, Mutex, Weak,
        atomic::{AtomicBool, Ordering},
    },
    thread,
    time::Duration,
};

pub struct Process {
    child: Arc<Mutex<Child>>,
    passed_limit: Arc<AtomicBool>,
}

/// The most memory that a process has had, by the kernel's own count. `None` once it has ended.
fn peak(id: u32) -> Option<u64> {
    let status = fs::read_to_string(format!("/proc/{id}/status")).ok()?;
    let line = status.lines().find_map(|line| line.strip_prefix("VmHWM:"))?;
    Some(line.trim().trim_end_matches(" kB").parse::<u64>().unwrap() << 10)
}

/// A cgroup would take root. The kernel's peak misses no moment, so this kills whatever a cgroup would.
fn watch(child: &Weak<Mutex<Child>>, limit: u64, passed_limit: &AtomicBool) {
    while let Some(child) = child.upgrade() {
        let mut child = child.lock().unwrap();
        if child.try_wait().unwrap().is_some() {
            return;
        }
        if peak(child.id()).is_some_and(|peak| peak > limit) {
            passed_limit.store(true, Ordering::Relaxed);
            child.kill().unwrap();
        }
        drop(child);
        thread::sleep(Duration::from_millis(20));
    }
}

impl Process {
    pub fn spawn(command: &mut Command, memory_limit: Option<u64>) -> Self {
        let child = Arc::new(Mutex::new(command.spawn().unwrap()));
        let passed_limit = Arc::new(AtomicBool::new(false));
        if let Some(limit) = memory_limit {
            let (child, passed_limit) = (Arc::downgrade(&child), passed_limit.clone());
            thread::spawn(move || watch(&child, limit, &passed_limit));
        }
        Self { child, passed_limit }
    }

    pub fn is_running(&self) -> bool {
        self.child.lock().unwrap().try_wait().unwrap().is_none()
    }

    pub fn was_killed_for_memory(&self) -> bool {
        self.passed_limit.load(Ordering::Relaxed)
    }

    /// As a power cut would.
    pub fn kill(&self) {
        let mut child = self.child.lock().unwrap();
        let _ = child.kill();
        let _ = child.wait();
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        self.kill();
    }
}
