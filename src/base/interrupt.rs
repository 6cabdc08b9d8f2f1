//! Undoes half-done work when the process is told to stop.

use std::{
    collections::BTreeMap,
    fs, io,
    path::Path,
    process::{Child, Command, Stdio},
    sync::{
        Mutex, MutexGuard, PoisonError,
        atomic::{AtomicBool, Ordering},
    },
};

use tempfile::TempDir;

type CleanUp = Box<dyn FnOnce() + Send>;

/// The clean-ups that have not run yet, keyed by the order in which they were added.
static PENDING: Mutex<BTreeMap<u64, CleanUp>> = Mutex::new(BTreeMap::new());

fn pending() -> MutexGuard<'static, BTreeMap<u64, CleanUp>> {
    PENDING.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Why the process ends before its job has.
#[derive(Clone, Copy)]
pub(crate) enum Interruption {
    Signal,
    /// The job ends by itself, after its current step.
    AskedToStop,
    /// A part of a mapped input is gone: the file has shrunk, or its disk has failed.
    InputLost,
}

/// Tells the user, and returns the exit status.
pub(crate) type LastWords = fn(Interruption) -> i32;

/// Whether [`install`] makes it safe to map a file.
pub(crate) const CATCHES_BUS_ERRORS: bool = cfg!(target_os = "linux");

/// The job looks at [`is_asked_to_stop`] itself, so the first signal does not end the process.
static STOPS_ITSELF: AtomicBool = AtomicBool::new(false);
static IS_ASKED_TO_STOP: AtomicBool = AtomicBool::new(false);

/// Lets the job notice a signal and stop by itself. This is for a job that can't be undone, and must say how
/// far it got. A second signal still ends it at once.
pub(crate) fn leave_stopping_to_job() {
    STOPS_ITSELF.store(true, Ordering::Relaxed);
}

pub(crate) fn is_asked_to_stop() -> bool {
    IS_ASKED_TO_STOP.load(Ordering::Relaxed)
}

/// Runs what is pending, the latest first, and exits.
fn undo_and_exit(why: Interruption, last_words: LastWords) {
    if STOPS_ITSELF.load(Ordering::Relaxed) && !IS_ASKED_TO_STOP.swap(true, Ordering::Relaxed) {
        last_words(Interruption::AskedToStop);
        return;
    }
    // The lock is held to the end, so that nothing new can start.
    let mut pending = pending();
    for undo in std::mem::take(&mut *pending).into_values().rev() {
        undo();
    }
    std::process::exit(last_words(why));
}

/// Makes Ctrl-C, SIGTERM, SIGHUP and SIGQUIT undo what is pending. A signal that is ignored, as under
/// `nohup` or in a script's background job, or that the calling program handles, stays so.
///
/// SIGBUS does the same. The thread that has touched a lost page tries again until the process ends.
#[cfg(all(feature = "cli", target_os = "linux"))]
pub(crate) fn install(last_words: LastWords) {
    use signal_hook::{
        consts::{SIGBUS, SIGHUP, SIGINT, SIGQUIT, SIGTERM},
        iterator::Signals,
    };
    let status = procfs::process::Process::myself().and_then(|process| process.status());
    let taken: u64 = status.map_or(0, |status| status.sigign | status.sigcgt);
    let free =
        [SIGINT, SIGTERM, SIGHUP, SIGQUIT].into_iter().filter(|signal| taken & (1 << (signal - 1)) == 0);
    // SAFETY: it takes no pointers. Rust's own handler must go, because it would be called first, and
    // would make the next fault on a mapped page fatal.
    #[allow(unsafe_code)]
    unsafe {
        libc::signal(SIGBUS, libc::SIG_DFL)
    };
    let Ok(mut signals) = Signals::new(free.chain([SIGBUS])) else { return };
    let _ = std::thread::Builder::new().spawn(move || {
        for signal in signals.forever() {
            let why = if signal == SIGBUS { Interruption::InputLost } else { Interruption::Signal };
            undo_and_exit(why, last_words);
        }
    });
}

/// The same for the first three, but it does nothing if any of them is ignored or handled.
#[cfg(all(feature = "cli", not(target_os = "linux")))]
pub(crate) fn install(last_words: LastWords) {
    let _ = ctrlc::try_set_handler(move || undo_and_exit(Interruption::Signal, last_words));
}

/// While it lives, an interrupt runs its undo.
pub(crate) struct Guard(u64);

/// Makes something and registers its undo, with no moment between the two at which to be stopped.
pub(crate) fn guarded<T, U, E>(make: impl FnOnce() -> Result<(T, U), E>) -> Result<(T, Guard), E>
where
    U: FnOnce() + Send + 'static,
{
    let mut pending = pending();
    let (made, undo) = make()?;
    let key = pending.last_key_value().map_or(0, |(last, _)| last + 1);
    pending.insert(key, Box::new(undo));
    Ok((made, Guard(key)))
}

impl Drop for Guard {
    fn drop(&mut self) {
        pending().remove(&self.0);
    }
}

/// Waits for its input to end, which it does when we do, however we are killed.
const SWEEPER: &str = r#"read _; rm -rf -- "$1" || { sleep 1; rm -rf -- "$1"; }"#;

/// While it lives, a file or folder is removed if the process ends.
pub(crate) struct DraftRemoval {
    /// The shell that cleans up after a kill. Without a shell there is none, and SIGKILL leaves the thing
    /// behind.
    sweeper: Option<Child>,
    _guard: Guard,
}

impl Drop for DraftRemoval {
    fn drop(&mut self) {
        // Waiting closes its input.
        if let Some(sweeper) = &mut self.sweeper {
            let _ = sweeper.wait();
        }
    }
}

fn start_sweeper(path: &Path) -> io::Result<Child> {
    let mut sweeper = Command::new("/bin/sh");
    sweeper.args(["-c", SWEEPER, "sh"]).arg(path);
    sweeper.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null());
    #[cfg(unix)]
    std::os::unix::process::CommandExt::process_group(&mut sweeper, 0);
    sweeper.spawn()
}

/// Makes a temporary file or folder that does not outlive the process.
pub(crate) fn temporary<T: AsRef<Path>>(
    make: impl FnOnce() -> io::Result<T>,
) -> io::Result<(T, DraftRemoval)> {
    let (made, guard) = guarded(|| {
        let made = make()?;
        let path = made.as_ref().to_owned();
        io::Result::Ok((made, move || drop(fs::remove_file(&path).or_else(|_| fs::remove_dir_all(&path)))))
    })?;
    let sweeper = start_sweeper(made.as_ref()).ok();
    Ok((made, DraftRemoval { sweeper, _guard: guard }))
}

/// A [`temporary`] folder that only its owner may enter.
pub(crate) fn private_folder(
    parent: &Path,
    prefix: &str,
    suffix: &str,
) -> io::Result<(TempDir, DraftRemoval)> {
    let mut builder = tempfile::Builder::new();
    #[cfg(unix)]
    builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700));
    temporary(|| builder.prefix(prefix).suffix(suffix).tempdir_in(parent))
}
