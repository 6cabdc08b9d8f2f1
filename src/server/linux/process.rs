//! A child that does not outlive us, and its use of memory and time.

use std::{
    io,
    os::unix::process::ExitStatusExt,
    process::{Child, Command, ExitStatus},
};

use procfs::process::Process as Proc;

use super::isolate;
use crate::{
    base::{interrupt, interrupt::Guard},
    server::run::{Isolation, Usage},
};

pub(crate) struct Process {
    child: Child,
    status: Option<ExitStatus>,
    /// Dropped before the child is reaped, so that an interrupt never signals a reused ID.
    guard: Option<Guard>,
    isolation: Isolation,
    usage: Usage,
}

impl Process {
    /// `command` is called again for each kind of isolation that is tried.
    pub fn start(command: impl Fn() -> io::Result<Command>) -> io::Result<Self> {
        let ((child, isolation), guard) = interrupt::guarded(|| {
            let (child, isolation) = isolate::spawn(command)?;
            let id = child.id();
            io::Result::Ok(((child, isolation), move || isolate::kill_group(id)))
        })?;
        Ok(Self { child, status: None, guard: Some(guard), isolation, usage: Usage::default() })
    }

    pub fn isolation(&self) -> Isolation {
        self.isolation
    }

    /// What the process has used, as of the last sample.
    pub fn usage(&self) -> Usage {
        self.usage
    }

    /// The server itself, which is further down if we were given a script that starts it.
    fn server(&self) -> Option<Proc> {
        let child_of =
            |parent: &Proc| Proc::new(*parent.task_main_thread().ok()?.children().ok()?.first()? as i32).ok();
        std::iter::successors(Proc::new(self.child.id() as i32).ok(), child_of).last()
    }

    /// The resident bytes now, or `None` if it has ended.
    pub fn sample(&mut self) -> Option<u64> {
        if self.status.is_some() || isolate::has_ended(self.child.id()) {
            return None;
        }
        let Some((status, stat)) =
            self.server().and_then(|server| server.status().ok().zip(server.stat().ok()))
        else {
            return Some(0);
        };
        let rss = status.vmrss.unwrap_or(0) << 10;
        self.usage.peak_rss = self.usage.peak_rss.max(status.vmhwm.unwrap_or(0) << 10).max(rss);
        self.usage.cpu_seconds = (stat.utime + stat.stime) as f64 / procfs::ticks_per_second() as f64;
        Some(rss)
    }

    pub fn end(&mut self) {
        if let Some(guard) = self.guard.take() {
            isolate::kill_group(self.child.id());
            drop(guard);
            self.status = self.child.wait().ok();
        }
    }

    pub fn was_killed(&self) -> bool {
        self.status.is_some_and(|status| status.signal() == Some(libc::SIGKILL))
    }

    pub fn ending(&self) -> String {
        if self.was_killed() {
            return "killed, perhaps by the kernel for lack of memory".into();
        }
        self.status.map_or_else(String::new, |status| status.to_string())
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        self.end();
    }
}
