//! The real programs that tests compare against.

use std::{
    collections::BTreeMap,
    env, fs,
    path::{Path, PathBuf},
    process::{Command, Stdio},
    sync::Mutex,
};

use super::skip;

pub fn on_path(name: &str) -> Option<PathBuf> {
    env::split_paths(&env::var_os("PATH")?).map(|folder| folder.join(name)).find(|path| path.is_file())
}

/// The commands that start a plain POSIX shell: the system's, and BusyBox's with its own utilities.
pub fn posix_shells() -> Vec<Command> {
    let mut shells = vec![Command::new("/bin/sh")];
    match on_path("busybox") {
        Some(busybox) => {
            let mut shell = Command::new(busybox);
            shell.arg("sh");
            shells.push(shell);
        }
        None => skip("no busybox on PATH"),
    }
    shells
}

/// The program keeps its own name, so that its folder can go on a test's PATH.
fn install(package: &str, name: &str, version: &str) -> Option<PathBuf> {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("programs").join(format!("{name}-{version}"));
    let binary = folder.join(name);
    if !binary.exists() {
        let scratch = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
        let prefix = scratch.path().join("env");
        let mut create = Command::new(on_path("micromamba")?);
        create
            .args(["create", "-y", "-q", "-c", "conda-forge", &format!("{package}={version}"), "-p"])
            .arg(&prefix)
            .stdout(Stdio::null());
        create.status().ok().filter(|status| status.success())?;
        fs::create_dir_all(folder).unwrap();
        fs::rename(prefix.join("bin").join(name), &binary).unwrap();
    }
    Some(binary)
}

/// That very version from conda-forge. `None`, after saying that the test is skipped, if it can't be had.
pub fn release(name: &str, version: &str) -> Option<PathBuf> {
    let binary = install(name, name, version);
    if binary.is_none() {
        skip(&format!("no {name} {version}: put micromamba on PATH"));
    }
    binary
}

/// `$<NAME>_BIN`, or the one on PATH, or that version from conda-forge. `None`, after saying that the
/// test is skipped, if there is none to be had.
pub fn program(name: &'static str, version: &str) -> Option<PathBuf> {
    program_of(name, name, version)
}

/// The same for a program whose package has another name.
pub fn program_of(package: &str, name: &'static str, version: &str) -> Option<PathBuf> {
    static FOUND: Mutex<BTreeMap<&str, Option<PathBuf>>> = Mutex::new(BTreeMap::new());
    let variable = format!("{}_BIN", name.to_uppercase().replace('-', "_"));
    let find = || {
        env::var_os(&variable)
            .map(PathBuf::from)
            .or_else(|| on_path(name))
            .or_else(|| install(package, name, version))
    };
    let found = FOUND.lock().unwrap().entry(name).or_insert_with(find).clone();
    if found.is_none() {
        skip(&format!("no real {name}: set ${variable}, or put {name} or micromamba on PATH"));
    }
    found
}

pub fn promtool() -> Option<PathBuf> {
    let found = on_path("promtool");
    if found.is_none() {
        skip("no promtool on PATH");
    }
    found
}
