//! Starts a process in a network namespace that has only loopback, and ties its life to ours.

#![allow(unsafe_code)]

use std::{
    ffi::{CStr, c_int},
    io,
    os::unix::process::CommandExt,
    process::{Child, Command},
};

use crate::server::run::Isolation;

/// Root may make a network namespace outright. Anyone else needs a user namespace around it.
const ATTEMPTS: [c_int; 2] = [libc::CLONE_NEWNET, libc::CLONE_NEWUSER | libc::CLONE_NEWNET];

fn check(result: c_int) -> io::Result<c_int> {
    if result < 0 { Err(io::Error::last_os_error()) } else { Ok(result) }
}

fn write_file(path: &CStr, content: &str) -> io::Result<()> {
    // SAFETY: both pointers are to live values, with the right length. The descriptor closes on exec.
    unsafe {
        let file = check(libc::open(path.as_ptr(), libc::O_WRONLY | libc::O_CLOEXEC))?;
        check(libc::write(file, content.as_ptr().cast(), content.len()) as c_int).map(drop)
    }
}

fn raise_loopback() -> io::Result<()> {
    // SAFETY: all zeros is a valid `ifreq`, and the ioctl reads no more than one.
    unsafe {
        let socket = check(libc::socket(libc::AF_INET, libc::SOCK_DGRAM | libc::SOCK_CLOEXEC, 0))?;
        let mut request: libc::ifreq = std::mem::zeroed();
        request.ifr_name[..2].copy_from_slice(&[b'l' as _, b'o' as _]);
        request.ifr_ifru.ifru_flags = (libc::IFF_UP | libc::IFF_LOOPBACK | libc::IFF_RUNNING) as _;
        check(libc::ioctl(socket, libc::SIOCSIFFLAGS as _, &request)).map(drop)
    }
}

fn spawn_in(mut command: Command, namespaces: c_int) -> io::Result<Child> {
    // SAFETY: these calls take no pointers and can't fail.
    let (user, group, parent) = unsafe { (libc::geteuid(), libc::getegid(), libc::getpid()) };
    let (users, groups) = (format!("{user} {user} 1"), format!("{group} {group} 1"));
    let prepare = move || {
        if namespaces != 0 {
            // SAFETY: it takes no pointers, and the forked child has one thread.
            check(unsafe { libc::unshare(namespaces) })?;
            if namespaces & libc::CLONE_NEWUSER != 0 {
                write_file(c"/proc/self/setgroups", "deny")?;
                write_file(c"/proc/self/uid_map", &users)?;
                write_file(c"/proc/self/gid_map", &groups)?;
            }
            raise_loopback()?;
        }
        // SAFETY: neither call takes a pointer. The second sees a parent that died before the first.
        let is_tied =
            unsafe { libc::prctl(libc::PR_SET_PDEATHSIG, libc::SIGKILL) == 0 && libc::getppid() == parent };
        if is_tied { Ok(()) } else { Err(io::ErrorKind::Unsupported.into()) }
    };
    // SAFETY: between fork and exec the closure makes only system calls. It neither allocates nor locks.
    unsafe { command.pre_exec(prepare) };
    command.process_group(0).spawn()
}

/// The child leads a process group of its own, and is killed when the calling thread ends.
pub(super) fn spawn(command: impl Fn() -> io::Result<Command>) -> io::Result<(Child, Isolation)> {
    match ATTEMPTS.into_iter().find_map(|namespaces| spawn_in(command().ok()?, namespaces).ok()) {
        Some(child) => Ok((child, Isolation::NetworkNamespace)),
        None => Ok((spawn_in(command()?, 0)?, Isolation::Loopback)),
    }
}

/// Waits for a child to end without reaping it, so that its ID stays ours.
fn wait_unreaped(id: u32, flags: c_int) -> bool {
    // SAFETY: all zeros is a valid `siginfo_t`, and `waitid` writes no more than one.
    unsafe {
        let mut info: libc::siginfo_t = std::mem::zeroed();
        libc::waitid(libc::P_PID, id, &mut info, libc::WEXITED | libc::WNOWAIT | flags) != 0
            || info.si_pid() != 0
    }
}

pub(super) fn has_ended(id: u32) -> bool {
    wait_unreaped(id, libc::WNOHANG)
}

/// Kills a child that has not been reaped, with all that it started, and waits until it is gone.
pub(super) fn kill_group(id: u32) {
    // SAFETY: it takes no pointers.
    unsafe { libc::killpg(id as libc::pid_t, libc::SIGKILL) };
    wait_unreaped(id, 0);
}
