//! Running the command, and finding samples.

pub mod browser;
pub mod consul;
#[cfg(all(unix, feature = "kubernetes"))]
pub mod kubernetes;
pub mod process;
pub mod programs;
pub mod state;
pub mod terminal;

use std::{
    ffi::OsStr,
    io::Write,
    path::{Path, PathBuf},
    process::{Command, Stdio},
};

use serde_json::Value as Json;
use tempfile::TempDir;

pub fn project(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

pub fn sample(path: &str) -> String {
    project("testdata").join(path).to_str().unwrap().into()
}

/// Unlike `eprintln!`, this gets past the harness's capture. `.ci/run` fails on the line.
pub fn skip(why: &str) {
    let line = format!("SKIPPED {}: {why}\n", std::thread::current().name().unwrap_or_default());
    std::io::stderr().write_all(line.as_bytes()).unwrap();
}

/// A sample that is too large for the repository, or not ours to ship.
///
/// Its folder is `$SNAPTOOL_SAMPLES`, or else `../shared/samples`. A folder that is there must have it.
#[track_caller]
pub fn outside_sample(path: &str) -> Option<String> {
    let beside_checkout = project("../shared/samples");
    let folder = match std::env::var_os("SNAPTOOL_SAMPLES") {
        // Commands run in a folder of their own, where a relative path would mean something else.
        Some(folder) => std::path::absolute(folder).unwrap(),
        None if beside_checkout.is_dir() => beside_checkout,
        None => {
            skip("no further samples: name their folder in $SNAPTOOL_SAMPLES");
            return None;
        }
    };
    let sample = folder.join(path);
    assert!(sample.exists(), "the sample {} is missing", sample.display());
    Some(sample.to_str().unwrap().into())
}

pub struct Ran {
    pub code: i32,
    pub bytes: Vec<u8>,
    pub out: String,
    pub err: String,
}

impl Ran {
    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, code, "stdout:\n{}\nstderr:\n{}", self.out, self.err);
        self
    }

    /// Whether the answer is yes. A crash is no answer, so it fails the test.
    #[track_caller]
    pub fn passes(&self) -> bool {
        assert!(
            (0..=2).contains(&self.code) && !self.err.contains("panicked"),
            "{}: {}",
            self.code,
            self.err
        );
        self.code == 0
    }

    /// Asserts that one of the two streams has the text.
    #[track_caller]
    pub fn says(self, text: &str) -> Self {
        assert!(
            self.out.contains(text) || self.err.contains(text),
            "{text:?} is not in:\n{}\n{}",
            self.out,
            self.err
        );
        self
    }

    #[track_caller]
    pub fn json(&self) -> Json {
        serde_json::from_str(&self.out).unwrap_or_else(|error| panic!("{error}:\n{}\n{}", self.out, self.err))
    }

    /// What follows `snaptool` in the last command that it has printed on a line of its own.
    #[track_caller]
    pub fn offered(&self) -> String {
        let lines = self.out.lines().chain(self.err.lines());
        let command =
            lines.filter_map(|line| line.strip_prefix(' ')?.trim().strip_prefix("snaptool ")).next_back();
        command.unwrap_or_else(|| panic!("no command in:\n{}\n{}", self.out, self.err)).into()
    }

    pub fn lines(&self) -> Vec<Json> {
        self.out.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    }
}

/// An empty folder to run the command in.
pub struct Desk(TempDir);

impl Desk {
    pub fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn put(&self, name: &str, bytes: impl AsRef<[u8]>) -> &Self {
        std::fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        std::fs::write(self.path(name), bytes).unwrap();
        self
    }

    pub fn get(&self, name: &str) -> Vec<u8> {
        std::fs::read(self.path(name)).unwrap()
    }

    pub fn files(&self) -> Vec<String> {
        names_in(self.0.path())
    }

    pub fn command<S: AsRef<OsStr>>(&self, arguments: impl IntoIterator<Item = S>) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_snaptool"));
        command.args(arguments).current_dir(self.0.path()).env_remove("COLUMNS").stdin(Stdio::null());
        // No test may reach a cluster that the developer's shell is set up for.
        for (name, _) in std::env::vars_os() {
            let prefixes = ["CONSUL_", "NOMAD_", "VAULT_", "KUBE"];
            if prefixes.iter().any(|prefix| name.as_encoded_bytes().starts_with(prefix.as_bytes())) {
                command.env_remove(name);
            }
        }
        command.env("KUBECONFIG", self.path("kubeconfig")).stdout(Stdio::piped()).stderr(Stdio::piped());
        command
    }

    /// `line` is split as a shell would, and `@name` is that file in `testdata`.
    pub fn line(&self, line: &str) -> Command {
        let words = shlex::split(line).unwrap();
        self.command(words.into_iter().map(|word| match word.strip_prefix('@') {
            Some(name) => sample(name),
            None => word,
        }))
    }

    pub fn run(&self, line: &str) -> Ran {
        finish(&mut self.line(line), None)
    }

    /// Runs it from a shell that has run `setup`, such as a `ulimit`.
    pub fn run_after(&self, setup: &str, line: &str) -> Ran {
        let own = self.line(line);
        let mut shell = Command::new("sh");
        shell
            .args(["-c", &format!("{setup}; exec \"$@\""), "sh"])
            .arg(own.get_program())
            .args(own.get_args());
        finish(shell.current_dir(self.0.path()).stdout(Stdio::piped()).stderr(Stdio::piped()), None)
    }

    pub fn pipe(&self, input: impl AsRef<[u8]>, line: &str) -> Ran {
        finish(&mut self.line(line), Some(input.as_ref()))
    }

    /// The JSON of a command that succeeds.
    #[track_caller]
    pub fn json(&self, line: &str) -> Json {
        self.run(&format!("{line} --format json")).exits(0).json()
    }
}

/// The command, with only this signal ignored, or with none. A shell's background job ignores Ctrl-C and
/// so do its children, unless GNU `env` undoes that.
pub fn with_signals(command: &Command, ignored: &str) -> Command {
    let mut env = Command::new("env");
    env.arg("--default-signal=INT,TERM,HUP,QUIT");
    if !ignored.is_empty() {
        env.arg(format!("--ignore-signal={ignored}"));
    }
    env.arg(command.get_program()).args(command.get_args());
    for (name, value) in command.get_envs() {
        match value {
            Some(value) => env.env(name, value),
            None => env.env_remove(name),
        };
    }
    env.current_dir(command.get_current_dir().unwrap()).stdout(Stdio::null()).stderr(Stdio::null());
    env
}

pub fn finish(command: &mut Command, input: Option<&[u8]>) -> Ran {
    let mut child =
        command.stdin(if input.is_some() { Stdio::piped() } else { Stdio::null() }).spawn().unwrap();
    let stdin = child.stdin.take();
    let output = std::thread::scope(|scope| {
        if let (Some(mut stdin), Some(input)) = (stdin, input) {
            // The command may stop reading early, so a failed write is no fault.
            scope.spawn(move || stdin.write_all(input).ok());
        }
        child.wait_with_output().unwrap()
    });
    let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
    Ran {
        code: output.status.code().unwrap_or(-1),
        out: text(&output.stdout),
        err: text(&output.stderr),
        bytes: output.stdout,
    }
}

/// The commands of each `sh` block under a heading of a page, for a data directory called `data`.
pub fn shell_blocks(page: &str, heading: &str) -> Vec<Vec<String>> {
    let page = std::fs::read_to_string(project(page)).unwrap();
    let is_wanted = |section: &&str| section.lines().next().is_some_and(|first| first.ends_with(heading));
    let section = page.split("\n## ").find(is_wanted).unwrap();
    let blocks = section.split("```sh\n").skip(1).map(|block| block.split_once("```").unwrap().0);
    blocks.map(|block| block.lines().map(|line| line.replace("/opt/consul", "data")).collect()).collect()
}

/// One field of each item of a JSON list, as text.
pub fn column(list: &Json, field: &str) -> Vec<String> {
    list.as_array()
        .unwrap()
        .iter()
        .map(|item| item[field].as_str().map_or_else(|| item[field].to_string(), Into::into))
        .collect()
}

/// The names in a folder, sorted.
pub fn names_in(folder: &Path) -> Vec<String> {
    let entries = folder.read_dir().unwrap();
    let mut names: Vec<String> =
        entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
    names.sort();
    names
}

/// The length of a JSON list.
#[track_caller]
pub fn length(list: &Json) -> usize {
    list.as_array().unwrap().len()
}
